"""Puts frames and errors into the journal's form. No value is read from a frame."""

from __future__ import annotations

from . import journal, masking, places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType

    # A place in the code. Unlike a frame, it keeps none of the app's objects alive.
    Spot = tuple[CodeType, int]

_MAX_FRAMES = 32
_INNERMOST_KEPT = 8


def spots(frames: list[FrameType]) -> list[Spot]:
    return [(frame.f_code, frame.f_lineno or 0) for frame in frames]


def raised_at(error: BaseException) -> list[Spot]:
    """Outermost first, as all lists of spots are."""
    found = []
    trace = error.__traceback__
    while trace:
        found.append((trace.tb_frame.f_code, trace.tb_lineno or 0))
        trace = trace.tb_next
    return found


def innermost_app(stack: list[Spot]) -> Spot | None:
    return next((spot for spot in reversed(stack) if places.is_app(spot[0])), None)


def place(spot: Spot | None) -> journal.Fields:
    return {"function": places.function(spot[0]), "at": places.at(*spot)} if spot else {}


def frames(stack: list[Spot]) -> list[journal.Fields] | None:
    """Innermost first. A stack that is too deep loses libraries' frames before the app's."""
    shown = [spot for spot in reversed(stack) if not places.is_own(spot[0])]
    if len(shown) > _MAX_FRAMES:
        shown[_INNERMOST_KEPT:] = [spot for spot in shown[_INNERMOST_KEPT:] if places.is_app(spot[0])]
    return [{**place(spot), "library": not places.is_app(spot[0])} for spot in shown[:_MAX_FRAMES]] or None


def is_failure(error: BaseException | None) -> bool:
    """Exits, interrupts and cancellations are ways to stop."""
    return isinstance(error, Exception)


def first_cause(error: BaseException) -> BaseException:
    """The first error in a group, which is the one with the app's frames."""
    while type(error).__name__.endswith("ExceptionGroup") and getattr(error, "exceptions", None):
        error = error.exceptions[0]  # type: ignore[attr-defined]
    return error


def failure(error: BaseException | None) -> journal.Fields:
    if error is None:
        return {}
    error = first_cause(error)
    try:
        message = " ".join(masking.mask("error", str(error)).split())
    except Exception:
        message = ""
    name = type(error).__name__
    return {"error": f"{name}: {message}" if message else name, "stack": frames(raised_at(error))}

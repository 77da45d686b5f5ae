"""The steps that the app declares with examples/python/step.py."""

from __future__ import annotations

from contextvars import ContextVar

from . import places, stacks, tracks
from .steps import Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .patch import Finish

# The enclosing step, and the names and instances of all that enclose it.
_enclosing: ContextVar[tuple[Step | None, str]] = ContextVar("lastgasp", default=(None, ""))

# Each object is kept, so that no other can take its id.
_objects: dict[int, tuple[object, int]] = {}


def _identity(instance: object) -> str:
    if isinstance(instance, (str, int)):
        return str(instance)
    return f"#{_objects.setdefault(id(instance), (instance, len(_objects) + 1))[1]}"


def start(name: str, timeout: float | None, instance: object) -> Finish:
    enclosing = _enclosing.get()
    parent, path = enclosing
    track = tracks.current()
    if parent is None and track:
        track.look(insist=True)
        parent = track.innermost_step()
    # Without an instance, steps of one name are told apart by the steps around them.
    identity = path if instance is None else _identity(instance)
    caller = places.first_app(places.callers()[1:])
    is_limited = isinstance(timeout, (int, float)) and 0 < timeout < float("inf")
    step = Step(
        str(name),
        parent,
        instance=identity or None,
        timeout=timeout if is_limited else None,
        at=places.frame_at(caller) if caller else None,
    )
    _enclosing.set((step, f"{path}/{step.component}#{'' if instance is None else identity}"))

    def finish(error: BaseException | None) -> None:
        _enclosing.set(enclosing)
        step.end(stacks.failure(error) if stacks.is_failure(error) else None)

    return finish

"""Watches calls without changing them, and keeps the probe's own errors from the app."""

from __future__ import annotations

import sys
from _thread import RLock

from . import journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Optional, TypeVar

    Result = TypeVar("Result")
    # Is told how a call ended: with this error, or with none.
    Finish = Callable[[Optional[BaseException]], object]
    # Is called with a call's arguments, just before it.
    Observer = Callable[..., Optional[Finish]]

# The app is never held longer than this by another thread's turn in the probe.
_LOCK_SECONDS = 0.5

_lock = RLock()
_is_off = False
_has_failed = False
# The code of each signal handler, for any signal.
handler_codes: set[object] = set()


def safely(action: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Result | None:
    """Every way into the probe leads through here, one thread at a time."""
    if _is_off:
        return None
    lock = _lock
    is_locked = lock.acquire(True, _LOCK_SECONDS)
    try:
        return action(*args, **kwargs)
    except Exception as error:
        if _is_from_handler(error):
            raise
        _say_failed(error)
        return None
    finally:
        if is_locked:
            lock.release()


def _is_from_handler(error: Exception) -> bool:
    """Whether a signal handler interrupted the probe and raised this, which the app must then get."""
    trace = error.__traceback__
    while trace and trace.tb_frame.f_code not in handler_codes:
        trace = trace.tb_next
    return trace is not None


def _say_failed(error: Exception) -> None:
    global _has_failed
    try:
        if not _has_failed and journal.has_begun():
            _has_failed = True
            trace = error.__traceback__
            while trace and trace.tb_next:
                trace = trace.tb_next
            detail = f"{type(error).__name__} in {trace.tb_frame.f_code.co_name if trace else ''}"
            journal.write("unobserved", {"what": "part of the shutdown", "reason": "failed", "detail": detail})
    except Exception:
        pass


def switch_off() -> None:
    """From now on every stand-in only passes its calls on."""
    global _is_off
    _is_off = True


def after_fork() -> None:
    global _lock
    _lock = RLock()


class StandIn:
    """Calls a function and tells an observer. It prints, compares and pickles as that function does."""

    def __init__(self, original: Callable[..., Any], observer: Observer) -> None:
        self.__wrapped__ = original
        self.__doc__ = getattr(original, "__doc__", None)
        self._observer = observer

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        finish = safely(self._observer, *args, **kwargs)
        try:
            result = self.__wrapped__(*args, **kwargs)
        except BaseException as error:
            hide_own_frame(error)
            if finish:
                safely(finish, error)
            raise
        if finish:
            safely(finish, None)
        return result

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)

    def __eq__(self, other: object) -> bool:
        return bool(self.__wrapped__ == unwrapped(other))

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __reduce__(self) -> str:
        return self.__wrapped__.__qualname__


class _MethodStandIn(StandIn):
    def __get__(self, instance: object, owner: object = None) -> Any:
        return self if instance is None else _bind(self, instance)


_bind: Any = type(StandIn(len, len).__call__)  # type: ignore[arg-type]


def unwrapped(value: Any) -> Any:
    return value.__wrapped__ if isinstance(value, StandIn) else value


def hide_own_frame(error: BaseException) -> None:
    """Keeps the frame that caught `error` out of its traceback. Before 3.11, `raise` puts it back."""
    if error.__traceback__:
        BaseException.with_traceback(error, error.__traceback__.tb_next)


def observe(holder: object, name: str, observer: Observer) -> None:
    """Watches a function of a module, a method of a class, or a method of one object."""
    original = getattr(holder, name, None)
    if original is not None:
        stand_in = (_MethodStandIn if isinstance(holder, type) else StandIn)(original, observer)
        stand_in.__module__ = getattr(holder, "__name__", __name__)
        setattr(holder, name, stand_in)


def on_success(action: Callable[[], object]) -> Finish:
    return lambda error: action() if error is None else None


class ImportWatcher:
    """A finder that runs an action once a module has been imported. It finds nothing itself."""

    def __init__(self, actions: dict[str, Callable[[Any], None]]) -> None:
        self._actions = actions
        for name in [name for name in actions if name in sys.modules]:
            safely(actions.pop(name), sys.modules[name])

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        # It is taken out first, because another finder may ask the whole list again.
        action = self._actions.pop(name, None)
        if action is None:
            return None
        try:
            finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
            spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        finally:
            self._actions[name] = action
        # Only a loader that belongs to this one module can be patched.
        if spec and type(spec.loader).__name__ == "SourceFileLoader":
            loader: Any = spec.loader

            def loading(module: object) -> Finish:
                del loader.exec_module
                return on_success(lambda: action(module))

            observe(loader, "exec_module", loading)
        return spec

    def invalidate_caches(self) -> None:
        pass

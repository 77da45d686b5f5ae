"""Watches the app's `atexit` callbacks, and the interpreter's own end."""

from __future__ import annotations

import atexit
import sys

from . import cleanups, journal, lookout, places, role
from .patch import StandIn, observe, safely, switch_off

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .patch import Finish

_register = atexit.register


class _Register(StandIn):
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        stand_in = safely(_timed, args[0]) if args else None
        if stand_in is None:
            return self.__wrapped__(*args, **kwargs)
        self.__wrapped__(stand_in, *args[1:], **kwargs)
        return args[0]


def _timed(callback: Any) -> StandIn | None:
    """A library's routine callbacks are left alone."""
    frames = places.callers()
    if not callable(callback) or not frames or not places.is_app(frames[0].f_code):
        return None
    code = places.code_of(callback)
    at = places.at(code) if code and places.is_app(code) else places.frame_at(frames[0])
    cleanup = cleanups.note("atexit", places.name_of(callback), at, callback)

    def starting(*_: object, **__: object) -> Finish | None:
        cleanup.done()
        if role.is_announced:
            lookout.join_shutdown()
        if not role.is_stopping:
            return None
        from . import hooks

        return hooks.enter(callback, at)

    return StandIn(callback, starting)


def _unregistering(callback: object) -> None:
    for cleanup in list(cleanups.pending):
        if cleanup.callback == callback:
            cleanup.done()


def _exiting(status: object = None) -> None:
    if role.thread_id() != role.main_thread:
        return
    role.note_exit_status(status)
    if role.is_stopping:
        from . import leaving

        leaving.note_exit(places.callers())


def _end() -> None:
    if not role.is_announced:
        return
    if role.is_stopping or journal.has_begun():
        from . import leaving, shutdown

        shutdown.enter()
        leaving.interpreter_ends()
        return
    # This tells that a process such as a migration is gone.
    code = 1 if hasattr(sys, "last_value") else role.exit_status
    journal.write("leaving", {"how": "idle", "code": code})
    if role.is_root():
        journal.write("exit", {"code": code})


def _last_callback() -> None:
    safely(_end)
    # The interpreter kills a thread that wakes while it is being torn down, which can abort the process.
    lookout.stop()
    switch_off()
    _let_go()


def _let_go() -> None:
    """Drops all that the probe holds of the app, whose globals must be finalised as usual: that flushes its files."""
    for name, module in list(sys.modules.items()):
        if name.startswith(f"{__package__}."):
            for variable, value in list(vars(module).items()):
                if variable.islower() and not variable.startswith("__") and type(value) in (list, dict, set):
                    value.clear()


def watch() -> None:
    # Callbacks run in reverse, so this one runs after the app's.
    _register(_last_callback)
    register = _Register(_register, _unregistering)
    register.__module__ = "atexit"
    vars(atexit)["register"] = register
    observe(atexit, "unregister", _unregistering)
    observe(sys, "exit", _exiting)

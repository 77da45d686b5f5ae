"""Notes the children that the app starts, and follows the app into a program that it executes."""

from __future__ import annotations

import os
import sys

# Bound now, before the probe watches the app's calls of it.
from os import kill

from . import cleanups, journal, lookout, owners, places, role
from .patch import observe, on_success, safely

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .patch import Finish

# Later ones are started for a request or a job. The journal hears of those that last until the shutdown.
_MAX_SAID_AT_ONCE = 32
_STARTS_BETWEEN_SWEEPS = 32

# What each child was started to run, by its id.
noted: dict[int, journal.Fields] = {}
_unsaid: set[int] = set()
_starts = 0


def _note(child: int, function: str | None, at: str | None, internal: bool = False) -> None:
    global _starts
    _starts += 1
    if _starts % _STARTS_BETWEEN_SWEEPS == 0:
        _forget_ended()
    noted[child] = {"function": function, "at": at}
    if _starts <= _MAX_SAID_AT_ONCE or internal or role.is_stopping:
        role.has_news(True)
        _say(child, internal)
    else:
        _unsaid.add(child)


def _say(child: int, internal: bool = False) -> None:
    if role.is_announced:
        journal.write("spawned", {"child": child, **noted.get(child, {}), "internal": internal})


def _forget_ended() -> None:
    for child in list(noted):
        try:
            kill(child, 0)
        except ProcessLookupError:
            noted.pop(child, None)
            _unsaid.discard(child)
        except PermissionError:
            pass


def say_lasting() -> None:
    _forget_ended()
    while _unsaid:
        _say(_unsaid.pop())


def after_fork() -> None:
    noted.clear()
    _unsaid.clear()


def watch_multiprocessing(module: Any) -> None:
    def starting(process: Any) -> Finish:
        target = vars(process).get("_target") or process.run
        code = places.code_of(target)
        function = places.name_of(target)
        at = places.at(code) if code else None
        return on_success(lambda: _note(process.pid, function, at))

    observe(module.BaseProcess, "start", starting)


def watch_child_start(module: Any) -> None:
    """A parent may stop a child by a message, or only wait for it, so that the child never hears a signal."""
    if role.is_rehearsal:
        # Each child calls this once, just before its target.
        observe(module, "_close_stdin", lookout.start)


def watch_resource_tracker(module: Any) -> None:
    _watch_service(module.ResourceTracker, "_pid")


def watch_fork_server(module: Any) -> None:
    _watch_service(module.ForkServer, "_forkserver_pid")


def _watch_service(service_class: type, pid_name: str) -> None:
    """Its methods are bound at import and differ between versions, but each stores the child's id."""

    def store(service: object, pid: int | None) -> None:
        vars(service)[pid_name] = pid
        if pid:
            safely(_note, pid, None, None, internal=True)

    setattr(service_class, pid_name, property(lambda service: vars(service).get(pid_name), store))


def watch_subprocess(module: Any) -> None:
    def started(process: Any, *_: object) -> None:
        if not process.pid:
            return
        frames = places.callers()
        app = places.first_app(frames)
        is_awaited = any(
            frame.f_code.co_name in ("run", "call") for frame in frames[:4] if frame.f_globals is vars(module)
        )
        if app and not is_awaited:
            _note(process.pid, places.function(app.f_code), places.frame_at(app))

    # It is called once the child exists, and raises nothing, so no traceback shows the probe.
    observe(module.Popen, "_close_pipe_fds", started)


def _executing(*_: object, **__: object) -> Finish | None:
    # opentelemetry-instrument puts its own sitecustomize first, which runs no other.
    ours = os.path.dirname(os.path.dirname(places.PACKAGE))
    path = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    if ours in path[1:]:
        os.environ["PYTHONPATH"] = os.pathsep.join([ours, *(entry for entry in path if entry != ours)])
    was_announced = role.is_announced
    if was_announced and not role.is_stopping:
        for cleanup in cleanups.pending:
            cleanup.is_said = False
        owners.forget_said()
        journal.write("leaving", {"how": "idle", "code": 0})
        role.is_announced = False
    # execvp tries each directory of PATH in turn, so a failure is routine there.
    is_search = sys._getframe(3).f_code.co_name == "_execvpe"
    return None if is_search else lambda _: role.has_news(was_announced)


def watch_exec() -> None:
    observe(os, "execv", _executing)
    observe(os, "execve", _executing)

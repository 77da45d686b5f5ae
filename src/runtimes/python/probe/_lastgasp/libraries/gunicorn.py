"""The requests of gunicorn's WSGI workers, and the app's exit hooks."""

from __future__ import annotations

import errno
import gc
import sys

from .. import chains, hooks, journal, places, role, stacks, work
from ..patch import StandIn, observe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

_WORKERS = ("gunicorn/workers/sync.py", "gunicorn/workers/gthread.py", "gunicorn/workers/ggevent.py")
_CLIENT_GONE = (errno.EPIPE, errno.ECONNRESET, errno.ENOTCONN)


class _Request(work.Work):
    def __init__(self, request: Any, ident: int, greenlet: Any) -> None:
        super().__init__(id(request), f"{request.method} {request.path}")
        self.is_stream = ("ACCEPT", "text/event-stream") in request.headers
        self._ident = ident
        self._greenlet = greenlet

    def frames(self) -> list[FrameType]:
        return chains.of_thread(self._ident) if self._greenlet is None else chains.of_greenlet(self._greenlet)


def _current_greenlet() -> Any:
    return sys.modules["greenlet"].getcurrent() if "gunicorn.workers.ggevent" in sys.modules else None


def _starting(_: object, request: Any) -> None:
    _Request(request, role.thread_id(), _current_greenlet())


def _ending(_: object, request: Any, __: object = None, response: Any = None) -> None:
    """It is called in a `finally`, so the request's error is still being handled."""
    ours = work.running.get(id(request))
    if ours is None:
        return
    error = sys.exc_info()[1]
    if error is None or isinstance(error, StopIteration) and error.__context__ is None:
        ours.status = getattr(response, "status_code", None)
        ours.end(ours.answered())
        return
    error = error.__context__ if isinstance(error, StopIteration) and error.__context__ else error
    raised = stacks.raised_at(error)
    if getattr(error, "errno", None) in _CLIENT_GONE and not any(places.is_app(code) for code, _ in raised):
        ours.end("left")
        return
    ours.fail_with(error)
    # gunicorn answers 500, unless it takes the error for one of the socket or is killing the greenlet.
    is_killed = _current_greenlet() is not None and not isinstance(error, Exception)
    if getattr(response, "headers_sent", False) or isinstance(error, OSError) or is_killed:
        ours.end("cut")
    else:
        ours.status = 500
        ours.end("failed")


def _see_error(_: object, error: BaseException) -> None:
    """Flask and Django turn an error into a 500 before gunicorn sees it."""
    greenlet = _current_greenlet()
    for request in list(work.running.values()):
        if isinstance(request, _Request) and request._ident == role.thread_id() and request._greenlet is greenlet:
            request.fail_with(error)


def _find_running(frames: list[FrameType], ident: int, greenlet: Any) -> None:
    for frame in frames:
        if frame.f_code.co_name == "handle_request" and places.package(frame.f_code) == "gunicorn":
            request = frame.f_locals.get("req")
            if hasattr(request, "method") and id(request) not in work.running:
                _Request(request, ident, greenlet)


def _worker_frame() -> FrameType | None:
    """The frame of the worker's main loop."""
    greenlet = _current_greenlet()
    while greenlet is not None and greenlet.parent is not None:
        greenlet = greenlet.parent
    frames = chains.of_thread(role.main_thread) if greenlet is None else chains.of_greenlet(greenlet)
    runs = (frame for frame in frames if frame.f_code.co_name == "run")
    return next((frame for frame in runs if frame.f_code.co_filename.endswith(_WORKERS)), None)


def _count_waiting(queue: object) -> int:
    """The queue cannot be read, and its length includes the markers that stop its threads."""
    parts = gc.get_referents(queue)
    items = [item for part in parts for item in (part if isinstance(part, list) else [part])]
    return sum(type(item).__name__ == "_WorkItem" for item in items)


def _replace_hook(name: str, wrap: Any) -> None:
    # A Config finds its hooks through __getattr__, so a property of the class comes first.
    setattr(sys.modules["gunicorn.config"].Config, name, property(lambda config: wrap(config.settings[name].get())))


def _timed_if_apps(hook: Any) -> Any:
    code = places.code_of(hook)
    return hooks.timed(hook) if code and places.is_app(code) else hook


def watch(_: object) -> None:
    for name in ("worker_exit", "on_exit"):
        _replace_hook(name, _timed_if_apps)
    frame = _worker_frame()
    if frame is None:
        return
    journal.write("serving", {"resource": "server"})
    _replace_hook("pre_request", lambda hook: StandIn(hook, _starting))
    _replace_hook("post_request", lambda hook: StandIn(hook, _ending))
    if "flask.app" in sys.modules:
        observe(sys.modules["flask.app"].Flask, "handle_exception", _see_error)
    if "django.core.handlers.exception" in sys.modules:
        observe(sys.modules["django.core.handlers.exception"], "response_for_exception", _see_error)
    for server in frame.f_locals.get("servers", []):
        for greenlet in list(server.pool):
            _find_running(chains.of_greenlet(greenlet), role.main_thread, greenlet)
    for ident, frames in chains.threads().items():
        _find_running(frames, ident, None)
    pool = getattr(frame.f_locals["self"], "tpool", None)
    if pool is not None:
        work.queues.append(lambda: _count_waiting(pool._work_queue))

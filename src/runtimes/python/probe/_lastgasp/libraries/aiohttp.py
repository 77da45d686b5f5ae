"""aiohttp's requests, and an application's shutdown and clean-up hooks."""

from __future__ import annotations

import sys

from .. import chains, hooks, journal, places, work
from ..patch import observe, safely

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType
    from typing import Any


class _Request(work.Work):
    def __init__(self, protocol: Any, request: Any, coroutine: Any) -> None:
        super().__init__(id(protocol), f"{request.method} {request.path}")
        self.is_stream = request.headers.get("Accept") == "text/event-stream" or "Upgrade" in request.headers
        self.has_client_left = False
        self._coroutine = coroutine

    def frames(self) -> list[FrameType]:
        return chains.of_coroutine(self._coroutine)

    def peek(self) -> str | None:
        if self._coroutine.cr_frame is None or (work.is_ending and self.has_client_left):
            return "left" if self.has_client_left else "cut"
        return None


def _request_of(protocol: object) -> _Request | None:
    request = work.running.get(id(protocol))
    return request if isinstance(request, _Request) else None


def _answered(protocol: object, _: object, response: Any, *__: object) -> None:
    request = _request_of(protocol)
    if request:
        request.status = response.status
        # aiohttp logs a response that it could not send while it handles that error.
        trace = sys.exc_info()[2]
        is_unsent = trace is not None and trace.tb_frame.f_code.co_name == "finish_response"
        request.end("left" if is_unsent else request.answered())


def _failing(protocol: object, _: object, status: int = 500, exc: BaseException | None = None, *__: object) -> None:
    request = _request_of(protocol)
    if request:
        request.fail_with(exc)


def _disconnected(protocol: Any, *_: object) -> None:
    request = _request_of(protocol)
    # The server forgets a transport that it closes itself.
    if request and protocol.transport is not None:
        request.has_client_left = True


def _watch_requests(handler_class: Any) -> None:
    handle = handler_class._handle_request

    def _handle_request(self: Any, request: Any, *args: Any) -> Any:
        coroutine = handle(self, request, *args)
        safely(_Request, self, request, coroutine)
        return coroutine

    handler_class._handle_request = _handle_request
    observe(handler_class, "log_access", _answered)
    observe(handler_class, "handle_error", _failing)
    observe(handler_class, "connection_lost", _disconnected)


_hook_lists: set[int] = set()


def _stopping(app: Any) -> None:
    _hook_lists.update((id(app.on_shutdown), id(app.on_cleanup)))
    for inner in app._subapps:
        _stopping(inner)


def _timed(hook: Any) -> Any:
    code = places.code_of(hook)
    if code is None or places.package(code) != "aiohttp":
        return hooks.timed_async(hook)
    has_contexts = getattr(getattr(hook, "__self__", None), "_exits", None)
    return hooks.timed_async(hook, "cleanup_ctx") if has_contexts else hook


def _watch_hooks(signal_class: Any, app_class: Any) -> None:
    iterate = signal_class.__iter__

    def __iter__(self: Any) -> Iterator[Any]:
        if id(self) in _hook_lists and sys._getframe(1).f_code.co_name == "send":
            return iter([safely(_timed, hook) or hook for hook in iterate(self)])
        return iterate(self)  # type: ignore[no-any-return]

    signal_class.__iter__ = __iter__
    observe(app_class, "shutdown", _stopping)
    observe(app_class, "cleanup", _stopping)


def watch(module: Any) -> None:
    _watch_requests(module.RequestHandler)
    for task in chains.tasks():
        coroutine = task.get_coro()
        # Before 3.10, a connection's task awaits the request's coroutine.
        for candidate in (coroutine, getattr(coroutine, "cr_await", None)):
            frame = getattr(candidate, "cr_frame", None)
            if frame and frame.f_code.co_name == "_handle_request" and places.package(frame.f_code) == "aiohttp":
                if id(frame.f_locals["self"]) not in work.running:
                    _Request(frame.f_locals["self"], frame.f_locals["request"], candidate)
    if work.running or any(frame.f_code.co_name == "run_app" for frame in places.callers()):
        journal.write("serving", {"resource": "server"})
    if "aiohttp.web_app" in sys.modules:
        _watch_hooks(sys.modules["aiosignal"].Signal, sys.modules["aiohttp.web_app"].Application)

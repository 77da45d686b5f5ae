"""The requests of the standard library's HTTP server, which Flask's development server builds on."""

from __future__ import annotations

from .. import chains, journal, places, role, work
from ..patch import observe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any


def _handling(frames: list[FrameType]) -> FrameType | None:
    """The frame that serves a request, once it has read one."""
    for frame, called in zip(frames, frames[1:]):
        is_reading = called.f_code.co_name in ("readinto", "parse_request") or places.is_own(called.f_code)
        if frame.f_code.co_name == "handle_one_request" and not is_reading:
            return frame
    return None


class _Request(work.Work):
    def __init__(self, handler: Any, ident: int) -> None:
        super().__init__(id(handler), f"{handler.command} {handler.path}")
        self.is_stream = handler.headers.get("Accept") == "text/event-stream"
        self._ident = ident
        # The buffer is made by the first status line on a connection.
        self._may_have_answered = hasattr(handler, "_headers_buffer") and not self.is_late

    def frames(self) -> list[FrameType]:
        return chains.of_thread(self._ident)

    def peek(self) -> str | None:
        has_answered = self.status is not None or self._may_have_answered
        frames = self.frames()
        # With the answer sent, only the server's own tidying may be left.
        if has_answered and work.is_ending and not places.first_app(frames):
            return self.answered()
        if any(frame.f_code.co_name == "handle_one_request" for frame in frames):
            return self.answered() if has_answered and frames[-1].f_code.co_name == "readinto" else None
        return self.answered() if has_answered else "cut"


def _is_apps(handler: Any) -> bool:
    """A metrics library's endpoint is not the app's service."""
    code = places.code_of(getattr(type(handler), f"do_{handler.command}", None) or type(handler).handle)
    return code is not None and (places.is_app(code) or places.package(code) == "werkzeug")


def _parsing(handler: Any) -> Any:
    earlier = work.running.get(id(handler))
    if earlier:
        earlier.end(earlier.answered())

    def parsed(error: BaseException | None) -> None:
        if error is None and handler.command and hasattr(handler, "headers") and _is_apps(handler):
            _Request(handler, role.thread_id())

    return parsed


def _answering(handler: Any, code: int, *_: object, **__: object) -> None:
    request = work.running.get(id(handler))
    if request and code >= 200:
        request.status = int(code)


def watch(module: Any) -> None:
    threads = chains.threads()
    if not any(frame.f_code.co_name == "serve_forever" for frames in threads.values() for frame in frames):
        return
    journal.write("serving", {"resource": "server"})
    observe(module.BaseHTTPRequestHandler, "parse_request", _parsing)
    observe(module.BaseHTTPRequestHandler, "send_response_only", _answering)
    for ident, frames in threads.items():
        frame = _handling(frames)
        handler = frame.f_locals["self"] if frame else None
        if handler and getattr(handler, "command", None) and hasattr(handler, "headers") and _is_apps(handler):
            _Request(handler, ident)

"""The calls that grpcio's threaded server is running."""

from __future__ import annotations

import sys
from time import monotonic

from .. import chains, journal, places, role, work
from ..patch import observe, safely

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

# gRPC's counterparts of a 5xx status.
_SERVER_ERRORS = ("UNKNOWN", "INTERNAL", "UNAVAILABLE", "DATA_LOSS")

# When `stop` cancels the calls that are left.
_cancels_at = float("inf")


class _Call(work.Work):
    component = "grpc"

    def __init__(self, event: Any, state: Any, ident: int) -> None:
        super().__init__(id(state), f"POST {event.call_details.method.decode()}")
        self._state = state
        self._ident = ident
        # The list is gone once the call is over.
        if state.callbacks is not None:
            state.callbacks.append(lambda: safely(self._finish))

    def _finish(self) -> None:
        self.end(self.peek() or "done")

    def frames(self) -> list[FrameType]:
        return chains.of_thread(self._ident)

    def peek(self) -> str | None:
        if self._state.statused:
            return "failed" if self.has_raised or getattr(self._state.code, "name", "") in _SERVER_ERRORS else "done"
        if self._state.client == "cancelled":
            return "cut" if monotonic() >= _cancels_at else "left"
        return None


def _calling(event: Any, state: Any, *_: object, **__: object) -> None:
    if id(state) not in work.running:
        _Call(event, state, role.thread_id())


def _aborting(state: Any, *_: object) -> None:
    call = work.running.get(id(state))
    if isinstance(call, _Call) and not state.aborted and state.code is None:
        call.has_raised = True
        call.fail_with(sys.exc_info()[1])


def _stopping(_: object, grace: float | None) -> None:
    global _cancels_at
    _cancels_at = min(_cancels_at, monotonic() + (grace or 0))


def watch(module: Any) -> None:
    threads = chains.threads()
    if not any(frame.f_code is module._serve.__code__ for frames in threads.values() for frame in frames):
        return
    journal.write("serving", {"resource": "server"})
    observe(module, "_call_behavior", _calling)
    observe(module, "_abort", _aborting)
    observe(module, "_stop", _stopping)
    for ident, frames in threads.items():
        for frame in frames:
            if frame.f_code.co_name.endswith("_response_in_pool") and places.package(frame.f_code) == "grpc":
                state = frame.f_locals["state"]
                if id(state) not in work.running:
                    _Call(frame.f_locals["rpc_event"], state, ident)

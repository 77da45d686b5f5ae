"""Celery's running tasks, and the app's receivers of its shutdown signals."""

from __future__ import annotations

import sys

from .. import chains, hooks, journal, places, role, stacks, work
from ..patch import safely

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

_SIGNALS = ("worker_shutting_down", "worker_shutdown", "worker_process_shutdown")


def _tracing(frames: list[FrameType]) -> FrameType | None:
    return next((frame for frame in frames if frame.f_code.co_name == "trace_task" and chains.is_work(frame)), None)


def _frames_of(identity: str) -> list[FrameType]:
    for frames in chains.threads().values():
        frame = _tracing(frames)
        if frame and frame.f_locals.get("uuid") == identity:
            return frames
    return []


class _Job(work.Work):
    kind = "job"
    component = "celery"

    def frames(self) -> list[FrameType]:
        return _frames_of(str(self.id))


class _Request(_Job):
    """A task as the worker's main process knows it, wherever it runs."""

    def __init__(self, request: Any, state: Any) -> None:
        super().__init__(request.id, f"task {request.name}", request.id)
        self._request = request
        self._state = state
        code = places.code_of(request.task.run)
        if code and not self.frames():
            self.place = stacks.place((code, 0))

    def peek(self) -> str | None:
        if self._request in self._state.active_requests:
            return None
        is_ended = self._request._already_revoked or getattr(self._request, "_already_cancelled", False)
        return "cut" if is_ended else "done"


class _InChild(_Job):
    """A pool's child only adds the stack of a task that its parent reports."""

    def write(self, state: str) -> None:
        pass

    def peek(self) -> str | None:
        return None if self.frames() else "done"


def _find_in_child() -> None:
    frame = _tracing(chains.of_thread(role.main_thread))
    identity = frame.f_locals.get("uuid") if frame else None
    if identity and identity not in work.running:
        _InChild(identity, "", identity)


def _time_receivers(signal: Any) -> None:
    live = signal._live_receivers

    def timed(receiver: Any) -> Any:
        code = places.code_of(receiver)
        return hooks.timed(receiver) if code and places.is_app(code) else receiver

    signal._live_receivers = lambda sender: [safely(timed, receiver) or receiver for receiver in live(sender)]


def watch(state: Any) -> None:
    for name in _SIGNALS:
        _time_receivers(getattr(sys.modules["celery.signals"], name))

    def find() -> None:
        for request in list(state.active_requests):
            if request.id not in work.running:
                _Request(request, state)

    if role.is_forked:
        work.finders.append(_find_in_child)
    elif "celery.apps.worker" in sys.modules:
        journal.write("serving", {"resource": "worker"})
        work.finders.append(find)

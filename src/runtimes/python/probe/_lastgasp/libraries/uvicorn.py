"""uvicorn's requests and lifespan."""

from __future__ import annotations

import sys
from _weakref import ref

from .. import chains, hooks, journal, lifespans, offspring, places, skipped, stacks, work
from ..patch import observe, safely
from ..steps import Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any, Callable


class _ErrorLog:
    """uvicorn logs an app's error while it handles it, and that is the only sign of it."""

    def __init__(self, logger: Any, note: Callable[[BaseException | None], object]) -> None:
        self._logger = logger
        self._note = note

    def __getattr__(self, name: str) -> Any:
        safely(self._note, sys.exc_info()[1])
        return getattr(self._logger, name)


class _AccessLog:
    """The status is the last argument of the access log's line."""

    def __init__(self, request: _Request, logger: Any) -> None:
        self._request = request
        self._logger = logger

    def info(self, *args: Any, **kwargs: Any) -> None:
        self._request.status = int(args[-1]) if isinstance(args[-1], int) else None
        if self._logger:
            self._logger.info(*args, stacklevel=2, **kwargs)


class _InTask(work.Work):
    def __init__(self, task: Any, name: str) -> None:
        self._task = ref(task)
        super().__init__((id(task), self.kind), name)

    @property
    def task(self) -> Any:
        return self._task()

    def is_task_done(self) -> bool:
        return self.task is None or self.task.done()

    def frames(self) -> list[FrameType]:
        return chains.of_task(self.task)


class _Job(_InTask):
    """What a request goes on with once no client waits for it, or a WebSocket's handler. uvicorn waits for both."""

    kind = "job"

    def peek(self) -> str | None:
        if not self.is_task_done():
            return None
        return "cut" if self.was_cancelled else "done"


class _Request(_InTask):
    def __init__(self, task: Any, cycle: Any) -> None:
        scope = cycle.scope
        super().__init__(task, f"{scope['method']} {scope['path']}")
        self.is_stream = (b"accept", b"text/event-stream") in scope["headers"]
        self._cycle = ref(cycle)
        self._state: str | None = None
        cycle.access_logger = _AccessLog(self, cycle.access_logger if cycle.access_log else None)
        cycle.access_log = True
        cycle.logger = _ErrorLog(cycle.logger, self.fail_with)
        # The callback holds the cycle until it has been read.
        task.add_done_callback(lambda _: safely(self._finish, cycle))

    def _finish(self, cycle: Any) -> None:
        self.end(self._state or (self.answered() if cycle.response_complete else self._unanswered(cycle)))

    def _unanswered(self, cycle: Any) -> str:
        return "left" if cycle.disconnected and not self.has_raised else "cut"

    def peek(self) -> str | None:
        cycle = self._cycle()
        if cycle is None or self.task is None:
            return "cut"
        if not cycle.response_complete:
            if cycle.disconnected and not self.is_task_done() and not work.is_ending:
                _Job(self.task, f"handler of {self.name}, whose client has left")
            return self._unanswered(cycle) if self.is_task_done() or cycle.disconnected else None
        # An error is logged after its response has been sent.
        if self.answered() == "failed" and not self.is_task_done() and not work.is_ending and not self._state:
            self._state = "failed"
            return None
        if not self.is_task_done():
            _follow_background(self.task, cycle, self.name)
        return self.answered()


def _follow_background(task: Any, cycle: Any, request: str) -> None:
    if any(frame.f_code.co_filename.endswith("starlette/background.py") for frame in chains.of_task(task)):
        job = _Job(task, f"background task of {request}")
        cycle.logger = _ErrorLog(cycle.logger, job.fail_with)


def _see_task(task: Any) -> None:
    code = chains.root_code(task)
    if code is None or code.co_name != "run_asgi" or task.done() or places.package(code) != "uvicorn":
        return
    cycle = task.get_coro().cr_frame.f_locals["self"]
    if cycle.scope["type"] != "http":
        _Job(task, f"WebSocket {cycle.scope['path']}").component = "websocket"
    elif cycle.response_complete:
        _follow_background(task, cycle, f"{cycle.scope['method']} {cycle.scope['path']}")
    elif (id(task), "request") not in work.running:
        _Request(task, cycle)


def _lifespan_ending(runner: Any) -> None:
    lifespans.find(chains.tasks())
    lifespan = lifespans.known.pop(id(runner), None)
    task = lifespan.task() if lifespan else None
    if lifespan is None or task is None:
        return
    for cleanup in lifespan.cleanups:
        cleanup.done()
    track = hooks.track_task(task)
    for code, namespace in lifespan.codes:
        skipped.has_run_code(code, namespace)
    for hook in lifespan.hooks:
        skipped.has_run(hook)
    if len(lifespan.codes) == 1:
        track.named = lifespan.codes[0][0]
    at = places.at(track.named) if track.named else None
    track.step = Step(places.function(track.named) if track.named else "lifespan", None, at=at)
    runner.logger = _ErrorLog(runner.logger, lambda error: track.end(error) if stacks.is_failure(error) else None)
    observe(runner.shutdown_event, "set", lambda: track.end(sys.exc_info()[1]))


def watch(_: object) -> None:
    # gunicorn's master has the module, and no server.
    if "uvicorn.lifespan.on" not in sys.modules and "uvicorn.lifespan.off" not in sys.modules:
        return
    journal.write("serving", {"resource": "server"})
    tasks = chains.tasks()
    lifespans.find(tasks)
    offspring.task_observers.append(_see_task)
    for task in tasks:
        _see_task(task)
    if "uvicorn.lifespan.on" in sys.modules:
        observe(sys.modules["uvicorn.lifespan.on"].LifespanOn, "shutdown", _lifespan_ending)

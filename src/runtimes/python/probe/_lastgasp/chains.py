"""Finds the frames of threads, tasks and greenlets. Every list of frames is outermost first."""

from __future__ import annotations

import gc
import sys

from . import places, role

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

# Below one of these, the app is serving a request or running a job.
_WORK_FUNCTIONS = (
    *("run_asgi", "handle_request", "_handle_request", "handle_one_request", "handle_one_response"),
    *("_unary_response_in_pool", "_stream_response_in_pool", "trace_task"),
)
_AWAITABLE_PARTS = (("cr_frame", "cr_await"), ("gi_frame", "gi_yieldfrom"), ("ag_frame", "ag_await"))

_loops: list[Any] = []


def _innermost_frames() -> dict[int, FrameType]:
    # In 3.11, a collection inside this call can deadlock the interpreter.
    pauses_collector = sys.version_info[:2] == (3, 11) and gc.isenabled()
    if pauses_collector:
        gc.disable()
    try:
        return sys._current_frames()
    finally:
        if pauses_collector:
            gc.enable()


def above(frame: FrameType | None) -> list[FrameType]:
    frames = []
    while frame:
        if (id(frame), frame.f_code) not in role.inherited:
            frames.append(frame)
        frame = frame.f_back
    return frames[::-1]


def threads() -> dict[int, list[FrameType]]:
    return {ident: above(frame) for ident, frame in _innermost_frames().items()}


def of_thread(ident: int) -> list[FrameType]:
    return above(_innermost_frames().get(ident))


def of_greenlet(greenlet: Any) -> list[FrameType]:
    """A greenlet that is running has its frames on the thread."""
    return above(greenlet.gr_frame) if greenlet.gr_frame or greenlet.dead else of_thread(role.main_thread)


def of_coroutine(awaitable: Any) -> list[FrameType]:
    """A coroutine, and all that it awaits."""
    if getattr(awaitable, "cr_running", False):
        root = awaitable.cr_frame
        return next((frames[frames.index(root) :] for frames in threads().values() if root in frames), [root])
    frames = []
    while awaitable is not None:
        parts = next((parts for parts in _AWAITABLE_PARTS if hasattr(awaitable, parts[0])), None)
        if parts:
            frames.append(getattr(awaitable, parts[0]))
            awaitable = getattr(awaitable, parts[1])
        elif type(awaitable).__name__ in ("async_generator_asend", "async_generator_athrow", "coroutine_wrapper"):
            # These show nothing of the generator that they drive.
            awaitable = next(iter(gc.get_referents(awaitable)), None)
        else:
            break
    return [frame for frame in frames if frame]


def of_task(task: Any) -> list[FrameType]:
    return [] if task is None or task.done() else of_coroutine(task.get_coro())


def root_code(task: Any) -> Any:
    return getattr(task.get_coro(), "cr_code", None)


def is_work(frame: FrameType) -> bool:
    return frame.f_code.co_name in _WORK_FUNCTIONS and not places.is_app(frame.f_code)


def until_other_business(frames: list[FrameType], is_thread: bool) -> list[FrameType]:
    """The frames above a request, a hook that the probe times apart, or a task that a thread's loop is running."""
    for position, frame in enumerate(frames):
        is_task = is_thread and places.is_coroutine(frame.f_code)
        if is_task or is_work(frame) or (places.is_own(frame.f_code) and position > 0):
            return frames[:position]
    return frames


def thread_objects() -> dict[int, Any]:
    return dict(getattr(sys.modules.get("threading"), "_active", {}))


def running_loop() -> Any:
    get = getattr(sys.modules.get("asyncio"), "_get_running_loop", None)
    return get() if get else None


def current_task() -> Any:
    loop = running_loop()
    return sys.modules["asyncio"].current_task(loop) if loop else None


def note_loop(loop: Any) -> None:
    if hasattr(loop, "create_task") and hasattr(loop, "is_closed") and loop not in _loops:
        _loops[:] = [*(known for known in _loops if not known.is_closed()), loop]


def loops() -> list[Any]:
    """The loops of all threads, as far as their frames show them."""
    note_loop(running_loop())
    for frames in threads().values():
        for frame in frames:
            is_runner = frame.f_code.co_name in ("run", "run_forever", "run_app", "asyncio_run")
            if is_runner and places.package(frame.f_code) in ("asyncio", "uvloop", "aiohttp", "uvicorn"):
                runner = frame.f_locals.get("self")
                for candidate in (runner, getattr(runner, "_loop", None), frame.f_locals.get("loop")):
                    note_loop(candidate)
    return list(_loops)


def tasks() -> list[Any]:
    all_tasks = getattr(sys.modules.get("asyncio"), "all_tasks", None)
    return [task for loop in loops() for task in all_tasks(loop)] if all_tasks else []


def is_main_task(task: Any) -> bool:
    """Whether its loop runs until it is done."""
    callbacks = getattr(task, "_callbacks", None) or []
    return any("run_until_complete" in getattr(callback, "__qualname__", "") for callback, _ in callbacks)

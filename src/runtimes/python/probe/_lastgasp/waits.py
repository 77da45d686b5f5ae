"""Follows a wait to the task or thread that is waited for, since that is where the cause is."""

from __future__ import annotations

from . import chains, places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

_MAX_HOPS = 6
_MAX_CANDIDATES = 32

# The standard and anyio functions that wait for something else, each with the variable that holds it.
_WAITERS = {
    "join": "self",
    "wait_for": "fut",
    "_cancel_and_wait": "fut",
    "_wait": "fs",
    "wait": "fs",
    "result": "self",
    "_cancel_all_tasks": "to_cancel",
    "_cancel_tasks": "to_cancel",
    "shutdown_default_executor": "self",
    "__aexit__": "self",
    "_aexit": "self",
    # Starlette's middleware runs the rest of a request in another task.
    "call_next": "task_group",
    "__call__": "task_group",
}
_WAITING_PACKAGES = ("threading", "asyncio", "concurrent", "anyio", "starlette", "aiohttp")


class Waits:
    """All threads and tasks at one moment."""

    def __init__(self) -> None:
        self.threads = chains.threads()
        self.tasks = chains.tasks()
        self._runners = self._executor_threads()

    def _executor_threads(self) -> dict[int, int]:
        """For the id of each future that an executor is working on, the thread."""
        runners = {}
        for ident, frames in self.threads.items():
            for frame in frames[:6]:
                package = places.package(frame.f_code)
                if package == "anyio" and "future" in frame.f_code.co_varnames:
                    runners[id(frame.f_locals.get("future"))] = ident
                elif package == "concurrent" and frame.f_code.co_name == "run":
                    future = getattr(frame.f_locals.get("self"), "future", None)
                    runners[id(future)] = ident
                    # asyncio's future for the same job is known only to a callback.
                    for callback in getattr(future, "_done_callbacks", []):
                        for cell in getattr(callback, "__closure__", None) or []:
                            runners[id(cell.cell_contents)] = ident
        return runners

    def follow(self, frames: list[FrameType], task: Any = None, hops: int = _MAX_HOPS) -> list[FrameType]:
        """`frames`, continued by those of what they wait for if the app's code is there."""
        candidates = self._awaited(frames, task) if hops else []
        for candidate in candidates[:_MAX_CANDIDATES]:
            is_thread = isinstance(candidate, int)
            further = self.threads.get(candidate, []) if is_thread else chains.of_task(candidate)
            if further and further[0] not in frames:
                further = self.follow(further, None if is_thread else candidate, hops - 1)
                if places.first_app(further):
                    return frames + further
        return frames

    def _awaited(self, frames: list[FrameType], task: Any) -> list[Any]:
        found = self._expand(getattr(task, "_fut_waiter", None))
        for frame in reversed(frames):
            code = frame.f_code
            if places.is_app(code):
                break
            if code.co_name in _WAITERS and places.package(code) in _WAITING_PACKAGES:
                found += self._expand(frame.f_locals.get(_WAITERS[code.co_name]))
            elif task is None and code.co_name in ("run", "run_until_complete", "run_app"):
                found += [task for task in self.tasks if chains.is_main_task(task)]
        return found

    def _expand(self, thing: Any) -> list[Any]:
        """The tasks, and the ids of the threads, that `thing` stands for."""
        if isinstance(thing, (list, set, tuple, frozenset)):
            return [one for part in list(thing)[:1000] for one in self._expand(part)]
        if thing is None:
            return []
        if id(thing) in self._runners:
            return [self._runners[id(thing)]]
        if hasattr(thing, "ident") and hasattr(thing, "daemon"):
            return [thing.ident] if thing.ident else []
        if hasattr(thing, "get_coro"):
            return [] if thing.done() else [thing]
        for group in ("_children", "_tasks", "_default_executor", "_threads"):
            if hasattr(thing, group):
                return self._expand(getattr(thing, group))
        return []

"""Finds the app's ASGI lifespans that uvicorn has started."""

from __future__ import annotations

import gc
from _weakref import ref

from . import chains, cleanups, journal, places, source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Callable

_MAX_SEARCHED = 2000
_LINKS = ("coroutine", "frame", "method", "async_generator", "generator", "deque", "tuple")


class Lifespan:
    def __init__(self, task: Any, runner: Any) -> None:
        self.task = ref(task)
        # uvicorn's LifespanOn.
        self.runner = runner
        self.codes: list[tuple[CodeType, dict[str, Any]]] = []
        self.hooks: list[Any] = []
        self.cleanups: list[cleanups.Cleanup] = []
        # Those in a `finally` or a `with`, each with its generator.
        self._protected: list[tuple[cleanups.Cleanup, Callable[[], Any]]] = []
        for generator in _app_generators(task):
            self._note(generator)
        for frame in chains.of_task(task):
            if frame.f_code.co_name == "lifespan" and places.package(frame.f_code) in ("starlette", "fastapi"):
                for hook in getattr(frame.f_locals.get("self"), "on_shutdown", []):
                    code = places.code_of(hook)
                    if code and places.is_app(code):
                        self.hooks.append(hook)
                        self.cleanups.append(cleanups.note("lifespan", places.name_of(hook), places.at(code)))

    def _note(self, generator: Any) -> None:
        frame = _frame_of(generator)
        code = frame.f_code
        self.codes.append((code, frame.f_globals))
        here = source.statement_at(code, frame.f_lineno)
        later = [one for one in source.statements(code) if one.first > frame.f_lineno]
        if here and not here.is_in_with and not any(one.name and not one.is_logging for one in later):
            return
        cleanup = cleanups.note("lifespan", places.function(code), places.frame_at(frame))
        self.cleanups.append(cleanup)
        if here and (here.finals or here.is_in_with):
            self._protected.append((cleanup, ref(generator)))

    def withdraw_unwound(self) -> None:
        """A lifespan that is cancelled still runs its `finally`."""
        for cleanup, generator in self._protected:
            if _frame_of(generator()) is None:
                cleanup.done()


def _frame_of(thing: Any) -> Any:
    is_generator = type(thing).__name__ in ("generator", "async_generator")
    return getattr(thing, "ag_frame", None) or getattr(thing, "gi_frame", None) if is_generator else None


def _app_generators(task: Any) -> list[Any]:
    """The generators that wait at their `yield`. Only the `async with` that entered one refers to it."""
    found = []
    queue = [task.get_coro()]
    seen: set[int] = set()
    while queue and len(seen) < _MAX_SEARCHED:
        thing = queue.pop(0)
        kind = type(thing).__name__
        if id(thing) in seen:
            continue
        seen.add(id(thing))
        frame = _frame_of(thing)
        if frame and places.is_app(frame.f_code):
            found.append(thing)
        elif kind.endswith("GeneratorContextManager"):
            queue.append(thing.gen)
        elif kind.endswith("ExitStack"):
            queue.append(thing._exit_callbacks)
        elif kind in _LINKS and not (kind == "frame" and thing.f_back):
            queue += gc.get_referents(thing)
    if queue:
        journal.say_over_limit("some of the lifespan", f"{_MAX_SEARCHED} objects to search")
    return found


known: dict[int, Lifespan] = {}


def find(tasks: list[Any]) -> None:
    for task in tasks:
        code = chains.root_code(task)
        if code and code.co_name == "main" and code.co_filename.endswith("uvicorn/lifespan/on.py"):
            frame = task.get_coro().cr_frame
            runner = frame.f_locals.get("self") if frame else None
            if runner and id(runner) not in known and runner.startup_event.is_set():
                known[id(runner)] = Lifespan(task, runner)

"""Finds the app's ASGI lifespans that uvicorn has started."""

from __future__ import annotations

import gc
from _weakref import ref

from . import chains, cleanups, places, source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MAX_SEARCHED = 2000
_LINKS = ("coroutine", "frame", "method", "async_generator", "generator", "deque", "tuple")


class Lifespan:
    def __init__(self, task: Any, runner: Any) -> None:
        self.task = ref(task)
        # uvicorn's LifespanOn.
        self.runner = runner
        self.generators = _app_generators(task)
        self.cleanups = [
            cleanups.note("lifespan", places.function(code), places.at(code, line))
            for code, line, _ in self.generators
            if _has_more_to_do(code, line)
        ]
        for frame in chains.of_task(task):
            if frame.f_code.co_name == "lifespan" and places.package(frame.f_code) in ("starlette", "fastapi"):
                for hook in getattr(frame.f_locals.get("self"), "on_shutdown", []):
                    code = places.code_of(hook)
                    if code and places.is_app(code):
                        self.cleanups.append(cleanups.note("lifespan", places.name_of(hook), places.at(code)))


def _app_generators(task: Any) -> list[tuple[Any, int, dict[str, Any]]]:
    """The generators that wait at their `yield`. Only the `async with` that entered one refers to it."""
    found = []
    queue = [task.get_coro()]
    seen = set()
    while queue and len(seen) < _MAX_SEARCHED:
        thing = queue.pop(0)
        kind = type(thing).__name__
        if id(thing) in seen:
            continue
        seen.add(id(thing))
        frame = (thing.ag_frame if kind == "async_generator" else thing.gi_frame) if kind.endswith("generator") else None
        if frame and places.is_app(frame.f_code):
            found.append((frame.f_code, frame.f_lineno, frame.f_globals))
        elif kind.endswith("GeneratorContextManager"):
            queue.append(thing.gen)
        elif kind.endswith("ExitStack"):
            queue.append(thing._exit_callbacks)
        elif kind in _LINKS and not (kind == "frame" and thing.f_back):
            queue += gc.get_referents(thing)
    return found


def _has_more_to_do(code: Any, line: int) -> bool:
    here = source.statement_at(code, line)
    later = [one for one in source.statements(code) if one.first > line and one.name and not one.is_logging]
    return here is None or here.is_in_with or bool(later)


known: dict[int, Lifespan] = {}


def find(tasks: list[Any]) -> None:
    for task in tasks:
        code = chains.root_code(task)
        if code and code.co_name == "main" and code.co_filename.endswith("uvicorn/lifespan/on.py"):
            frame = task.get_coro().cr_frame
            runner = frame.f_locals.get("self") if frame else None
            if runner and id(runner) not in known and runner.startup_event.is_set():
                known[id(runner)] = Lifespan(task, runner)

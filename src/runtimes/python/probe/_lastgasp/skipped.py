"""Finds the app's clean-up that is yet to run, other than `atexit` callbacks, and that which has run another way."""

from __future__ import annotations

from . import chains, cleanups, lifespans, places, role, source, stacks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

    from .stacks import Spot

_MAX_CALL_DEPTH = 3

# The names that the clean-up which has run refers to.
_names: set[str] = set()
_standing: dict[str, cleanups.Cleanup] = {}


def has_run(callback: Any) -> None:
    code = places.code_of(callback)
    if code:
        has_run_code(code, getattr(places.inner(callback), "__globals__", {}))


def has_run_code(code: CodeType, namespace: dict[str, Any], depth: int = _MAX_CALL_DEPTH) -> None:
    if not places.is_app(code):
        return
    names = {code.co_name, *code.co_names, *code.co_freevars} - _names
    _names.update(names)
    for name in names:
        called: Any = namespace.get(name)
        if depth and type(called).__name__ == "function":
            has_run_code(called.__code__, called.__globals__, depth - 1)


def withdraw_fallbacks() -> None:
    """An app often registers at exit the very function that its handler calls."""
    for lifespan in lifespans.known.values():
        lifespan.withdraw_unwound()
    for cleanup in list(cleanups.pending):
        if cleanup.kind == "atexit" and cleanup.function.rpartition(".")[2] in _names:
            cleanup.done()
    cleanups.say_lasting()


def _finals(stack: list[Spot], is_cancelled: bool = False) -> dict[str, str]:
    """The place and function of each `finally` block ahead of a stack that has something of its own to do."""
    found = {}
    for code, line in stack:
        statement = source.statement_at(code, line) if places.is_app(code) else None
        if statement is None:
            continue
        for first, last in statement.finals + (statement.on_cancel if is_cancelled else []):
            block = [one for one in source.statements(code) if first <= one.first <= last and one.name]
            own = [one for one in block if not one.is_logging and not _is_routine(one.name)]
            actions = [one for one in own if one.is_action] or (own if len(own) == len(block) else [])
            if any(one.callee not in _names or one.callee == "print" for one in actions):
                found[places.at(code, actions[0].first)] = places.function(code)
    return found


def _is_routine(name: str) -> bool:
    """The kernel does as much for a process that dies."""
    return "loop." in name or name.endswith(("server_close", "sock.close", "socket.close"))


def note_finals(stack: list[Spot]) -> None:
    """Makes the pending `finally` blocks those of `stack`."""
    finals = _finals(stack)
    for at in _standing.keys() - finals.keys():
        _standing.pop(at).done()
    for at in finals.keys() - _standing.keys():
        _standing[at] = cleanups.note("finally", finals[at], at)


def note_cancelled(task: Any) -> None:
    """A task that was cancelled and given no turn since has not begun its clean-up."""
    waiter = getattr(task, "_fut_waiter", None)
    if getattr(task, "_must_cancel", False) or (waiter is not None and waiter.cancelled()):
        for at, function in _finals(stacks.spots(chains.of_task(task)), is_cancelled=True).items():
            cleanups.note("finally", function, at)


def note_standing() -> None:
    """For a rehearsal. With no handler, the signal leaves no time to look."""
    tasks = chains.tasks()
    frames = chains.until_other_business(chains.of_thread(role.main_thread), is_thread=True)
    frames += [frame for task in tasks if chains.is_main_task(task) for frame in chains.of_task(task)]
    note_finals(stacks.spots(frames))
    lifespans.find(tasks)

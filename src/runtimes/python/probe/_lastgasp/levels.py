"""Reads a stack as nested steps: the app's functions that a library called, and the statements that they are in."""

from __future__ import annotations

from . import places, source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

    from .stacks import Spot

    # A step's component, and where it is.
    Level = tuple[str, str]

_MAX_DEPTH = 4
# The program itself, and the interpreter's waits for threads and children.
_NO_CALLBACKS = ("<module>", "_run_module_as_main", "_shutdown", "_exit_function", "_bootstrap")


def _function(code: CodeType) -> str:
    if code.co_name == "<module>":
        return code.co_filename.rpartition("/")[2].removesuffix(".py")
    return places.function(code)


def _statement_level(code: CodeType, statement: source.Statement) -> Level:
    return f"{_function(code)}/{statement.name}", places.at(code, statement.first)


def within(stack: list[Spot], named: CodeType | None = None, is_called_by_app: bool = False) -> list[Level]:
    """The levels in a stack that is all clean-up. The function `named` has a step already."""
    levels = []
    for code, line in stack:
        if not places.is_app(code):
            is_called_by_app = is_called_by_app and places.package(code) in ("contextlib", "lastgasp")
            continue
        # Middleware, lambdas and comprehensions only pass the call on.
        if code.co_name == "__call__" or code.co_name.startswith("<"):
            continue
        if not is_called_by_app and code is not named:
            levels.append((_function(code), places.at(code)))
        statement = source.statement_at(code, line)
        if statement is None or not statement.is_action:
            break
        # A function that does one thing needs no second step for it.
        is_inner_sleep = is_called_by_app and statement.callee == "sleep"
        if sum(one.is_action for one in source.statements(code)) > 1 and not is_inner_sleep:
            levels.append(_statement_level(code, statement))
        is_called_by_app = True
    return levels[:_MAX_DEPTH]


def since_signal(stack: list[Spot], at_signal: list[Spot], is_main: bool) -> list[Level] | None:
    """The levels in a stack that was there at the signal. None while it goes on with what it was doing.

    The main thread is cleaning up once it has left the statement or loop that it was in. Any other must be in a
    `finally` or `except`, or past its loop: it may only be making progress.
    """
    before = [spot for spot in at_signal if places.is_app(spot[0])]
    now = [position for position, spot in enumerate(stack) if places.is_app(spot[0])]
    for depth, ((old_code, old_line), position) in enumerate(zip(before, now)):
        code, line = stack[position]
        if code is not old_code:
            return None
        # Reading the source waits until something has moved.
        if line == old_line:
            continue
        old = source.statement_at(code, old_line)
        new = source.statement_at(code, line)
        if old is None or new is None or (old.loop and new.loop is old.loop):
            return None
        if new is old:
            continue
        is_mid_round = any(_is_in_loop(spot) for spot in before[:depth])
        if is_mid_round or not (is_main or old.loop or (new.is_handling and not new.loop)):
            return None
        if not new.is_action:
            return []
        deeper = within(stack[position + 1 :], is_called_by_app=True)
        return [_statement_level(code, new), *deeper][:_MAX_DEPTH]
    return None


def in_library_callback(stack: list[Spot]) -> list[Level] | None:
    """The level of a library's `atexit` callback, which is then all that the main thread has on its stack."""
    if not stack or stack[0][0].co_name in _NO_CALLBACKS or places.package(stack[0][0]) in (None, "lastgasp"):
        return None
    code = stack[0][0]
    return [(f"{places.package(code)}.{places.function(code)}", places.at(code))]


def _is_in_loop(spot: Spot) -> bool:
    statement = source.statement_at(*spot)
    return statement is not None and statement.loop is not None

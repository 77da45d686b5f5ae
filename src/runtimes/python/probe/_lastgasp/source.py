"""Reads the app's source, to name the statement that a line belongs to."""

from __future__ import annotations

import _ast as ast
import sys

from . import command, journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType
    from typing import Any

_MAX_SOURCE_BYTES = 256 << 10
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_LOG_METHODS = ("debug", "info", "warn", "warning", "error", "exception", "critical", "log")
# These only pass their argument on, which says more than they do.
_CARRIERS = ("wait_for", "shield", "to_thread", "run_until_complete", "run", "exit", "SystemExit")
_WAITS = ("sleep", "wait", "gather", "join")
_EXITS = ("_exit", "exit", "kill", "killpg", "abort", "raise_signal", "dump_traceback")


class Statement:
    """A simple statement, or the head of a compound one."""

    def __init__(self, node: Any, around: list[tuple[Any, str]]) -> None:
        self.first: int = node.lineno
        self.last: int = node.body[0].lineno - 1 if isinstance(getattr(node, "body", None), list) else node.end_lineno
        self.last = max(self.first, self.last)
        self.name = _name(node)
        self.is_raise = isinstance(node, ast.Raise)
        self.leaves_loop = isinstance(node, (ast.Break, ast.Return, ast.Raise))
        self.is_forever = isinstance(node, ast.While) and isinstance(node.test, ast.Constant) and not around
        enclosing = [outer for outer, part in around if part == "body"] + [node]
        loops = [outer for outer in enclosing if isinstance(outer, (ast.While, ast.For, ast.AsyncFor))]
        # The outermost loop around it.
        self.loop: Any = loops[0] if loops else None
        # A polling loop is one wait, and a declared step times itself.
        self.is_opaque = any(isinstance(outer, ast.While) or _is_declared_step(outer) for outer in enclosing)
        self.is_handling = any(part in ("finalbody", "handlers") for _, part in around)
        self.is_in_with = any(isinstance(outer, (ast.With, ast.AsyncWith)) for outer in enclosing[:-1])
        # The `finally` blocks that have yet to run, as their first and last lines.
        ahead = [outer.finalbody for outer, part in around if part != "finalbody" and getattr(outer, "finalbody", None)]
        self.finals = [(block[0].lineno, block[-1].end_lineno) for block in ahead]
        # The `except CancelledError` blocks that a cancellation would run.
        clauses = [one for outer, part in around if part == "body" for one in getattr(outer, "handlers", [])]
        catching = [one for one in clauses if _dotted(one.type).endswith("CancelledError")]
        self.on_cancel = [(one.body[0].lineno, one.end_lineno) for one in catching]

    @property
    def callee(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def is_logging(self) -> bool:
        return self.callee in _LOG_METHODS and self.name != self.callee

    @property
    def is_action(self) -> bool:
        """Whether it calls or awaits something that could be a step."""
        return bool(self.name) and self.name != "print" and not self.is_logging and not self.is_opaque


def _is_declared_step(node: Any) -> bool:
    return isinstance(node, ast.With) and _name(node).rpartition(".")[2] == "step"


def _name(node: Any) -> str:
    """What a statement calls or awaits, without any argument: `await pool.close(5)` gives `pool.close`."""
    if isinstance(node, _SCOPES):
        return ""
    if isinstance(node, (ast.With, ast.AsyncWith)):
        return _dotted(node.items[0].context_expr)
    if isinstance(node, ast.Raise) and _dotted(getattr(node.exc, "func", None)) != "SystemExit":
        return ""
    value = next((getattr(node, part) for part in ("value", "test", "iter", "exc") if hasattr(node, part)), None)
    if isinstance(value, ast.UnaryOp):
        value = value.operand
    return _dotted(value) if isinstance(value, (ast.Call, ast.Await)) else ""


def _dotted(node: Any) -> str:
    if isinstance(node, (ast.Await, ast.Subscript)):
        return _dotted(node.value)
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}".removeprefix("self.").lstrip(".")
    if isinstance(node, ast.Call):
        name = _dotted(node.func)
        carries = name.rpartition(".")[2] in _CARRIERS and node.args
        if carries and (isinstance(node.args[0], ast.Call) or name.endswith(("wait_for", "shield", "to_thread"))):
            return _dotted(node.args[0]) or name
        return name
    return ""


def _walk(block: list[Any], around: list[tuple[Any, str]]) -> Iterator[Statement]:
    for node in block:
        if isinstance(node, ast.stmt):
            yield Statement(node, around)
        if not isinstance(node, _SCOPES):
            for part in ("body", "handlers", "cases", "orelse", "finalbody"):
                yield from _walk(getattr(node, part, []), [*around, (node, part)])


def _functions(node: Any) -> Iterator[Any]:
    for part in ("body", "handlers", "cases", "orelse", "finalbody"):
        for child in getattr(node, part, []):
            if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef)):
                yield child
            yield from _functions(child)


def _parse(path: str) -> dict[tuple[str, int], Any]:
    """Each function of a file, by its name and first line."""
    text = command.read(path, _MAX_SOURCE_BYTES + 1)
    if len(text.encode()) > _MAX_SOURCE_BYTES:
        journal.say_over_limit("the statements of a large source file", f"{_MAX_SOURCE_BYTES} bytes")
    # The parser would repeat the warnings that the app got at its start.
    filters = getattr(sys.modules.get("warnings") or __import__("_warnings"), "filters", [])
    silence = ("ignore", None, Warning, "<lastgasp>", 0)
    filters.insert(0, silence)
    try:
        tree = compile(text.lstrip("\ufeff"), "<lastgasp>", "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError):
        return {}
    finally:
        if silence in filters:
            filters.remove(silence)
    found = {(node.name, min(part.lineno for part in (node, *node.decorator_list))): node for node in _functions(tree)}
    return {**found, ("<module>", 1): tree}


_files: dict[str, dict[tuple[str, int], Any]] = {}
_outlines: dict[tuple[str, str, int], list[Statement]] = {}


def statements(code: CodeType) -> list[Statement]:
    """A function's statements in order. Empty if its source cannot be read."""
    first_line = 1 if code.co_name == "<module>" else code.co_firstlineno
    key = (code.co_filename, code.co_name, first_line)
    if key not in _outlines:
        if code.co_filename not in _files:
            _files[code.co_filename] = _parse(code.co_filename)
        node = _files[code.co_filename].get(key[1:])
        _outlines[key] = list(_walk(node.body, [])) if node else []
    return _outlines[key]


def statement_at(code: CodeType, line: int) -> Statement | None:
    return next((one for one in reversed(statements(code)) if one.first <= line <= one.last), None)


def is_no_cleanup(code: CodeType) -> bool:
    """Whether a function is a watchdog, a timer or an endless loop. Nobody means to wait for those."""
    everything = statements(code)
    is_timer = [one.callee for one in everything if one.name] == ["sleep"] and everything[-1].callee == "sleep"
    is_endless = any(one.is_forever for one in everything) and not any(one.leaves_loop for one in everything)
    return is_timer or is_endless or _only_waits_to_exit(code)


def has_nothing_left(code: CodeType, line: int) -> bool:
    """Whether cutting a function at this line loses nothing. The tasks that it waits for are judged on their own."""
    rest = [one for one in statements(code) if one.is_action and one.last >= line]
    return _only_waits_to_exit(code, line) or [one.name for one in rest] in (["asyncio.gather"], ["asyncio.wait"])


def _only_waits_to_exit(code: CodeType, line: int = 0) -> bool:
    """Whether all that a function has left to do is to wait and then end the process, as a watchdog does."""
    rest = [one for one in statements(code) if one.is_action and one.last >= line]
    ends = [one for one in rest if one.callee in _EXITS or one.name.endswith("loop.stop")]
    return bool(ends) and all(one in ends or one.callee in _WAITS for one in rest)

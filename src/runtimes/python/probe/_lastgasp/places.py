"""Says where code is, what it is called, and whether it is the app's own."""

from __future__ import annotations

import os
import sys

from .command import console_script_package, is_app_package

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

PACKAGE = os.path.dirname(__file__) + "/"
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + "/"
_WORKING_DIRECTORY = os.getcwd().rstrip("/") + "/"
_COROUTINE_FLAG = 0x80

# The file's name for a report, and its package unless it is the app's.
_files: dict[str, tuple[str, str | None]] = {}


def _classify(path: str) -> tuple[str, str | None]:
    if path.startswith("<frozen "):
        return path[8:-1].replace(".", "/") + ".py", path[8:-1].partition(".")[0]
    if path.startswith("<") or path.startswith(PACKAGE):
        return os.path.basename(path), "lastgasp" if path.startswith(PACKAGE) else "python"
    _, marker, inside = path.rpartition("-packages/")
    if marker or path.startswith(_STANDARD_LIBRARY):
        inside = inside if marker else path[len(_STANDARD_LIBRARY) :]
        package = inside.partition("/")[0].removesuffix(".py")
        return inside, None if marker and is_app_package(package) else package
    if "/bin/" in path and not path.endswith(".py") and console_script_package(path):
        return os.path.basename(path), os.path.basename(path)
    for root in (_WORKING_DIRECTORY, *(f"{entry}/" for entry in sys.path if entry)):
        if path.startswith(root):
            return path[len(root) :].removeprefix("./"), None
    return path, None


def _file(code: CodeType) -> tuple[str, str | None]:
    path = code.co_filename
    return _files.get(path) or _files.setdefault(path, _classify(path))


def package(code: CodeType) -> str | None:
    return _file(code)[1]


def is_app(code: CodeType) -> bool:
    return _file(code)[1] is None


def is_own(code: CodeType) -> bool:
    return code.co_filename.startswith(PACKAGE)


def is_coroutine(code: CodeType) -> bool:
    return bool(code.co_flags & _COROUTINE_FLAG)


def at(code: CodeType, line: int | None = None) -> str:
    return f"{_file(code)[0]}:{line or code.co_firstlineno}"


def frame_at(frame: FrameType) -> str:
    return at(frame.f_code, frame.f_lineno)


def function(code: CodeType) -> str:
    return str(getattr(code, "co_qualname", code.co_name)).rpartition("<locals>.")[2]


def inner(callback: Any) -> Any:
    """The function inside methods, partials and decorators."""
    for _ in range(8):
        if type(callback).__name__ == "partial":
            callback = callback.func
        elif type(callback).__name__ == "method":
            callback = callback.__func__
        elif type(callback).__name__ in ("function", "StandIn") and hasattr(callback, "__wrapped__"):
            callback = callback.__wrapped__
    return callback


def code_of(callback: Any) -> CodeType | None:
    target = inner(callback)
    if type(target).__name__ != "function":
        target = type(target).__call__
    return getattr(target, "__code__", None)


def name_of(callback: Any) -> str:
    target = inner(callback)
    is_named = "function" in type(target).__name__ or isinstance(target, type)
    return str(target.__qualname__ if is_named else type(target).__qualname__).rpartition("<locals>.")[2]


def callers() -> list[FrameType]:
    """The frames that led into the probe, innermost first."""
    frames = []
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if not is_own(frame.f_code):
            frames.append(frame)
        frame = frame.f_back
    return frames


def first_app(frames: list[FrameType]) -> FrameType | None:
    return next((frame for frame in frames if is_app(frame.f_code)), None)

"""Appends to the journal. Each line is one write, because the process may be killed at any moment."""

from __future__ import annotations

import os

# Bound now, before gevent or a test's frozen clock can replace them.
from os import fstat, getpid, pread
from os import open as open_file
from os import write as write_bytes
from time import monotonic, time

TYPE_CHECKING = False
if TYPE_CHECKING:
    Fields = dict[str, object]

# As in src/journal/limits.rs.
_ROOM_BEFORE = 1 << 20
_ROOM_ROUTINE = 6 << 20
_ROOM_VITAL = _ROOM_ROUTINE + (960 << 10)
_MAX_LINE_BYTES = 64 << 10
_FRAMING = ("launch", "begin", "exit", "dropped")

_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(32), ord('"'), ord("\\"))}

_path = ""
_descriptor = -1
_inode = 0
_start = 0
_searched = 0
_size_at_begin: int | None = None
_dropped = 0
_has_dropped = False
# What has passed its limit.
over_limit: set[str] = set()


def use(path: str, start: int) -> None:
    """Names the file, and the offset of this life's `launch` in it."""
    global _path, _start, _searched
    _path = path
    _start = _searched = start


def size() -> int:
    """Opens the file, again if the app has closed the descriptor: its number may now be that of another file."""
    global _descriptor, _inode
    try:
        status = fstat(_descriptor)
        if status.st_ino == _inode:
            return status.st_size
    except OSError:
        pass
    # Without O_NONBLOCK, a path that names a pipe could freeze the app.
    _descriptor = open_file(_path, os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK, 0o666)
    status = fstat(_descriptor)
    _inode = status.st_ino
    return status.st_size


def has_begun() -> bool:
    """Whether any process has written `begin` in this life."""
    global _searched, _size_at_begin
    if _size_at_begin is None and _path:
        length = size()
        if length > _searched:
            unread = pread(_descriptor, min(length - _searched, _ROOM_VITAL), _searched)
            _searched += unread.rfind(b"\n") + 1
            if b'"event":"begin"' in unread or b'"event": "begin"' in unread:
                _size_at_begin = length
    return _size_at_begin is not None


def encode(value: object) -> str:
    """JSON, without the fields that are None or False."""
    if isinstance(value, str):
        return '"' + value[:1024].translate(_ESCAPES) + '"'
    if isinstance(value, dict):
        pairs = (f'"{key}":{encode(item)}' for key, item in value.items() if item is not None and item is not False)
        return "{" + ",".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(encode, value)) + "]"
    if isinstance(value, float):
        return f"{value:.6f}"
    return "true" if value is True else f"{value:d}"


def write(event: str, fields: Fields, vital: bool = False, ago: float = 0.0) -> bool:
    """Appends an event that happened `ago` seconds back. Returns whether it was written."""
    global _dropped, _has_dropped
    if _dropped and event in ("leaving", "exit"):
        _say_dropped()
    entry = {"t": time() - ago, "event": event, "mono": monotonic() - ago, **fields, "pid": getpid()}
    line = (encode(entry) + "\n").encode(errors="replace")
    try:
        if event in _FRAMING:
            size()
        elif not _has_room(len(line), vital):
            raise OSError
        if write_bytes(_descriptor, line) == len(line):
            return True
    except OSError:
        pass
    if _size_at_begin is not None and event not in _FRAMING:
        _dropped += 1
        # The first loss is said at once, in case the process is killed.
        if not _has_dropped:
            _has_dropped = True
            _say_dropped()
    return False


def say_over_limit(what: str, limit: object) -> None:
    """Says once that `what` is not watched, because there are more than `limit`."""
    if what not in over_limit:
        over_limit.add(what)
        write("unobserved", {"what": what, "reason": "limit", "detail": str(limit)}, vital=True)


def _has_room(length: int, vital: bool) -> bool:
    grown = size() + length
    if _size_at_begin is None and (grown - _start < _ROOM_BEFORE or not has_begun()):
        return grown - _start < _ROOM_BEFORE
    return length <= _MAX_LINE_BYTES and grown - (_size_at_begin or 0) <= (_ROOM_VITAL if vital else _ROOM_ROUTINE)


def _say_dropped() -> None:
    global _dropped
    count = _dropped
    _dropped = 0
    write("dropped", {"count": count})

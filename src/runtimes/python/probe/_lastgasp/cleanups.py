"""The app's own clean-up that has yet to start."""

from __future__ import annotations

from . import journal, role

_MAX_NOTED = 64


class Cleanup:
    def __init__(self, kind: str, function: str, at: str, callback: object = None) -> None:
        global _noted
        _noted += 1
        self.kind = kind
        self.function = function
        self.callback = callback
        self.fields: journal.Fields = {"id": _noted, "kind": kind, "function": function, "at": at}
        self.is_said = False

    def done(self) -> None:
        """It has started, or was withdrawn."""
        if self in pending:
            pending.remove(self)
            if self.is_said:
                journal.write("cleanup", {**self.fields, "done": True}, vital=True)


pending: list[Cleanup] = []
_noted = 0


def note(kind: str, function: str, at: str, callback: object = None) -> Cleanup:
    cleanup = Cleanup(kind, function, at, callback)
    if _noted <= _MAX_NOTED or role.is_stopping:
        pending.append(cleanup)
        role.has_news(True)
    return cleanup


def _say() -> None:
    for cleanup in pending:
        cleanup.is_said = cleanup.is_said or journal.write("cleanup", cleanup.fields)


role.sayers.append(_say)

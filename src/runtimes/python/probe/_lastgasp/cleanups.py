"""The app's own clean-up that has yet to start."""

from __future__ import annotations

from . import journal, role

# An app may register and withdraw a callback for each job. The journal hears of further ones if they last.
_MAX_SAID_AT_A_PLACE = 64


class Cleanup:
    def __init__(self, kind: str, function: str, at: str, callback: object = None) -> None:
        global _last_id
        _last_id += 1
        self.kind = kind
        self.function = function
        self.at = at
        self.callback = callback
        self.fields: journal.Fields = {"id": _last_id, "kind": kind, "function": function, "at": at}
        self.is_said = False

    def done(self) -> None:
        """It has started, or was withdrawn."""
        if pending.pop(self, False) and self.is_said:
            journal.write("cleanup", {**self.fields, "done": True}, vital=True)

    def may_be_said(self) -> bool:
        return not self.is_said and _said_at.get(self.at, 0) < _MAX_SAID_AT_A_PLACE


# A set that keeps its order.
pending: dict[Cleanup, bool] = {}
_said_at: dict[str, int] = {}
_last_id = 0


def note(kind: str, function: str, at: str, callback: object = None) -> Cleanup:
    cleanup = Cleanup(kind, function, at, callback)
    pending[cleanup] = True
    if cleanup.may_be_said():
        role.has_news(True)
    return cleanup


def say_lasting() -> None:
    """At the signal and at the exit. A place whose clean-up is pending then has some of it in the journal."""
    _said_at.clear()
    role.has_news(False)


def _say() -> None:
    for cleanup in list(pending):
        if cleanup.may_be_said():
            _said_at[cleanup.at] = _said_at.get(cleanup.at, 0) + 1
            cleanup.is_said = journal.write("cleanup", cleanup.fields)


role.sayers.append(_say)

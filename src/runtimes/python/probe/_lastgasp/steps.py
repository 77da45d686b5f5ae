"""Writes a step's start and end."""

from __future__ import annotations

from time import monotonic

from . import journal, work

_MAX_STEPS = 5000

_last_id = 0
_runs: dict[str, int] = {}


class Step:
    def __init__(self, component: str, parent: Step | None, since: float | None = None, **fields: object) -> None:
        global _last_id
        _last_id += 1
        self.id = _last_id
        self.component = component
        self.since = since or monotonic()
        self.is_open = True
        if "instance" not in fields:
            # Nothing shows that two runs of one function close the same thing, so they are no duplicates.
            _runs[component] = _runs.get(component, 0) + 1
            fields["instance"] = _runs[component] if _runs[component] > 1 else None
        work.refresh()
        start = {"component": self.component, "id": self.id, "parent": parent.id if parent else None, **fields}
        self._is_written = self.id <= _MAX_STEPS and journal.write("start", start, ago=monotonic() - self.since)

    def end(self, failure: journal.Fields | None = None) -> None:
        if self.is_open and (self._is_written or failure):
            outcome = "error" if failure else "ok"
            fields = {"component": self.component, "id": self.id, "outcome": outcome}
            journal.write("end", {**fields, "duration": monotonic() - self.since, **(failure or {})}, vital=True)
        self.is_open = False


def any_started() -> bool:
    return _last_id > 0

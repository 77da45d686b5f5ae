"""Writes a step's start and end."""

from __future__ import annotations

from time import monotonic

from . import journal, work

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
        self._timeout = fields.get("timeout")
        if "instance" not in fields:
            # Nothing shows that two runs of one function close the same thing, so they are no duplicates.
            _runs[component] = _runs.get(component, 0) + 1
            fields["instance"] = _runs[component] if _runs[component] > 1 else None
        work.refresh()
        start = {"component": self.component, "id": self.id, "parent": parent.id if parent else None, **fields}
        self._is_written = journal.write("start", start, ago=monotonic() - self.since)

    def end(self, failure: journal.Fields | None = None) -> None:
        if not self.is_open:
            return
        self.is_open = False
        duration = monotonic() - self.since
        # Without its `start`, nothing else would tell that the step overran.
        overran = not self._is_written and isinstance(self._timeout, (int, float)) and duration > self._timeout
        outcome = "error" if failure else "timeout" if overran else "ok"
        fields = {"component": self.component, "id": self.id, "outcome": outcome, "duration": duration}
        journal.write("end", {**fields, **(failure or {})}, vital=self._is_written or outcome != "ok")


def any_started() -> bool:
    return _last_id > 0

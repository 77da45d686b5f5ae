"""The requests and jobs in flight during the shutdown."""

from __future__ import annotations

from time import monotonic

from . import journal, masking, stacks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any, Callable

_MAX_RUNNING_WRITTEN = 200
# For each kind and first state, so that what went well, or failed in another way, cannot crowd out a loss.
_MAX_WRITTEN = 2000
# Requests that fail together fail alike, and masking an error takes the app's time.
_MAX_DESCRIBED = 50
# A process may be killed at any moment, so the first changes of the tally do not wait for the next look.
_PROMPT_TALLIES = 200
_TALLY_SECONDS = 0.05


class Work:
    """One request or job. Each library has a subclass."""

    kind = "request"
    component = "http"
    is_stream = False
    # The task that runs it, if any.
    task: Any = None

    def __init__(self, key: object, name: str, identity: str | None = None) -> None:
        global _last_id
        _last_id += 1
        self.id: int | str = identity or _last_id
        self.key = key
        self.name = name
        self.is_late = _has_scanned
        self.is_written = False
        self.status: int | None = None
        self.has_raised = False
        self.was_cancelled = False
        self.failure: journal.Fields = {}
        self.place: journal.Fields = {}
        if running.setdefault(key, self) is self and self.kind == "request":
            _tally["running"] += 1
            _tally["early"] += not self.is_late

    def frames(self) -> list[FrameType]:
        return []

    def peek(self) -> str | None:
        """How it has ended, for a library that does not say so itself."""
        return None

    def answered(self) -> str:
        return "failed" if (self.status or 0) >= 500 else "done"

    def fail_with(self, error: BaseException | None) -> None:
        global _described
        self.has_raised = self.has_raised or error is not None
        self.was_cancelled = self.was_cancelled or (error is not None and not stacks.is_failure(error))
        if error is not None and not self.failure and _described < _MAX_DESCRIBED:
            _described += 1
            self.failure = stacks.failure(error)
            self.place = stacks.place(stacks.innermost_app(stacks.raised_at(stacks.first_cause(error)))) or self.place

    def end(self, state: str) -> None:
        """`state` is `done`, `failed`, `cut` or `left`."""
        if running.pop(self.key, None) is None:
            return
        is_lost = state in ("failed", "cut")
        if self.is_written or (self.has_room(state) and (is_lost or not self.is_late)):
            # A server that cancels a request may answer it with a 500. The tally has what its client saw.
            self.write("cut" if self.was_cancelled and state == "failed" else state)
        if self.kind == "request":
            _tally["running"] -= 1
            if state != "left":
                _tally["finished" if state == "done" else state] += 1
            if not self.is_late:
                _tally["early"] -= state == "left"
                _tally["early_failed"] += state == "failed"
            say_tally(is_prompt=_tallies < _PROMPT_TALLIES)

    def has_room(self, state: str) -> bool:
        return _written.get((self.kind, state), 0) < _MAX_WRITTEN

    def write(self, state: str) -> None:
        if not self.is_written:
            _written[self.kind, state] = _written.get((self.kind, state), 0) + 1
            self.name = masking.mask(self.kind, self.name)
        fields: journal.Fields = {"id": self.id, "kind": self.kind, "component": self.component, "name": self.name}
        fields.update(stream=self.is_stream, late=self.is_late, state=state, status=self.status, **self.place)
        is_lost = state in ("failed", "cut")
        journal.write("work", {**fields, **(self.failure if is_lost else {})}, vital=is_lost or self.is_written)
        self.is_written = True


running: dict[object, Work] = {}
# Each looks for work that has started without a call that the probe sees.
finders: list[Callable[[], None]] = []
# Each gives the number of requests that have been accepted and wait for a thread.
queues: list[Callable[[], int]] = []

_tally = dict.fromkeys(("finished", "failed", "cut", "running", "early", "early_failed"), 0)
_said_tally = dict(_tally)
_tallies = 0
_last_tally = 0.0
_last_id = 0
_written: dict[tuple[str, str], int] = {}
_described = 0
_has_scanned = False
# The process is about to end, so this look is the last.
is_ending = False


def scanned() -> None:
    """What starts from now on came after the signal."""
    global _has_scanned
    _has_scanned = True


def refresh() -> None:
    """Brings the journal up to date."""
    for find in finders:
        find()
    seen = {"request": 0, "job": 0}
    for work in list(running.values()):
        state = work.peek()
        if state:
            work.end(state)
            continue
        seen[work.kind] += 1
        if work.is_written:
            continue
        if seen[work.kind] <= _MAX_RUNNING_WRITTEN and (is_ending or work.has_room("running")):
            work.place = work.place or stacks.place(stacks.innermost_app(stacks.spots(work.frames())))
            work.write("running")
        elif work.kind == "job":
            # Requests beyond the limits are still counted.
            journal.say_over_limit("some jobs", _MAX_RUNNING_WRITTEN)
    say_tally(is_prompt=False)


def say_tally(is_prompt: bool) -> None:
    global _said_tally, _tallies, _last_tally
    if not is_prompt and monotonic() - _last_tally < _TALLY_SECONDS:
        return
    tally = {**_tally, "running": _tally["running"] + sum(waiting() for waiting in queues)}
    if tally != _said_tally:
        _said_tally = tally
        _tallies += 1
        _last_tally = monotonic()
        journal.write("tally", dict(tally), vital=True)

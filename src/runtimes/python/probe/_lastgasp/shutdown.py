"""Switches on the closer watch that a shutdown needs and a serving app must not pay for."""

from __future__ import annotations

from time import monotonic, thread_time

from . import children, cleanups, journal, leaving, libraries, offspring, owners, role, skipped, steps, tracks, work
from .patch import safely

_FINEST_SECONDS = 0.002
# Looks grow rarer as the shutdown goes on, and never take more than this share of a processor.
_SHARE_OF_TIME = 0.02
_COARSEST_SECONDS = 0.05
_WORK_SECONDS = 0.05
_ALIVE_SECONDS = 0.75
_SLOW_SECONDS = 0.5
_SNAPSHOT_SECONDS = 0.25
_LONGEST_SNAPSHOT_SECONDS = 2.0

_began = 0.0
_costs = [0.0]
_due = {"work": 0.0, "alive": 0.0, "snapshot": 0.0}
_said: dict[str, object] = {"holding": [], "stacks": []}


def enter() -> None:
    global _began
    if role.is_stopping:
        return
    role.announce()
    role.is_stopping = True
    _began = monotonic()
    _due.update(alive=_began + _ALIVE_SECONDS, snapshot=_began + (_SLOW_SECONDS if role.has_heard else 0))
    skipped.note_finals([])
    for say in (cleanups.say_lasting, children.say_lasting):
        safely(say)
    for watch in (leaving.watch, offspring.adopt_running, offspring.watch, libraries.watch, work.refresh):
        safely(watch)
    work.scanned()


def hear(number: int) -> None:
    role.has_heard = True
    role.announce()
    is_own = number in leaving.raised
    if is_own:
        leaving.raised.remove(number)
    journal.write("heard", {"signal": owners.NAMES[number], "own": is_own})
    enter()


def _is_due(what: str, every: float) -> bool:
    now = monotonic()
    if now < _due[what]:
        return False
    _due[what] = now + every
    return True


def _say_if_changed(event: str, name: str, value: object, **fields: object) -> None:
    if value != _said[event]:
        _said[event] = value
        journal.write(event, {**fields, name: value}, vital=event == "stacks")


def look() -> float | None:
    """One look from the probe's thread. Returns the time until the next."""
    enter()
    if leaving.has_left:
        return None
    elapsed = monotonic() - _began
    if _is_due("work", _WORK_SECONDS):
        work.refresh()
    if _is_due("alive", _ALIVE_SECONDS):
        journal.write("alive", {})
    if _is_due("snapshot", min(max(_SNAPSHOT_SECONDS, elapsed / 8), _LONGEST_SNAPSHOT_SECONDS)):
        from .snapshots import Snapshot

        snapshot = Snapshot()
        _say_if_changed("stacks", "threads", snapshot.threads(), source="probe")
        _say_if_changed("holding", "holders", snapshot.holders())
    # The signal has yet to arrive, so there is no clean-up to time.
    if not role.has_heard and not steps.any_started():
        return _SNAPSHOT_SECONDS
    started = thread_time()
    tracks.look()
    # One costly look, which read a source file, says nothing of the next.
    _costs[:] = [_costs[-1], thread_time() - started]
    return min(max(_FINEST_SECONDS, elapsed / 200, min(_costs) / _SHARE_OF_TIME), _COARSEST_SECONDS)

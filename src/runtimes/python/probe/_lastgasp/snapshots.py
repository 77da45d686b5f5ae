"""Says where a slow shutdown is, and what keeps the process alive."""

from __future__ import annotations

import sys

from . import chains, children, journal, masking, places, role, stacks, steps, tracks, work
from .waits import Waits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

_MAX_BYTES = 48 << 10
_MAX_OF_A_ROLE = 200
_MAX_HOLDERS = 16


class Snapshot:
    def __init__(self) -> None:
        self._waits = Waits()
        self._objects = chains.thread_objects()
        self._shown: set[int] = set()
        self._main = self._waits.threads.get(role.main_thread, [])

    def _entry(self, frames: list[FrameType], task: Any = None, **fields: object) -> journal.Fields:
        followed = self._waits.follow(frames, task)
        self._shown.update(map(id, followed))
        return {**fields, "frames": stacks.frames(stacks.spots(followed)) or []}

    def cleanup(self, chosen: list[tracks.Track]) -> list[journal.Fields]:
        entries: list[journal.Fields] = []
        for track in reversed(chosen):
            step = track.innermost_step()
            fields = {"role": "cleanup", "step": step.id if step else None, "owner": track.owner}
            if track.cut_at is not None:
                entries.append({**fields, "frames": stacks.frames(track.cut_at) or []})
            elif track.is_cleaning:
                entries.append(self._entry(track.read(), track.task() if track.task else None, **fields))
        return entries

    def work(self) -> list[journal.Fields]:
        running = list(work.running.values())[:_MAX_OF_A_ROLE]
        entries = [self._entry(one.frames(), one.task, role="work", work=one.id) for one in running]
        return [entry for entry in entries if entry["frames"]]

    def _others(self) -> list[journal.Fields]:
        is_shown = not self._main or id(self._main[-1]) in self._shown
        entries = [] if is_shown else [self._entry(self._main, role="main", name="MainThread")]
        for ident, frames in list(self._waits.threads.items())[:_MAX_OF_A_ROLE]:
            thread = self._objects.get(ident)
            if thread is None or not frames or ident == role.main_thread or id(frames[-1]) in self._shown:
                continue
            is_waiting = self._waits.follow(frames) is not frames
            if places.first_app(frames) or not (thread.daemon or _is_idle(frames) or is_waiting):
                kind = "background" if thread.daemon else "foreground"
                entries.append(self._entry(frames, role=kind, name=masking.mask("name", thread.name)))
        for task in self._waits.tasks[:_MAX_OF_A_ROLE]:
            frames = chains.of_task(task)
            if places.first_app(frames) and id(frames[-1]) not in self._shown:
                entries.append(self._entry(frames, task, role="background", name=masking.mask("name", task.get_name())))
        return sorted(entries, key=lambda entry: entry["role"] == "background")

    def threads(self) -> list[journal.Fields]:
        return fitted([*self.cleanup(tracks.active), *self.work(), *self._others()])

    def holders(self) -> list[journal.Fields]:
        """What the process waits for, when that is neither clean-up nor work."""
        if work.running or any(track.innermost_step() or track.owner for track in tracks.active):
            return []
        waits_in = [(places.package(frame.f_code), frame.f_code.co_name) for frame in self._main]
        if ("multiprocessing", "_finalize_join") in waits_in:
            feeders = [frames for frames in self._waits.threads.values() if any(map(_is_feeder, frames))]
            feeding = [stacks.place(stacks.spots(list(filter(_is_feeder, frames)))[0]) for frames in feeders]
            return _counted([{"kind": "thread", "label": "QueueFeederThread", **place} for place in feeding])
        if ("multiprocessing", "_exit_function") in waits_in:
            processes = list(sys.modules["multiprocessing.process"]._children)
            return _counted([{"kind": "child", **children.noted.get(one.pid, {})} for one in processes])
        if ("threading", "_shutdown") in waits_in:
            return _counted([holder for holder in map(self._thread_holder, self._objects) if holder])
        followed = self._waits.follow(self._main)
        spot = stacks.innermost_app(stacks.spots(followed))
        if spot is None or any(package == "multiprocessing" for package, _ in waits_in[-3:]):
            return []
        kind = "task" if places.is_coroutine(spot[0]) else "thread"
        is_on_main = kind == "thread" and spot in stacks.spots(self._main)
        form = "main" if _goes_on(spot) else None
        label = "MainThread" if is_on_main and not form else None
        return _counted([{"kind": kind, "form": form, "label": label, **stacks.place(spot)}])

    def _thread_holder(self, ident: int) -> journal.Fields | None:
        thread = self._objects[ident]
        frames = self._waits.threads.get(ident)
        if thread.daemon or ident == role.main_thread or not frames or _is_idle(frames):
            return None
        stack = stacks.spots(self._waits.follow(frames))
        spot = stacks.innermost_app(stack)
        # A timer waits in the standard library, and only its function tells it from another.
        timed = places.code_of(thread.function) if type(thread).__name__ == "Timer" and not spot else None
        if timed:
            return {"kind": "timer", "millis": int(thread.interval * 1000), **stacks.place((timed, 0))}
        spot = spot or next((spot for spot in stack if places.package(spot[0]) != "threading"), stack[-1])
        return {"kind": "thread", "label": masking.mask("name", thread.name), **stacks.place(spot)}


def _goes_on(spot: stacks.Spot) -> bool:
    """Whether this is the main thread or task, still at what it was doing when the signal came."""
    mains = [track for track in tracks.active if track.is_main]
    if not role.has_heard or steps.any_started() or any(track.is_cleaning for track in mains):
        return False
    return any(code is spot[0] for track in mains for code, _ in track.stack())


def _is_feeder(frame: FrameType) -> bool:
    """Whether it writes to a multiprocessing.Queue, which holds the exit until someone has read it all."""
    return frame.f_code.co_name == "_feed" and places.package(frame.f_code) == "multiprocessing"


def _is_idle(frames: list[FrameType]) -> bool:
    """Whether it is an executor's thread that waits for a job. Those end when the interpreter asks."""
    return frames[-1].f_code.co_name == "_worker" and places.package(frames[-1].f_code) == "concurrent"


def _counted(holders: list[journal.Fields]) -> list[journal.Fields]:
    by_place: dict[object, journal.Fields] = {}
    counts: dict[object, int] = {}
    for holder in holders:
        by_place.setdefault(holder.get("at"), holder)
        counts[holder.get("at")] = counts.get(holder.get("at"), 0) + 1
    return [{**holder, "count": counts[at]} for at, holder in by_place.items()][:_MAX_HOLDERS]


def fitted(entries: list[journal.Fields]) -> list[journal.Fields]:
    """Folds the entries that have one stack, and keeps as many as fit a line."""
    folded: dict[str, journal.Fields] = {}
    counts: dict[str, int] = {}
    for entry in entries:
        key = journal.encode({**entry, "name": None, "work": None})
        folded.setdefault(key, entry)
        counts[key] = counts.get(key, 0) + 1
    kept = []
    room = _MAX_BYTES
    for key, entry in folded.items():
        room -= len(key.encode(errors="replace")) + 256
        if room > 0:
            kept.append({**entry, "count": counts[key] if counts[key] > 1 else None})
    return kept

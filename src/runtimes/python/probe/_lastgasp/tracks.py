"""Times the app's clean-up by looking at its frames from another thread.

Tracing would be exact, but it slows the app down and displaces its debugger.
"""

from __future__ import annotations

from time import monotonic

from . import chains, levels, role, stacks
from .steps import Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any, Callable

    from . import journal
    from .levels import Level
    from .stacks import Spot

# A statement that takes less is no step, unless it fails.
_SHORTEST_SECONDS = 0.01
# A loop would fill the report, so after this many steps a statement has to take longer.
_MAX_BRIEF_STEPS = 200
_BRIEF_SECONDS = 0.25


class _Open:
    def __init__(self, level: Level, since: float) -> None:
        self.level = level
        self.since = since
        self.step: Step | None = None


class Track:
    """A thread or task that runs clean-up, or may come to."""

    def __init__(self, read: Callable[[], list[FrameType]], ident: int | None, task: Any = None) -> None:
        self.read = read
        # It runs on this thread, or in the task that this weak reference gives.
        self.ident = ident
        self.task = task
        # The id of the task that was running when this hook was called.
        self.interrupts = 0
        # The step that covers all of it, and that step's function.
        self.step: Step | None = None
        self.named: CodeType | None = None
        self.parent: Track | None = None
        self.owner: int | None = None
        # Where it was at the signal, if it was there.
        self.at_signal: list[Spot] | None = None
        self.is_main = False
        self.is_cleaning = False
        # Where it was when the end of its loop cancelled it.
        self.cut_at: list[Spot] | None = None
        self.is_over: Callable[[], bool] = lambda: False
        # Ends it if it has failed, which is otherwise seen a moment later.
        self.settle: Callable[[], object] = lambda: None
        self._open: list[_Open] = []
        self._started = 0
        self._is_unseen = True
        active.append(self)

    def stack(self) -> list[Spot]:
        return stacks.spots(chains.until_other_business(self.read(), is_thread=self.task is None))

    def _levels(self, stack: list[Spot]) -> list[Level]:
        if self.at_signal is None:
            self.is_cleaning = True
            return levels.within(stack, self.named)
        found = levels.since_signal(stack, self.at_signal, self.is_main)
        if found is None and self.is_main and self.task is None and self._has_unwound(stack):
            found = levels.in_library_callback(stack)
        self.is_cleaning = found is not None
        return found or []

    def _has_unwound(self, stack: list[Spot]) -> bool:
        return bool(stack and self.at_signal) and stack[0][0] is not (self.at_signal or stack)[0][0]

    def look(self, insist: bool = False) -> None:
        """With `insist`, what is running becomes a step however short it has been."""
        if self.cut_at is None:
            # Reading the source for the first time takes a while.
            now = monotonic()
            self._move(self._levels(self.stack()), now, insist)

    def _move(self, found: list[Level], now: float, insist: bool) -> None:
        kept = 0
        while kept < min(len(found), len(self._open)) and self._open[kept].level == found[kept]:
            kept += 1
        self._close(kept)
        # A hook's first statement starts with the hook, however late the first look is.
        since = self.step.since if self.step and self._is_unseen else now
        self._is_unseen = False
        self._open += [_Open(level, since) for level in found[kept:]]
        parent = self.step
        shortest = _SHORTEST_SECONDS if self._started < _MAX_BRIEF_STEPS else _BRIEF_SECONDS
        for one in self._open:
            if one.step is None and (insist or now - one.since >= shortest):
                self._started += 1
                one.step = Step(one.level[0], parent, one.since, at=one.level[1])
            parent = one.step or parent

    def _close(self, kept: int, failure: journal.Fields | None = None) -> None:
        for one in reversed(self._open[kept:]):
            if one.step:
                one.step.end(failure)
        del self._open[kept:]

    def innermost_step(self) -> Step | None:
        return next((one.step for one in reversed(self._open) if one.step), self.step)

    def end(self, error: BaseException | None = None) -> None:
        if self not in active or self.cut_at is not None:
            return
        active.remove(self)
        failure = None
        if error is not None and stacks.is_failure(error):
            failure = stacks.failure(error)
            found = self._levels(stacks.raised_at(stacks.first_cause(error)))
            self._move(found, monotonic(), insist=True)
        self._close(0, failure)
        if self.step:
            self.step.end(failure)


active: list[Track] = []
# The handler that raised to end the program, and where.
ended_by: tuple[int, list[Spot]] | None = None


def look() -> None:
    for track in list(active):
        if track.is_over():
            track.end()
        else:
            track.look()


def current() -> Track | None:
    """The innermost track that the caller runs in."""
    task = chains.current_task()
    for track in reversed(active):
        if track.task is not None and task is not None and track.task() is task:
            return track
        # A thread's track does not cover the tasks of a loop that it runs.
        if track.task is None and track.ident == role.thread_id() and (task is None or id(task) == track.interrupts):
            return track
    return None

"""Records a signal handler's run."""

from __future__ import annotations

import sys

from . import hooks, journal, owners, places, role, skipped, source, stacks, tracks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from .patch import Finish

# A handler that chains to another does so early, and the profiler that sees it is slow.
_MAX_PROFILED_EVENTS = 5000


def enter(number: int, owner: owners.Owner) -> Finish:
    journal.write("handler", {"owner": owner.id})
    track = hooks.track_call()
    track.owner = owner.id
    if owner.code:
        skipped.has_run_code(owner.code, owner.namespace)
    chain = _ChainWatch(owners.displaced.get(number, []))

    def finish(error: BaseException | None) -> None:
        chain.stop()
        if isinstance(error, SystemExit):
            role.note_exit_status(error.code)
            tracks.ended_by = (owner.id, stacks.raised_at(error))
        track.end()
        failure = stacks.failure(error) if error is not None and _is_accident(error) else {}
        journal.write("handler", {"owner": owner.id, "done": True, **failure}, vital=bool(failure))

    chain.start()
    return finish


def _is_accident(error: BaseException) -> bool:
    """Raising is a usual way for a handler to interrupt the main loop."""
    raised = stacks.raised_at(error)
    if not stacks.is_failure(error) or not raised:
        return False
    code, line = raised[-1]
    is_outermost = not any(places.is_app(outer) for outer, _ in raised[:-1])
    if not (places.is_app(code) or is_outermost):
        return True
    statement = source.statement_at(code, line)
    return statement is not None and not statement.is_raise


class _ChainWatch:
    """Sees whether a handler calls those that it displaced. The app holds them bare, so only a profiler can."""

    def __init__(self, displaced: list[owners.Owner]) -> None:
        self._unseen = {owner.code: owner for owner in displaced if owner.code}
        self._events = 0
        self._is_on = False

    def start(self) -> None:
        if self._unseen and sys.getprofile() is None:
            self._is_on = True
            sys.setprofile(self._see)
        else:
            self._assume_called()

    def _see(self, frame: FrameType, event: str, _: object) -> None:
        self._events += 1
        if event == "call" and frame.f_code in self._unseen:
            _say_called(self._unseen.pop(frame.f_code))
        if self._events > _MAX_PROFILED_EVENTS:
            self._assume_called()
        if not self._unseen:
            self.stop()

    def _assume_called(self) -> None:
        while self._unseen:
            _say_called(self._unseen.popitem()[1])

    def stop(self) -> None:
        if self._is_on:
            self._is_on = False
            sys.setprofile(None)


def _say_called(owner: owners.Owner) -> None:
    journal.write("handler", {"owner": owner.id})
    journal.write("handler", {"owner": owner.id, "done": True})

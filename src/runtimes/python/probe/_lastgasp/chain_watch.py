"""Sees whether a handler calls those that it displaced. The app holds them bare, so only a profiler can."""

from __future__ import annotations

import sys

from . import leaving, owners

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType

# The profiler is slow. Once it has had to stop, a handler that may still be called is taken to have been.
_MAX_PROFILED_EVENTS = 20_000

_THREAD_STARTERS = ("start_new_thread", "start_joinable_thread")


class ChainWatch:
    def __init__(self, displaced: list[owners.Owner]) -> None:
        self._unseen = {owner.code: owner for owner in displaced if owner.code}
        self._events = 0
        self._is_on = False
        self._has_returned = False

    def start(self) -> None:
        if self._unseen and sys.getprofile() is None:
            self._is_on = True
            sys.setprofile(self._see)
        else:
            self._give_up()

    def pause(self) -> None:
        if self._is_on:
            self._is_on = False
            sys.setprofile(None)

    def go_on_if_kept(self) -> None:
        """The handler has returned. Whoever kept the earlier one may call it later, from the main loop or a timer."""
        self._has_returned = True
        self._unseen = {code: owner for code, owner in self._unseen.items() if _is_kept(owner)}
        threading = sys.modules.get("threading")
        # The profiler sees only this thread.
        if threading and threading.active_count() > 1:
            self._give_up()
        self.start()

    def _see(self, frame: FrameType, event: str, called: object) -> None:
        self._events += 1
        if event == "call" and frame.f_code in self._unseen:
            owners.say_called(self._unseen.pop(frame.f_code))
        starts_thread = event == "c_call" and getattr(called, "__name__", "") in _THREAD_STARTERS
        if self._events > _MAX_PROFILED_EVENTS or (starts_thread and self._has_returned):
            self._give_up()
        if not self._unseen or leaving.has_left:
            self.pause()

    def _give_up(self) -> None:
        while self._unseen:
            owner = self._unseen.popitem()[1]
            if self._has_returned:
                owners.maybe_called.append(owner)
            else:
                owners.say_called(owner)


def _is_kept(owner: owners.Owner) -> bool:
    return not all(_drops_result(code, offset) for code, offset in owner.handed_to)


def _drops_result(code: CodeType, call: int) -> bool:
    import opcode

    later = (opcode.opname[number] for number in code.co_code[call + 2 :: 2])
    # Python 3.11 may make the call from the instruction before it.
    return next((name for name in later if name not in ("CACHE", "CALL")), None) == "POP_TOP"

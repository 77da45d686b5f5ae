"""Records how the process ends, who ended it, and what that cuts."""

from __future__ import annotations

import _signal
import os
import sys

from . import chains, journal, owners, places, role, skipped, source, stacks, tracks, work
from .patch import observe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from .stacks import Spot

# The signals that end a process which has no handler for them, and that a shutdown sends.
_FATAL = {getattr(_signal, name): name for name in ("SIGTERM", "SIGINT", "SIGQUIT", "SIGHUP", "SIGABRT", "SIGKILL")}

has_left = False
# The signals that this process has sent itself and has yet to hear.
raised: list[int] = []

# The owner and stack of the last `sys.exit` on the main thread.
_exit_call: tuple[int | None, list[Spot]] | None = None
# The main thread's outermost frame, which shows afterwards whether the program returned or raised.
_program: list[FrameType] = []


def note_exit(frames: list[FrameType]) -> None:
    global _exit_call
    track = tracks.current()
    _exit_call = (track.owner if track else None, stacks.spots(frames[::-1]))


def _has_returned() -> bool:
    if not _program:
        return not (tracks.ended_by or _exit_call)
    import opcode

    frame = _program[0]
    return opcode.opname[frame.f_code.co_code[frame.f_lasti]].startswith("RETURN")


def interpreter_ends() -> None:
    error = getattr(sys, "last_value", None)
    ended_by = tracks.ended_by or _exit_call
    main = next((track for track in tracks.active if track.is_main and track.task is None), None)
    if main:
        main.end(error)
    if isinstance(error, KeyboardInterrupt):
        _say("raise", 128 + _signal.SIGINT, stacks.raised_at(error), None, signal="SIGINT")
    elif error is not None:
        _say("crash", 1, stacks.raised_at(error), None, error=error)
    elif _has_returned():
        _say("idle", 0, [], None)
    elif ended_by:
        _say("exit", role.exit_status, ended_by[1], ended_by[0])
    else:
        # It raised SystemExit itself, and Python shows nobody that status.
        _say("exit", None, [], None)


def _ends_at_once(how: str, code: int, signal: str | None = None) -> None:
    """The process ends in this call, with no `finally` and no `atexit`."""
    stack = stacks.spots(places.callers()[::-1])
    track = tracks.current()
    owner = track.owner if track else None
    for frame in track.read() if track and track.at_signal is None else []:
        skipped.has_run_code(frame.f_code, frame.f_globals)
    # The clean-up that ends the process has not been cut by it.
    while track:
        track.end()
        track = track.parent
    if not role.is_forked:
        skipped.note_finals(stacks.spots(chains.of_thread(role.main_thread)))
    _say(how, code, stack, owner, signal=signal)


def _cut() -> list[journal.Fields]:
    for track in list(tracks.active):
        track.settle()
        spot = stacks.innermost_app(track.stack())
        if track.is_over() or (spot and source.has_nothing_left(*spot)):
            track.end()
        elif track in tracks.active:
            track.look(insist=True)
    unfinished = [track for track in tracks.active if track.innermost_step()]
    if not unfinished and not work.running:
        return []
    from .snapshots import Snapshot, fitted

    snapshot = Snapshot()
    return fitted([*snapshot.cleanup(unfinished), *snapshot.work()])


def _say(
    how: str,
    code: int | None,
    stack: list[Spot],
    owner: int | None,
    signal: str | None = None,
    error: BaseException | None = None,
) -> None:
    global has_left
    if has_left:
        return
    has_left = True
    work.is_ending = True
    work.refresh()
    work.say_tally(is_prompt=True)
    skipped.withdraw_fallbacks()
    for displaced in owners.maybe_called:
        owners.say_called(displaced)
    for track in tracks.active:
        if track.task and track.at_signal is not None:
            skipped.note_cancelled(track.task())
    stack = [spot for spot in stack if not places.is_own(spot[0])]
    package = places.package(stack[-1][0]) if stack and error is None else None
    spot = stack[-1] if package else stacks.innermost_app(stack)
    fields = {"how": how, "code": code, "owner": owner, "package": package, **stacks.place(spot)}
    details = stacks.failure(error) or {"stack": stacks.frames(stack)}
    journal.write("leaving", {**fields, **details, "cut": _cut() or None}, vital=True)
    if role.is_root():
        journal.write("exit", {"code": code, "signal": signal})


def _raising(number: Any) -> None:
    handler = _signal.SIG_DFL if number == _signal.SIGKILL else _signal.getsignal(number)
    if callable(handler):
        raised.append(int(number))
    # The kernel drops a signal that the first process of a container sends itself.
    elif handler == _signal.SIG_DFL and number in _FATAL and os.getpid() != 1:
        _ends_at_once("raise", 128 + int(number), _FATAL[number])


def _killing(pid: int, number: Any) -> None:
    if pid in (os.getpid(), 0, -os.getpgrp()):
        if number:
            _raising(number)
    elif number in _FATAL or number in owners.NAMES:
        journal.write("kill", {"signal": _FATAL.get(number) or owners.NAMES[number], "target": abs(pid)})


def watch() -> None:
    frames = chains.of_thread(role.main_thread)
    if frames and not role.is_forked and frames[0].f_code.co_name in ("<module>", "_run_module_as_main"):
        _program.append(frames[0])
    observe(os, "_exit", lambda status: _ends_at_once("exit", int(status) & 0xFF))
    observe(os, "kill", _killing)
    observe(os, "killpg", lambda group, number: _killing(-group, number))
    if "signal" in sys.modules:
        observe(sys.modules["signal"], "raise_signal", _raising)

"""The probe's one thread, which looks at the app during a shutdown.

It starts at the signal. It waits from earlier on only where the signal may never reach Python code: in a server's
forked worker, and in a rehearsal.
"""

from __future__ import annotations

import os
import sys

# Bound now, before gevent can replace them.
from _signal import SIG_BLOCK, SIG_SETMASK, pthread_sigmask, valid_signals
from _thread import allocate_lock, get_native_id, start_new_thread
from time import monotonic, sleep

from . import journal, owners, patch, places, role

_WAIT_SECONDS = 0.1 if role.is_rehearsal else 0.5
_LEAVE_SECONDS = 2.0


class _Thread:
    def __init__(self) -> None:
        self.native_id = 0
        self.is_wanted = True
        self.alarm = allocate_lock()
        self.alarm.acquire()

    def wake(self) -> None:
        try:
            self.alarm.release()
        except RuntimeError:
            # It has been woken already.
            pass

    def run(self) -> None:
        self.native_id = get_native_id()
        pause: float | None = 0.0 if role.is_stopping else _WAIT_SECONDS
        while self.is_wanted:
            self.alarm.acquire(True, _WAIT_SECONDS if pause is None else pause)
            if self.is_wanted:
                pause = patch.safely(_look)


_thread: _Thread | None = None
_has_seen_begin = False
_parent_handles_signal = False
_has_forked = False


def _look() -> float | None:
    """Returns the time until the next look."""
    global _has_seen_begin
    if role.is_rehearsal and not role.is_forked:
        from . import starving

        starving.postpone()
    # An idle worker is spared the loading of the rest.
    if role.is_stopping or (_has_seen_begin and (role.is_rehearsal or _runs_app_code())):
        from . import shutdown

        return shutdown.look()
    # The signal is given one more wait in which to arrive by itself.
    _has_seen_begin = journal.has_begun()
    if role.is_rehearsal and not role.is_helper():
        from . import skipped

        skipped.note_standing()
    return None


def _runs_app_code() -> bool:
    from . import chains

    frames = chains.of_thread(role.main_thread)
    return places.first_app(frames) is not None or any(map(chains.is_work, frames))


def start() -> None:
    global _thread
    if _thread:
        _thread.wake()
        return
    thread = _Thread()
    # The thread inherits this mask, so it never takes a signal that the app waits for.
    mask = pthread_sigmask(SIG_BLOCK, valid_signals())
    try:
        start_new_thread(thread.run, ())
        _thread = thread
    except RuntimeError:
        # The process is at its limit of threads, or already ending. Hooks are still timed.
        pass
    finally:
        pthread_sigmask(SIG_SETMASK, mask)


def stop() -> None:
    """Waits until the thread has gone. It must not be called inside `safely`, whose lock the thread may need."""
    global _thread
    thread = _thread
    _thread = None
    if thread:
        thread.is_wanted = False
        thread.wake()
        give_up = monotonic() + _LEAVE_SECONDS
        while monotonic() < give_up and (not thread.native_id or os.path.exists(f"/proc/self/task/{thread.native_id}")):
            sleep(0.0002)
        if f"{__package__}.starving" in sys.modules:
            sys.modules[f"{__package__}.starving"].stop()


def post_in_worker() -> None:
    """gunicorn's workers put the signal off during a blocking call, and Celery's are never sent it."""
    if role.is_forked and _parent_handles_signal and not _has_forked and not _thread:
        start()
        signal = getattr(sys.modules.get("celery.signals"), "worker_process_shutdown", None)
        if signal:
            patch.observe(signal, "send", lambda **_: join_shutdown() if signal.receivers else None)


def join_shutdown() -> None:
    """For a process that is ending and has heard no signal."""
    if not role.is_stopping and journal.has_begun():
        from . import shutdown

        shutdown.enter()
        start()


def before_fork() -> None:
    """A second thread makes a fork unsafe, and Python warns of it."""
    global _has_forked
    _has_forked = True
    if not role.is_stopping:
        stop()


def after_fork() -> None:
    global _thread, _parent_handles_signal, _has_forked
    _thread = None
    _has_forked = False
    _parent_handles_signal = owners.STOP in owners.standing and role.is_announced

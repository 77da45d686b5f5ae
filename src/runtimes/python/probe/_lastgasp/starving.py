"""For a rehearsal: has Python dump its stacks when a long call into C keeps the probe's thread from running.

The supervisor reads the dump through its descriptor. See src/runtimes/python/dump.rs.
"""

from __future__ import annotations

import faulthandler
import os
from time import monotonic

from .patch import observe

_STARVED_SECONDS = 1.0
_RESET_SECONDS = 0.2

_dump_later = faulthandler.dump_traceback_later
_last_reset = 0.0
# Python has one such timer, and the app may want it.
_is_ours = True

# Not every build of Python has memfd_create.
try:
    _path = f"/dev/shm/lastgasp-stacks-{os.urandom(8).hex()}"
    _descriptor = os.open(_path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
    os.unlink(_path)
    _inode = os.fstat(_descriptor).st_ino
except OSError:
    _is_ours = False


def postpone() -> None:
    global _last_reset
    if not _is_ours or monotonic() - _last_reset < _RESET_SECONDS:
        return
    _last_reset = monotonic()
    faulthandler.cancel_dump_traceback_later()
    # The app may have closed the descriptor, and opened a file of its own.
    if os.path.exists(f"/proc/self/fd/{_descriptor}") and os.fstat(_descriptor).st_ino == _inode:
        os.ftruncate(_descriptor, 0)
        os.lseek(_descriptor, 0, os.SEEK_SET)
        _dump_later(_STARVED_SECONDS, file=_descriptor)


def stop(*_: object, **__: object) -> None:
    global _is_ours
    if _is_ours:
        _is_ours = False
        faulthandler.cancel_dump_traceback_later()


observe(faulthandler, "dump_traceback_later", stop)

"""This process's place in the service, which decides when it speaks.

The process that the supervisor started speaks from the start. One behind a shell or an init speaks once it has a
handler or clean-up. One that the app started stays silent until the shutdown reaches it, so that an app which starts
a child for each request does not fill the journal.
"""

from __future__ import annotations

import os
import sys
from _thread import get_ident

from . import command, journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

is_rehearsal = bool(os.environ.get("LASTGASP_REHEARSAL"))
# Bound now, before gevent makes it the id of a greenlet.
thread_id = get_ident
main_thread = thread_id()
is_announced = False
is_forked = False
is_stopping = False
has_heard = False
# What `sys.exit` was last called with.
exit_status = 0
# The frames that a fork took over from its parent, by id and code. They are not this process's doing.
inherited: set[tuple[int, object]] = set()
# Each writes the facts that the journal still lacks.
sayers: list[Callable[[], None]] = []

_owner = 0
_ancestors: list[dict[str, object]] | None = None


def join() -> None:
    global _owner
    _owner = int(os.environ.get("LASTGASP_JOURNAL_OWNER") or 0)
    if _owner:
        journal.use(os.environ["LASTGASP_JOURNAL"], int(os.environ.get("LASTGASP_JOURNAL_START") or 0))
        if _owner in (os.getppid(), os.getpid()) and not is_helper():
            announce()


def claim() -> None:
    """With no supervisor, the first process to handle the stop signal owns the journal. A health check never does."""
    global _owner
    if not _owner:
        from . import standalone

        standalone.launch()
        _owner = os.getpid()


def is_root() -> bool:
    """Whether this process writes `launch` and `exit`."""
    return _owner == os.getpid()


def is_helper() -> bool:
    """Whether the app started this process."""
    if is_root():
        return False
    if is_forked or os.environ.get("LASTGASP_PROBE_HELPER"):
        return True
    return any(str(ancestor["program"]).startswith(("python", "node", "java")) for ancestor in _own_ancestors())


def _own_ancestors() -> list[dict[str, object]]:
    global _ancestors
    if _ancestors is None:
        _ancestors = command.ancestors(_owner)
    return _ancestors


def announce() -> None:
    """Ends this process's silence, if the journal has room."""
    global is_announced
    if not is_announced and _owner:
        fields: journal.Fields = {
            "runtime": "python",
            "version": sys.version.split()[0],
            "script": command.own_script(),
            "ancestors": _own_ancestors(),
            "forked": is_forked,
        }
        is_announced = journal.write("probe", fields)
    if is_announced:
        for say in sayers:
            say()


def has_news(is_notable: bool) -> None:
    """Brings the journal up to date if this process speaks, or if the news is worth speaking for."""
    if is_announced or (is_notable and _owner and not is_helper()):
        announce()


def note_exit_status(status: object) -> None:
    global exit_status
    exit_status = status & 0xFF if isinstance(status, int) else int(status is not None)


def after_fork() -> None:
    global is_announced, is_forked, _ancestors, main_thread
    main_thread = thread_id()
    is_announced = False
    is_forked = True
    _ancestors = None

"""Installs what has to be in place before the signal."""

from __future__ import annotations

import os
import sys

from . import children, cleanups, exits, lookout, owners, patch, places, role, signals

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable


def step(name: str, timeout: float | None, instance: object) -> Any:
    """What examples/python/step.py calls. Returns a function that ends the step, or None outside a shutdown."""
    if role.is_announced:
        patch.safely(lookout.join_shutdown)
    finish = patch.safely(_start_step, name, timeout, instance) if role.is_stopping else None
    return finish and (lambda error: patch.safely(finish, error))


def _start_step(name: str, timeout: float | None, instance: object) -> patch.Finish:
    from . import declared

    return declared.start(name, timeout, instance)


def _after_fork() -> None:
    patch.after_fork()
    # Such a child has a copy of its parent's open steps, and no part in them.
    if role.is_stopping:
        patch.switch_off()
    patch.safely(_become_child)


def _become_child() -> None:
    lookout.after_fork()
    role.after_fork()
    owners.after_fork()
    children.after_fork()
    cleanups.pending.clear()
    role.inherited = {(id(frame), frame.f_code) for frame in places.callers()[1:]}


def install() -> None:
    role.join()
    signals.watch()
    exits.watch()
    children.watch_exec()
    os.register_at_fork(before=lookout.before_fork, after_in_child=_after_fork)
    after_import: dict[str, Callable[[Any], None]] = {
        "asyncio.unix_events": lambda module: signals.watch_loops(module._UnixSelectorEventLoop),
        "uvloop": lambda module: signals.watch_loops(module.Loop),
        "subprocess": children.watch_subprocess,
        "multiprocessing.process": children.watch_multiprocessing,
        "multiprocessing.util": children.watch_child_start,
        "multiprocessing.resource_tracker": children.watch_resource_tracker,
        "multiprocessing.forkserver": children.watch_fork_server,
    }
    sys.meta_path.insert(0, patch.ImportWatcher(after_import))
    if role.is_rehearsal and os.environ.get("LASTGASP_JOURNAL_OWNER") and not role.is_helper():
        lookout.start()

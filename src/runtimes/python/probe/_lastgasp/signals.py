"""Stands between the stop signals and their handlers. It adds no handler of its own."""

from __future__ import annotations

import _signal
import sys

from . import journal, lookout, owners, patch, places, role
from .patch import StandIn, hide_own_frame, safely, unwrapped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .patch import Finish

_set_handler = _signal.signal
_get_handler = _signal.getsignal


def _hear(number: int) -> bool:
    """Whether a signal is part of the service's shutdown. The app may also send one to a child at any time."""
    if not journal.has_begun():
        is_stop = number in (owners.STOP, _signal.SIGTERM, _signal.SIGINT)
        if not (is_stop and role.is_announced and not role.is_helper()):
            return False
        journal.write("begin", {"v": 1, "signal": owners.NAMES[number]})
    from . import shutdown

    shutdown.hear(number)
    lookout.start()
    return True


def _handling(number: int, owner: owners.Owner) -> Finish | None:
    if not role.is_stopping:
        return None
    from . import handlers

    return handlers.enter(number, owner)


def _is_loops(handler: Any) -> bool:
    """Whether a handler is the placeholder of asyncio or uvloop, which run the real one from their loop."""
    return places.name_of(handler) in ("_sighandler_noop", "Loop.__sighandler")


def _stand_in(number: int, handler: Any, owner: owners.Owner | None) -> StandIn:
    def arriving(*_: object) -> Finish | None:
        return _handling(number, owner) if _hear(number) and owner else None

    return StandIn(handler, arriving)


def signal(number: Any, handler: Any, /) -> Any:
    if callable(handler):
        patch.handler_codes.add(safely(places.code_of, handler))
    is_watched = isinstance(number, int) and number in owners.NAMES
    # Python's own handler of SIGINT is left in place, unless that signal is the one that stops the app.
    is_default = handler is _signal.default_int_handler and number == _signal.SIGINT != owners.STOP
    is_handler = is_watched and callable(handler) and not is_default
    is_placeholder = is_handler and safely(_is_loops, handler)
    owner = safely(owners.owner_of, handler) if is_handler and not is_placeholder else None
    stand_in = safely(_stand_in, int(number), handler, owner) if is_handler else None
    try:
        previous = _set_handler(number, handler if stand_in is None else stand_in)
    except BaseException as error:
        hide_own_frame(error)
        raise
    if is_watched and not is_placeholder:
        safely(owners.note_handed_out, int(number))
        safely(_claimed, int(number), owner)
    return unwrapped(previous)


def getsignal(number: Any, /) -> Any:
    handler = _get_handler(number)
    if isinstance(handler, StandIn):
        safely(owners.note_handed_out, int(number))
    return unwrapped(handler)


def _claimed(number: int, owner: owners.Owner | None) -> None:
    owners.set_owner(number, owner)
    if number == owners.STOP:
        lookout.post_in_worker()


def watch_loops(loop_class: Any) -> None:
    """Has an event loop's `add_signal_handler` show its callback."""
    add = loop_class.add_signal_handler

    def add_signal_handler(self: Any, sig: Any, callback: Any, *args: Any) -> Any:
        owner = safely(_loop_owner, sig, callback)
        if owner is not None:
            callback = StandIn(callback, lambda *_: _handling(int(sig), owner))
        try:
            result = add(self, sig, callback, *args)
        except BaseException as error:
            hide_own_frame(error)
            raise
        if owner is not None:
            safely(_claimed, int(sig), owner)
        return result

    loop_class.add_signal_handler = add_signal_handler


def _loop_owner(number: Any, callback: Any) -> owners.Owner | None:
    if number not in owners.NAMES or not callable(callback):
        return None
    owner = owners.owner_of(callback)
    # The loop refuses a coroutine function, and must see it to do so.
    return None if owner.code and places.is_coroutine(owner.code) else owner


def watch() -> None:
    signal.__doc__ = _set_handler.__doc__
    getsignal.__doc__ = _get_handler.__doc__
    sys.modules["_signal"].__dict__.update(signal=signal, getsignal=getsignal)
    # A .pth file may have set one already, and SIGINT has one from the start.
    for number in owners.NAMES:
        if callable(_get_handler(number)):
            signal(number, _get_handler(number))

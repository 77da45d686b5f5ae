"""Who handles each stop signal, and whom they displaced."""

from __future__ import annotations

import os
from _signal import SIGINT, SIGQUIT, SIGTERM

from . import journal, places, role

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

_STOP_NAME = os.environ.get("LASTGASP_JOURNAL_SIGNAL") or "SIGTERM"
STOP: int = getattr(__import__("_signal"), _STOP_NAME, SIGTERM)
NAMES = {STOP: _STOP_NAME, SIGTERM: "SIGTERM", SIGINT: "SIGINT", SIGQUIT: "SIGQUIT"}

# asyncio.run sets a handler each time. After this many changes, the journal is told at the signal.
_MAX_CHANGES = 64
_MAX_OWNERS = 256


class Owner:
    def __init__(self, handler: Any) -> None:
        self.id = len(_known) + 1
        self.code = places.code_of(handler)
        # The calls that gave this handler as their result: the caller's code, and the offset in it.
        self.handed_to: set[tuple[CodeType, int]] = set()
        self.namespace: dict[str, Any] = getattr(places.inner(handler), "__globals__", {})
        # The standard library sets handlers for its caller.
        frames = [frame for frame in places.callers() if not _is_plumbing(frame.f_code)]
        app = places.first_app(frames)
        is_apps = self.code is not None and places.is_app(self.code)
        self.package = places.package(frames[0].f_code) if frames and not is_apps else None
        self.fields: journal.Fields = {
            "owner": self.id,
            "function": places.name_of(handler),
            "at": places.frame_at(frames[0]) if frames else None,
            "package": self.package,
            "via": places.frame_at(app) if app and app is not frames[0] else None,
        }


def _is_plumbing(code: Any) -> bool:
    return places.package(code) in ("signal", "gevent") or code.co_name == "add_signal_handler"


standing: dict[int, Owner] = {}
# For each signal, those that the standing owner pushed aside, latest last.
displaced: dict[int, list[Owner]] = {}
# Displaced handlers that could no longer be watched. They count as called if the process ends by itself.
maybe_called: list[Owner] = []

_known: dict[object, Owner] = {}
_said: dict[int, Owner] = {}
_inherited: set[Owner] = set()
_changes = 0


def owner_of(handler: Any) -> Owner:
    key = places.code_of(handler) or places.name_of(handler)
    if key not in _known and len(_known) < _MAX_OWNERS:
        _known[key] = Owner(handler)
    return _known.get(key) or Owner(handler)


def set_owner(number: int, owner: Owner | None) -> None:
    global _changes
    previous = standing.pop(number, None)
    earlier = displaced.setdefault(number, [])
    if owner is None:
        earlier.clear()
    elif owner in earlier:
        del earlier[earlier.index(owner) :]
    elif previous and _is_displaced(previous, owner):
        earlier.append(previous)
    if owner:
        standing[number] = owner
        _inherited.discard(owner)
    _changes += 1
    is_stop_handler = owner is not None and number in (STOP, SIGTERM)
    if is_stop_handler:
        role.claim()
    if _changes <= _MAX_CHANGES or role.is_stopping or (is_stop_handler and number not in _said):
        role.has_news(is_stop_handler)


def note_handed_out(number: int) -> None:
    """The caller gets the standing handler as the result of its call."""
    owner = standing.get(number)
    caller = next((frame for frame in places.callers() if not _is_plumbing(frame.f_code)), None)
    if owner and caller and len(owner.handed_to) < _MAX_CHANGES:
        owner.handed_to.add((caller.f_code, caller.f_lasti))


def _is_displaced(previous: Owner, owner: Owner) -> bool:
    """Replacing one's own handler, a parent's, or the stand-in that asyncio.run sets for SIGINT is routine."""
    return previous.package not in (owner.package, "asyncio") and previous not in _inherited and not role.is_stopping


def _say() -> None:
    for number, name in NAMES.items():
        owner = standing.get(number)
        said = _said.get(number)
        if owner is said:
            continue
        replaced = displaced.get(number, [])[-1:] if owner else []
        # A process that speaks late has yet to name the owner that was displaced.
        for gone in dict.fromkeys(filter(None, [said, *replaced])):
            if gone is not said:
                journal.write("listener", {**gone.fields, "signal": name})
            journal.write("listener", {**gone.fields, "signal": name, "removed": True})
        _said.pop(number, None)
        replaces = replaced[0].id if replaced else None
        if owner and journal.write("listener", {**owner.fields, "signal": name, "replaces": replaces}):
            _said[number] = owner


def say_called(owner: Owner) -> None:
    journal.write("handler", {"owner": owner.id})
    journal.write("handler", {"owner": owner.id, "done": True})


def forget_said() -> None:
    _said.clear()


def after_fork() -> None:
    """A child that sets its own handlers displaces nobody."""
    _inherited.update(standing.values())
    displaced.clear()
    forget_said()


role.sayers.append(_say)

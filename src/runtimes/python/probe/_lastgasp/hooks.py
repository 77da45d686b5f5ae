"""Times a function that a library or the interpreter calls to clean up."""

from __future__ import annotations

import sys
from _weakref import ref

from . import chains, places, role, skipped, tracks
from .patch import StandIn, hide_own_frame, safely
from .steps import Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from .patch import Finish


def track_call() -> tracks.Track:
    """A track for the call that the nearest stand-in is about to make."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code is not StandIn.__call__.__code__:
        frame = frame.f_back
    marker = id(frame)
    ident = role.thread_id()
    del frame

    def read() -> list[FrameType]:
        frames = chains.of_thread(ident)
        return next((frames[position + 1 :] for position, one in enumerate(frames) if id(one) == marker), [])

    track = tracks.Track(read, ident)
    task = chains.current_task()
    track.interrupts = id(task) if task else 0
    return track


def track_task(task: Any) -> tracks.Track:
    weak = ref(task)
    return tracks.Track(lambda: chains.of_task(weak()), None, weak)


def name(track: tracks.Track, callback: Any, component: str | None = None, at: str | None = None) -> None:
    """Starts the step that covers all of a track."""
    # Whatever came before it ends first.
    for other in [other for other in tracks.active if other.is_main]:
        other.look()
    code = places.code_of(callback)
    track.named = code
    skipped.has_run(callback)
    at = at or (places.at(code) if code and places.is_app(code) else None)
    track.step = Step(component or places.name_of(callback), None, at=at)


def enter(callback: Any, at: str | None = None) -> Finish:
    track = track_call()
    name(track, callback, at=at)
    return track.end


def timed(callback: Any) -> StandIn:
    return StandIn(callback, lambda *_, **__: enter(callback))


def timed_async(callback: Any, component: str | None = None) -> Any:
    def start() -> tracks.Track:
        weak = ref(chains.current_task())

        def read() -> list[FrameType]:
            frames = chains.of_task(weak())
            return next((frames[position + 1 :] for position, one in enumerate(frames) if one.f_code is code), [])

        track = tracks.Track(read, None, weak)
        name(track, callback, component)
        return track

    async def call(*args: Any, **kwargs: Any) -> Any:
        track = safely(start)
        try:
            result = await callback(*args, **kwargs)
        except BaseException as error:
            hide_own_frame(error)
            if track:
                safely(track.end, error)
            raise
        if track:
            safely(track.end)
        return result

    code = call.__code__
    return call

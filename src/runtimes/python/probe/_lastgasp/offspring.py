"""Follows clean-up into the tasks and threads that it starts, and picks up those that were there at the signal."""

from __future__ import annotations

import sys
from _weakref import ref

from . import chains, hooks, journal, places, role, skipped, source, stacks, tracks
from .patch import hide_own_frame, observe, safely
from .steps import Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Callable

    from .patch import Finish

# Each is read at every look.
_MAX_BACKGROUND = 32
_MAX_TRACKS = 128
_BACKGROUND = "clean-up in some background tasks and threads"
_STARTED_BY_CLEANUP = "some tasks and threads that clean-up started"

# Each is told of every new task.
task_observers: list[Callable[[Any], None]] = []


def adopt_running() -> None:
    objects = chains.thread_objects()
    for ident, frames in chains.threads().items():
        is_main = ident == role.main_thread
        if is_main or (ident in objects and _is_background(frames) and _has_room(_BACKGROUND, _MAX_BACKGROUND)):
            track = _track_thread(ident, None if is_main else objects[ident])
            track.at_signal = track.stack()
            track.is_main = is_main
    for task in sorted(chains.tasks(), key=chains.is_main_task, reverse=True):
        is_main = chains.is_main_task(task)
        if is_main or (_is_background(chains.of_task(task)) and _has_room(_BACKGROUND, _MAX_BACKGROUND)):
            track = hooks.track_task(task)
            track.at_signal = track.stack()
            track.is_main = is_main
            track.is_over = _is_done(ref(task))


def _is_background(frames: list[Any]) -> bool:
    """Whether a thread or task was started to run the app's code. A server's pools and task groups were not."""
    outer = [frame for frame in frames if places.package(frame.f_code) != "threading"][:1]
    return places.first_app(outer) is not None


def _has_room(what: str, limit: int) -> bool:
    if len(tracks.active) < limit:
        return True
    journal.say_over_limit(what, limit)
    return False


def _is_done(task: Callable[[], Any]) -> Callable[[], bool]:
    return lambda: task() is None or task().done()


def _track_thread(ident: int, thread: Any) -> tracks.Track:
    track = tracks.Track(lambda: chains.of_thread(ident), ident)
    if thread is not None:
        track.is_over = lambda: ident not in chains.thread_objects()
    return track


def _parent(code: CodeType | None) -> tracks.Track | None:
    """The clean-up that is starting this function of the app's, if any is."""
    is_known_full = len(tracks.active) >= _MAX_TRACKS and _STARTED_BY_CLEANUP in journal.over_limit
    if code is None or not places.is_app(code) or is_known_full:
        return None
    parent = tracks.current()
    if parent is None or any(map(chains.is_work, parent.read())):
        return None
    parent.look()
    is_cleanup = parent.is_cleaning and not source.is_no_cleanup(code)
    return parent if is_cleanup and _has_room(_STARTED_BY_CLEANUP, _MAX_TRACKS) else None


def _begin(track: tracks.Track, parent: tracks.Track, code: CodeType) -> None:
    track.parent = parent
    track.owner = parent.owner
    track.named = code
    spot = stacks.innermost_app(parent.stack())
    statement = source.statement_at(*spot) if spot else None
    # A statement that waits for what it starts is the step around it.
    parent.look(insist=statement is not None and statement.callee not in ("create_task", "ensure_future", "start"))
    track.step = Step(places.function(code), parent.innermost_step(), at=places.at(code))


def _task_created(task: Any) -> None:
    for observer in task_observers:
        observer(task)
    code = chains.root_code(task)
    parent = None if task.done() else _parent(code)
    if parent is None:
        return
    skipped.has_run_code(code, task.get_coro().cr_frame.f_globals)
    track = hooks.track_task(task)
    _begin(track, parent, code)
    weak = ref(task)

    def settle() -> None:
        """An error that the app takes from the task is the app's to deal with."""
        finished = weak()
        if finished is not None and finished.done():
            track.end(finished._exception if finished._log_traceback else None)

    def done(finished: Any) -> None:
        if finished._exception is None:
            safely(track.end)
        else:
            # Whoever awaits it runs first. The task is kept until then.
            finished.get_loop().call_soon(lambda: finished and safely(settle))

    task.add_done_callback(done)
    track.is_over = lambda: _is_done(weak)() and getattr(weak(), "_exception", None) is None
    track.settle = settle


def _watch_tasks(loop_class: Any) -> None:
    create = loop_class.create_task

    def create_task(self: Any, coro: Any, **options: Any) -> Any:
        try:
            task = create(self, coro, **options)
        except BaseException as error:
            hide_own_frame(error)
            raise
        safely(_task_created, task)
        return task

    loop_class.create_task = create_task


def _thread_starting(thread: Any) -> Finish | None:
    target = vars(thread).get("_target") or thread.run
    code = places.code_of(target)
    parent = _parent(code)
    if parent is None or code is None:
        return None
    skipped.has_run(target)
    track = tracks.Track(lambda: chains.of_thread(thread.ident), None)
    _begin(track, parent, code)

    def started(error: BaseException | None) -> None:
        track.ident = thread.ident
        starting = sys.modules["threading"]._limbo
        track.is_over = lambda: thread not in starting and thread.ident not in chains.thread_objects()

    _threads[id(thread)] = track
    return started


_threads: dict[int, tracks.Track] = {}


def _thread_ending(thread: Any) -> None:
    track = _threads.pop(id(thread), None)
    if track:
        track.end()


def _thread_failing(arguments: Any) -> None:
    track = _threads.get(id(arguments.thread)) or tracks.current()
    if track:
        track.end(arguments.exc_value)


def _cancelling_all(*_: object) -> None:
    """The loop's main task has returned, so clean-up that is still running is cut."""
    for track in list(tracks.active):
        task = track.task() if track.task else None
        if task is None or task.done() or track.at_signal is not None or track.parent is None:
            continue
        stack = track.stack()
        spot = stacks.innermost_app(stack)
        if spot and not source.has_nothing_left(*spot) and not chains.is_main_task(task):
            track.look(insist=True)
            track.cut_at = stack


def watch() -> None:
    if "threading" in sys.modules:
        observe(sys.modules["threading"].Thread, "start", _thread_starting)
        observe(sys.modules["threading"].Thread, "_delete", _thread_ending)
        observe(sys.modules["threading"], "excepthook", _thread_failing)
    if "asyncio.runners" in sys.modules:
        _watch_tasks(sys.modules["asyncio"].BaseEventLoop)
        observe(sys.modules["asyncio.runners"], "_cancel_all_tasks", _cancelling_all)
    if "uvloop" in sys.modules:
        _watch_tasks(sys.modules["uvloop"].Loop)

"""Records a signal handler's run."""

from __future__ import annotations

from . import hooks, journal, owners, places, role, skipped, source, stacks, tracks
from .chain_watch import ChainWatch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .patch import Finish


def enter(number: int, owner: owners.Owner) -> Finish:
    journal.write("handler", {"owner": owner.id})
    track = hooks.track_call()
    track.owner = owner.id
    if owner.code:
        skipped.has_run_code(owner.code, owner.namespace)
    chain = ChainWatch(owners.displaced.get(number, []))

    def finish(error: BaseException | None) -> None:
        chain.pause()
        if isinstance(error, SystemExit):
            role.note_exit_status(error.code)
            tracks.ended_by = (owner.id, stacks.raised_at(error))
        track.end()
        failure = stacks.failure(error) if error is not None and _is_accident(error) else {}
        journal.write("handler", {"owner": owner.id, "done": True, **failure}, vital=bool(failure))
        chain.go_on_if_kept()

    chain.start()
    return finish


def _is_accident(error: BaseException) -> bool:
    """Raising is a usual way for a handler to interrupt the main loop."""
    raised = stacks.raised_at(error)
    if not stacks.is_failure(error) or not raised:
        return False
    code, line = raised[-1]
    is_outermost = not any(places.is_app(outer) for outer, _ in raised[:-1])
    if not (places.is_app(code) or is_outermost):
        return True
    statement = source.statement_at(code, line)
    return statement is not None and not statement.is_raise

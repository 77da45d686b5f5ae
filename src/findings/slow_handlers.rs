//! Finds a signal handler that was still at work, outside any step, when its process was killed.

use super::prelude::*;
use super::whereabouts::blocks_the_loop;
use crate::journal::Holder;
use crate::runtimes::HandlerModel;

/// The component of a handler that no package added.
const OWN_HANDLER: &str = "signal handler";
/// A probe on an event loop writes `alive` every 750 ms. A shorter silence may be a busy machine's doing.
const BLOCKED_SECONDS: f64 = 2.0;

pub(super) struct SlowHandler<'t> {
    pub pid: Option<u32>,
    seen: Seen<'t>,
}

enum Seen<'t> {
    Waiting(Owner<'t>, &'t [Holder]),
    Blocking(Owner<'t>),
    /// A dump shows a hook or handler in the middle of its work.
    InDump,
    /// A process that closed its listener has reacted. With one thread and no child, only its handler can be running.
    Outside(&'t Fact<'t, Process>),
}

pub(super) fn slow_handlers<'t>(timeline: &'t Timeline<'t>) -> Vec<SlowHandler<'t>> {
    if timeline.steps.iter().any(|step| step.open) {
        return Vec::new();
    }
    let was_killed = |app: &&Watched| app.leaving.is_none() && (timeline.was_cut_off() || app.killed_by().is_some());
    let inside = timeline.inside.apps().filter(was_killed).filter_map(|app| inside(timeline, app));
    let mut handlers: Vec<_> = inside.collect();
    if handlers.is_empty() && timeline.was_cut_off() {
        // A probe that waits for the runtime's hooks has no turn while the app handles the signal itself.
        let has_had_no_turn = |app: &Watched| app.runtime.handlers == HandlerModel::SideBySide && app.heard.is_empty();
        let unprobed =
            timeline.threads.processes().filter(|&pid| timeline.inside.probed(pid).is_none_or(has_had_no_turn));
        let cleans_up = |&pid: &Option<u32>| {
            timeline.threads.in_process(pid).iter().any(|thread| thread.role == ThreadRole::Cleanup)
        };
        handlers.extend(unprobed.filter(cleans_up).map(|pid| SlowHandler { pid, seen: Seen::InDump }));
    }
    if handlers.is_empty() {
        handlers.extend(outside(timeline));
    }
    handlers
}

/// A listener is at work until it has returned, or while the code that it started is waiting or blocks the loop.
fn inside<'t>(timeline: &Timeline<'t>, process: &Watched<'t>) -> Option<SlowHandler<'t>> {
    let pid = Some(process.pid);
    let is_blocked = is_blocked(timeline, process);
    let mut owners: Vec<_> = process.unfinished_handlers().collect();
    let cleaning_up = timeline.threads.in_process(pid).into_iter().filter(|thread| thread.role == ThreadRole::Cleanup);
    let in_the_app = cleaning_up.filter(|thread| thread.frames.iter().any(|frame| !frame.library));
    owners.extend(in_the_app.filter_map(|thread| thread.owner.as_ref()));
    if is_blocked {
        owners.extend(process.closes.iter().filter_map(|close| close.what.owner.as_ref()));
    }
    let owner =
        owners.into_iter().filter_map(|owner| timeline.owners.get(pid, owner)).find(|owner| !owner.is_passive())?;
    Some(SlowHandler {
        pid,
        seen: if is_blocked { Seen::Blocking(owner) } else { Seen::Waiting(owner, process.holders()) },
    })
}

/// Whether the probe had gone silent by the deadline. What it last saw holding the process is then out of date.
fn is_blocked(timeline: &Timeline, process: &Watched) -> bool {
    let Some(seen) = timeline.outside.process(Moment::Deadline, Some(process.pid)) else { return false };
    let looked = process.holdings.last().map(|holding| holding.at);
    let turns = [process.last_alive, looked, process.heard.first().map(|heard| heard.at)];
    let last_turn = turns.into_iter().flatten().reduce(f64::max);
    process.runtime.has_event_loop && last_turn.is_some_and(|turn| seen.at - turn >= BLOCKED_SECONDS)
}

fn outside<'t>(timeline: &'t Timeline<'t>) -> Option<SlowHandler<'t>> {
    let [alone] = timeline.outside.processes_at(Moment::Deadline).collect::<Vec<_>>()[..] else { return None };
    let reacted =
        timeline.outside.process(Moment::Signal, alone.pid)?.what.is_listening() && !alone.what.is_listening();
    let is_idle = timeline.outside.work.iter().all(|request| !request.is_unanswered());
    (reacted && is_idle && alone.what.threads == 1)
        .then_some(SlowHandler { pid: alone.pid, seen: Seen::Outside(alone) })
}

/// The label for a fault in a listener itself.
pub(super) fn component_of<'t>(owner: &Owner<'t>) -> &'t str {
    owner.listener.package.as_deref().map_or(OWN_HANDLER, clip)
}

impl<'t> SlowHandler<'t> {
    /// The sighting of the fault that `fault` makes of this handler.
    pub(super) fn sighting<F: Fault + 't>(self, fault: impl FnOnce(Self) -> F) -> Sighting<'t> {
        let component = match &self.seen {
            Seen::Waiting(owner, _) | Seen::Blocking(owner) => component_of(owner),
            Seen::InDump | Seen::Outside(_) => OWN_HANDLER,
        };
        let pid = self.pid;
        Sighting::of(fault(self)).in_process(pid).about(component)
    }

    /// The handler, as the subject of a sentence.
    pub(super) fn name(&self) -> String {
        match &self.seen {
            Seen::Waiting(owner, _) | Seen::Blocking(owner) => format!("The listener from {}", owner.describe()),
            Seen::InDump => "The app's clean-up".to_owned(),
            Seen::Outside(process) => format!("The signal handler of {}", clip(&process.what.name)),
        }
    }

    pub(super) fn whereabouts(&self, timeline: &Timeline<'t>) -> Whereabouts<'t> {
        let threads = timeline.threads.in_process(self.pid).into_iter();
        match self.seen {
            Seen::Waiting(owner, _) | Seen::Blocking(owner) => {
                let (blocking, rest): (Vec<_>, Vec<_>) =
                    threads.partition(|thread| blocks_the_loop(owner.runtime, thread));
                let its_own = rest.into_iter().filter(|thread| thread.owner.as_ref() == Some(&owner.listener.owner));
                Whereabouts::of_subject(blocking.into_iter().chain(its_own))
            }
            Seen::InDump => Whereabouts::of_others(threads.filter(|thread| thread.role != ThreadRole::Background)),
            Seen::Outside(_) => Whereabouts::of_subject(threads),
        }
    }

    /// Sentences on what it was waiting for, or nothing.
    pub(super) fn detail(&self, timeline: &Timeline<'t>) -> String {
        let place = self.whereabouts(timeline).sentences();
        match self.seen {
            Seen::Waiting(_, holders @ [_, ..]) if place.is_empty() => {
                format!(" The process was kept alive by {}.", holders_in_words(holders.iter()))
            }
            Seen::Waiting(..) | Seen::InDump => place,
            Seen::Blocking(_) => format!(" The event loop was blocked by synchronous work.{place}"),
            Seen::Outside(process) => format!(" It had closed its port within {}.{place}", span(process.at)),
        }
    }
}

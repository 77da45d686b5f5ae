//! Finds a signal handler that was still at work, outside any step, when the process was killed.

use crate::journal::{HolderKind, Moment, Process, WorkState};
use crate::timeline::{Fact, Probed, Timeline, clip, holders_in_words, span};

/// The component of a handler that no package added.
const OWN_HANDLER: &str = "signal handler";

/// The probe writes `alive` every 750 ms. A shorter silence may be a busy machine's doing.
const BLOCKED_SECONDS: f64 = 2.0;

pub(super) struct SlowHandler<'a> {
    pub(super) component: &'a str,
    /// The handler, as the subject of a sentence.
    pub(super) name: String,
    /// A sentence on what it may be waiting for, or nothing.
    pub(super) detail: String,
}

pub(super) fn slow_handlers<'a>(timeline: &Timeline<'a>) -> Vec<SlowHandler<'a>> {
    if !timeline.was_cut_off() || timeline.incomplete || timeline.steps.iter().any(|step| step.open) {
        return Vec::new();
    }
    let inside = timeline.inside.apps().filter(|app| app.leaving.is_none()).filter_map(|app| in_node(timeline, app));
    let mut survivors = timeline.outside.processes_at(Moment::Deadline);
    let alone = survivors.next().filter(|_| survivors.next().is_none());
    inside.chain(alone.and_then(|seen| from_outside(timeline, seen))).collect()
}

/// A listener is at work while its promise is pending, or a timeout that it started is.
fn in_node<'a>(timeline: &Timeline<'a>, process: &Probed<'a>) -> Option<SlowHandler<'a>> {
    let timers = process.holders().iter().filter(|holder| holder.kind == HolderKind::Timer);
    let is_blocked = is_blocked(timeline, process);
    let called = process.closes.iter().filter_map(|close| close.what.owner.as_ref()).filter(|_| is_blocked);
    let owners = process.unfinished_handlers().chain(timers.filter_map(|timer| timer.owner.as_ref())).chain(called);
    let owner =
        owners.filter_map(|owner| timeline.owners.get(Some(process.pid), owner)).find(|owner| !owner.is_passive())?;
    let detail = match process.holders() {
        _ if is_blocked => " The event loop was blocked by synchronous work.".to_owned(),
        [] => String::new(),
        holders => format!(" The process was kept alive by {}.", holders_in_words(holders.iter())),
    };
    let component = owner.listener.package.as_deref().map_or(OWN_HANDLER, clip);
    Some(SlowHandler { component, name: format!("The listener from {}", owner.describe()), detail })
}

/// Whether the probe had gone silent by the deadline. What it last saw holding the process is then out of date.
fn is_blocked(timeline: &Timeline, process: &Probed) -> bool {
    let Some(seen) = timeline.outside.process(Moment::Deadline, Some(process.pid)) else { return false };
    let looked = process.holdings.last().map(|holding| holding.at);
    let turns = [process.last_turn, looked, process.heard.first().map(|heard| heard.at)];
    turns.into_iter().flatten().reduce(f64::max).is_some_and(|turn| seen.at - turn >= BLOCKED_SECONDS)
}

/// A process that closed its listener has reacted. With one thread and no child, only its handler can be running.
fn from_outside<'a>(timeline: &Timeline, seen: &Fact<Process>) -> Option<SlowHandler<'a>> {
    let reacted = timeline.outside.process(Moment::Signal, seen.pid)?.what.is_listening() && !seen.what.is_listening();
    let is_idle = timeline.outside.tasks.iter().all(|task| task.state == WorkState::Done);
    (reacted && is_idle && seen.what.threads == 1).then(|| SlowHandler {
        component: OWN_HANDLER,
        name: format!("The signal handler of {}", clip(&seen.what.name)),
        detail: format!(" It had closed its listener within {}.", span(seen.at)),
    })
}

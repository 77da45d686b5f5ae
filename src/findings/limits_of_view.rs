//! What a report cannot vouch for.

use std::collections::HashSet;

use serde::Serialize;

use super::connection_holds_drain::Hold;
use crate::journal::{Moment, Resource, Supervisor, WorkKind};
use crate::timeline::{End, Outside, Task, Timeline, clip, count, span};

/// More sentences of one kind than this would bury the findings.
const MAX_SENTENCES: usize = 20;

/// What could not be observed, what was not exercised, and what else a reader should know.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct LimitsOfView {
    /// Faults here would have gone unseen.
    pub not_observed: Vec<String>,
    /// Faults here had no chance to show.
    pub not_exercised: Vec<String>,
    /// Facts that are no fault.
    pub notes: Vec<String>,
}

impl LimitsOfView {
    /// The limits of what `timeline` shows.
    pub fn of(timeline: &Timeline) -> Self {
        let mut limits = Self::default();
        let mut said = HashSet::new();
        let unobserved = timeline.unobserved.iter().filter(|unobserved| said.insert(&unobserved.what));
        let sentences = unobserved.map(|unobserved| format!("{}: {}", clip(&unobserved.what), clip(&unobserved.why)));
        limits.not_observed.extend(sentences.take(MAX_SENTENCES));
        if timeline.dropped_events > 0 {
            limits
                .not_observed
                .push(format!("{}: the journal was full", count(timeline.dropped_events as usize, "event")));
        }
        if timeline.stray_ends > 0 {
            limits.notes.push(format!("{} matched no start", count(timeline.stray_ends, "end event")));
        }
        limits.notes.extend(leftovers(&timeline.outside));
        if timeline.end != End::Open && !timeline.incomplete {
            limits.not_observed.extend(blind_spots(timeline).map(str::to_owned));
            limits.not_exercised.extend(idle_paths(timeline));
            limits.notes.extend(short_hold(timeline));
        }
        limits
    }
}

/// A sentence for each process that the app left running.
pub fn leftovers(outside: &Outside) -> impl Iterator<Item = String> {
    outside.processes_at(Moment::Leftover).take(MAX_SENTENCES).map(|process| {
        format!("{} (pid {}) was left running", clip(&process.what.name), process.pid.unwrap_or_default())
    })
}

fn is_rehearsal(timeline: &Timeline) -> bool {
    timeline.launch.is_some_and(|launch| launch.supervisor == Some(Supervisor::Check))
}

fn blind_spots(timeline: &Timeline) -> Option<&'static str> {
    let is_supervised = timeline.launch.is_some_and(|launch| launch.supervisor.is_some());
    let has_hooks = timeline.steps.iter().any(|step| step.closes.is_none());
    let mut apps = timeline.inside.apps().peekable();
    if has_hooks {
        None
    } else if apps.peek().is_none() {
        is_supervised.then_some("listeners, hooks and jobs: no Node probe ran in the app, and it wrote no steps")
    } else if apps.all(|app| app.heard.is_empty() && app.leaving.is_none()) {
        Some("requests and jobs inside the app: no listener ran, so the probe had no turn")
    } else {
        Some("hand-written clean-up: it is timed only where it is wrapped in step()")
    }
}

fn idle_paths(timeline: &Timeline) -> Vec<String> {
    let tasks = || timeline.inside.apps().flat_map(|app| &app.tasks).chain(&timeline.outside.tasks);
    let lacks = |kind| !tasks().any(|task: &Task| task.kind == kind);
    let watched = |resource| timeline.inside.apps().any(|app| app.serves.contains(&resource) && !app.heard.is_empty());
    let mut paths = Vec::new();
    if lacks(WorkKind::Request) && (is_rehearsal(timeline) || watched(Resource::Server)) {
        let hint = if is_rehearsal(timeline) { "; pass --request with one that outlasts --signal-after" } else { "" };
        paths.push(format!("draining requests: none was in flight at the signal{hint}"));
    }
    if lacks(WorkKind::Job) && watched(Resource::Worker) {
        paths.push("draining jobs: none was running at the signal".to_owned());
    }
    paths
}

fn short_hold(timeline: &Timeline) -> Option<String> {
    let hold = timeline.inside.apps().filter_map(|app| Hold::of(timeline, app)).find(Hold::is_brief)?;
    Some(format!("{} delayed the server's close by {}", hold.connections, span(hold.seconds)))
}

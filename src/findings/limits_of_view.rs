//! What a report cannot vouch for.

use std::collections::HashSet;

use serde::Serialize;

use super::connection_holds_drain::Hold;
use super::prelude::*;
use super::rehearsal;
use crate::journal::{Entry, Event, Unobserved};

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
    /// Those of `not_exercised` that say how a rehearsal's work went wrong before the signal.
    #[serde(skip)]
    pub misfires: Vec<String>,
}

impl LimitsOfView {
    /// The limits of what `timeline` shows.
    pub fn of(timeline: &Timeline) -> Self {
        let mut limits = Self::default();
        let mut said = HashSet::new();
        let unobserved = timeline.unobserved.iter().filter(|unobserved| said.insert(&unobserved.what));
        let sentences = unobserved.map(|unobserved| format!("{}: {}", clip(&unobserved.what), why(unobserved)));
        limits.not_observed.extend(sentences.take(MAX_SENTENCES));
        if timeline.dropped_events > 0 {
            limits
                .not_observed
                .push(format!("{}: the journal was full", count(timeline.dropped_events as usize, "event")));
        }
        if timeline.stray_ends > 0 {
            limits.notes.push(format!("{} matched no start", count(timeline.stray_ends, "end event")));
        }
        if timeline.conclusion == Conclusion::Unheard {
            let sentence = "the end of the shutdown: reports stopped while the hub or the sidecar could not take them";
            limits.not_observed.push(sentence.to_owned());
        }
        let left = timeline.outside.processes_at(Moment::Leftover).take(MAX_SENTENCES);
        limits.notes.extend(left.map(|process| left_running(process.what, process.pid)));
        limits.notes.extend(rehearsal::load_notes(timeline).into_iter().take(MAX_SENTENCES));
        limits.misfires.extend(rehearsal::misfires(timeline).into_iter().take(MAX_SENTENCES));
        limits.not_exercised.clone_from(&limits.misfires);
        if super::has_evidence(timeline, Basis::Never) {
            limits.not_observed.extend(blind_spots(timeline).map(str::to_owned));
            limits.not_exercised.extend(idle_paths(timeline));
            limits.notes.extend(short_hold(timeline));
        }
        limits
    }
}

/// A sentence for each process that an app left running, for one that ended with no shutdown.
pub fn leftovers(entries: &[Entry]) -> impl Iterator<Item = String> {
    let sentence = |entry: &Entry| match &entry.event {
        Event::Process(process) if process.when == Moment::Leftover => Some(left_running(process, entry.pid)),
        _ => None,
    };
    entries.iter().filter_map(sentence).take(MAX_SENTENCES)
}

fn left_running(process: &Process, pid: Option<u32>) -> String {
    format!("{} (pid {}) was left running", clip(&process.name), pid.unwrap_or_default())
}

fn why(unobserved: &Unobserved) -> String {
    let detail = clip(unobserved.detail.as_ref().map_or("unknown", Key::as_str));
    match unobserved.reason.as_deref() {
        Some("version") => format!("version {detail} is not known to the probe"),
        Some("limit") => format!("there were more than {detail}"),
        Some("frozen") => "the object is frozen".to_owned(),
        Some("failed") => format!("the probe failed: {detail}"),
        Some("disabled") => format!("it is switched off ({detail})"),
        Some(other) => clip(other).to_owned(),
        None => clip(&unobserved.why).to_owned(),
    }
}

fn blind_spots(timeline: &Timeline) -> Option<&'static str> {
    let is_supervised = timeline.launch.is_some_and(|launch| launch.supervisor.is_some());
    let has_hooks = timeline.steps.iter().any(|step| step.closes.is_none());
    let mut apps = timeline.inside.apps().peekable();
    if has_hooks {
        None
    } else if apps.peek().is_none() {
        is_supervised.then_some("listeners, hooks and jobs: no probe ran in the app, and it wrote no steps")
    } else if apps.all(|app| app.heard.is_empty() && app.leaving.is_none()) {
        Some("requests and jobs inside the app: the process ended before the probe could look")
    } else if timeline.runtime.sees.unmarked_cleanup {
        None
    } else {
        Some("hand-written clean-up: it is timed only where it is wrapped in step()")
    }
}

fn idle_paths(timeline: &Timeline) -> Vec<String> {
    let work = || timeline.inside.apps().flat_map(|app| &app.work).chain(&timeline.outside.work);
    let lacks = |kind| !work().any(|item: &WorkItem| item.kind == kind);
    let watched = |resource| timeline.inside.apps().any(|app| app.serves.contains(&resource) && !app.heard.is_empty());
    let mut paths = Vec::new();
    let rehearsal = &timeline.outside.rehearsal;
    if rehearsal.has_misfired() || rehearsal.exercises.iter().any(|exercise| exercise.was_in_flight) {
        return paths;
    }
    if !rehearsal.exercises.is_empty() && work().next().is_none() {
        return vec!["draining work: --exercise ended before the signal; make it outlast --signal-after".to_owned()];
    }
    if lacks(WorkKind::Request) && (timeline.is_rehearsal() || watched(Resource::Server)) {
        let hint = match (timeline.is_rehearsal(), rehearsal.loads.is_empty()) {
            (true, true) => "; pass --request with one that outlasts --signal-after",
            (true, false) => "; give --load a slower request",
            (false, _) => "",
        };
        paths.push(format!("draining requests: none was in flight at the signal{hint}"));
    }
    if lacks(WorkKind::Job) && watched(Resource::Worker) {
        paths.push("draining jobs: none was running at the signal".to_owned());
    }
    paths
}

fn short_hold(timeline: &Timeline) -> Option<String> {
    let hold = timeline.inside.apps().filter_map(|app| Hold::of(timeline, app)).find(Hold::is_brief)?;
    Some(format!("{} delayed the server's close by {}", hold.connections(), span(hold.seconds)))
}

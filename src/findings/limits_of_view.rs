//! What a report cannot vouch for.

use std::collections::HashSet;

use serde::Serialize;

use crate::journal::Moment;
use crate::timeline::{Timeline, clip, count};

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
        let leftovers = timeline.outside.processes_at(Moment::Leftover).take(MAX_SENTENCES);
        limits.notes.extend(leftovers.map(|process| {
            format!("{} (pid {}) was left running", clip(&process.what.name), process.pid.unwrap_or_default())
        }));
        limits
    }
}

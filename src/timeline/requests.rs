//! Counts the requests of a shutdown, each once, from whoever saw them best.

use serde::{Deserialize, Serialize};

use super::{Conclusion, Timeline, Watched, WorkItem};
use crate::journal::{Tally, WorkKind, WorkState};

/// What became of the requests that were in flight during a shutdown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RequestCounts {
    pub finished: u64,
    /// Answered with a status of 500 or more, or ended by an error.
    pub failed: u64,
    pub cut: u64,
    /// Seen only from outside: the connection closed while its client waited.
    pub unanswered: u64,
    /// Some closes were missed, so `unanswered` may be too low.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub at_least: bool,
    /// Those that were in flight at the signal, and how many of them failed.
    #[serde(skip)]
    pub early: u64,
    #[serde(skip)]
    pub early_failed: u64,
}

impl RequestCounts {
    pub(super) fn of(timeline: &Timeline) -> Self {
        let is_over = !matches!(timeline.conclusion, Conclusion::Open | Conclusion::Unheard);
        let mut counts = Self::default();
        let outside = &timeline.outside;
        // A rehearsal's client knows best how its own requests ended.
        counts.add(tally(&outside.work), is_over && timeline.was_cut_off());
        for load in &outside.rehearsal.loads {
            counts
                .add(Tally { finished: load.finished, failed: load.failed, cut: load.cut, ..Tally::default() }, false);
        }
        if !outside.sent_all_requests() {
            let mut inside = Self::default();
            for process in timeline.inside.apps_and_runners() {
                inside.add(tally_of(process), is_over && timeline.has_gone(process));
            }
            if inside.total() >= counts.total() {
                counts = inside;
            }
        } else if !outside.rehearsal.loads.is_empty() {
            // From outside, a load's health checks and refused connections may look like requests.
            return counts;
        }
        // The supervisor also sees the connection of each request that was cut.
        let closed: u64 = timeline.outside.unanswered.iter().map(|closed| u64::from(closed.count)).sum();
        counts.unanswered = closed.saturating_sub(counts.cut);
        counts.at_least = timeline.outside.unanswered.iter().any(|closed| closed.at_least);
        counts
    }

    fn add(&mut self, tally: Tally, is_gone: bool) {
        self.finished += u64::from(tally.finished);
        self.failed += u64::from(tally.failed);
        self.cut += u64::from(tally.cut) + if is_gone { u64::from(tally.running) } else { 0 };
        self.early += u64::from(tally.early);
        self.early_failed += u64::from(tally.early_failed);
    }

    fn total(&self) -> u64 {
        self.by_state().iter().map(|(_, number)| number).sum()
    }

    /// Each count, under the name of its state.
    pub fn by_state(&self) -> [(&'static str, u64); 4] {
        [("finished", self.finished), ("failed", self.failed), ("cut", self.cut), ("unanswered", self.unanswered)]
    }

    /// How many did not finish well.
    pub fn lost(&self) -> u64 {
        self.failed + self.cut + self.unanswered
    }

    /// Such as `18 requests finished, 2 cut`. None if there was none.
    pub fn in_words(&self) -> Option<String> {
        let mut parts = Vec::new();
        for (state, number) in self.by_state().into_iter().filter(|(_, number)| *number > 0) {
            let bound = if state == "unanswered" && self.at_least { "at least " } else { "" };
            let number = if parts.is_empty() { super::count(number as usize, "request") } else { number.to_string() };
            parts.push(format!("{bound}{number} {state}"));
        }
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}

fn tally_of(process: &Watched) -> Tally {
    let Some(&written) = process.tally else { return tally(&process.work) };
    // A process that dies between two looks has finished requests that its last tally calls running.
    let ended_since =
        process.work.iter().filter(|work| work.last_line != usize::MAX && work.last_line > process.tally_line);
    let since = tally(ended_since);
    Tally {
        finished: written.finished.saturating_add(since.finished),
        failed: written.failed.saturating_add(since.failed),
        cut: written.cut.saturating_add(since.cut),
        running: written.running.saturating_sub(since.finished + since.failed + since.cut),
        early_failed: written.early_failed.saturating_add(since.early_failed),
        ..written
    }
}

fn tally<'t>(work: impl IntoIterator<Item = &'t WorkItem<'t>>) -> Tally {
    let mut tally = Tally::default();
    for request in work.into_iter().filter(|work| work.kind == WorkKind::Request) {
        match request.state {
            WorkState::Done => tally.finished += 1,
            WorkState::Failed => tally.failed += 1,
            WorkState::Cut => tally.cut += 1,
            WorkState::Running => tally.running += 1,
            WorkState::Left | WorkState::Unknown => continue,
        }
        tally.early += u32::from(request.early);
        tally.early_failed += u32::from(request.early && request.state == WorkState::Failed);
    }
    tally
}

//! What is recorded when the deadline passes, or the process ends, with steps left.

use std::sync::Arc;
use std::time::Instant;

use super::plan::ROOT;
use super::{Lifecycle, State};
use crate::journal::{Deadline, Event, Holder, HolderKind, Holding, SkipReason};
use crate::runner::Outcome;
use crate::runner::drain::{LISTED_NAMES, listed};
use crate::runner::scribe::failure;

/// What keeps a process alive once every step has ended. A tokio runtime waits for its threads when it is dropped.
const AFTER_THE_STEPS: &str = "main, or a spawn_blocking or blocked task that its runtime waits for";

impl State {
    /// Records the deadline, and gives a line that names what is to blame.
    pub(super) fn pass_deadline(&mut self, now: Instant) -> String {
        self.recorder.hurry();
        let why = format!("the deadline of {:?} passed", self.timing.deadline);
        let blame = match std::mem::replace(&mut self.lifecycle, Lifecycle::Overdue) {
            Lifecycle::Stopped => {
                let holder =
                    Holder { kind: HolderKind::Task, form: Some("blocking".into()), count: 1, ..Holder::default() };
                self.recorder.write(Event::Holding(Holding { holders: vec![holder] }));
                format!("{why} after the last step, and the process is held by {AFTER_THE_STEPS}")
            }
            Lifecycle::Interrupted => {
                format!("{why} during start-up, which blocks its thread and so cannot be cancelled: no step has run")
            }
            _ => self.blame_steps(&why, now),
        };
        self.give_up_drains();
        self.record_skips(&why, None, now);
        self.recorder.write(Event::Deadline(Deadline { seconds: self.timing.deadline.as_secs_f64() }));
        if !self.timing.owns_process {
            self.give_up(&why, now);
        }
        blame
    }

    fn blame_steps(&mut self, why: &str, now: Instant) -> String {
        let running = self.running_steps();
        for id in &running {
            self.announce(id.index);
            // Only an `end` can carry the names of the work that a drain has left.
            let step = &self.plan.steps[id.index];
            if let Some(note) = step.note(now) {
                self.recorder.write(failure(&step.cell, &step.ended(Outcome::TimedOut(format!("{why}: {note}")), now)));
            }
        }
        let steps = running.iter().map(|id| &self.plan.steps[id.index]);
        let names: Vec<String> = steps.take(LISTED_NAMES).map(|step| step.cell.with_whereabouts()).collect();
        format!("{why} with {} still running: {}", running.len(), listed(&names, running.len()))
    }

    /// Records the steps that will never start.
    pub(super) fn record_skips(&mut self, why: &str, reason: Option<SkipReason>, now: Instant) {
        if self.began.is_none() {
            return;
        }
        let why = Arc::from(why);
        for id in self.plan.steps_within(ROOT) {
            self.announce(id.index);
            let step = &self.plan.steps[id.index];
            if step.started.is_none() {
                self.recorder.step_skipped(&step.cell, now, &why, reason);
            }
        }
    }

    /// Does for an embedded runner what the end of the process does for the others.
    fn give_up(&mut self, why: &str, now: Instant) {
        self.recorder.exit(Some(self.timing.deadline_status.into()));
        for id in self.plan.steps_within(ROOT) {
            let outcome =
                if self.plan.steps[id.index].started.is_some() { Outcome::Abandoned } else { Outcome::Skipped };
            self.end(id.index, outcome(why.to_owned()), now);
        }
        self.finish(now);
    }
}

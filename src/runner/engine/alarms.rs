//! Timeouts, reserves and the deadline. They run on the watchdog's clock, not on the app's runtime.

use std::time::{Duration, Instant};

use super::plan::ROOT;
use super::planned::{Id, Overrun, StepState};
use super::{Lifecycle, State};
use crate::journal::{Deadline, Event, Holder, HolderKind, Holding, Skip, SkipReason};
use crate::runner::{Outcome, Phase};

/// A poll that has lasted this long is blocked, rather than waiting for a processor.
const BLOCKED_AFTER: Duration = Duration::from_millis(50);

const HEARTBEAT: Duration = Duration::from_secs(1);

/// What keeps a process alive once every step has ended. A tokio runtime waits for its threads when it is dropped.
const AFTER_THE_STEPS: &str = "main, or a spawn_blocking or blocked task that its runtime waits for";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Alarm {
    Deadline,
    Step(Id),
    Group(usize),
    /// The app is still starting, and has had long enough to register its steps.
    StartupOver,
    DelayOver,
    Heartbeat,
}

/// Keeps a duration small enough to add to an instant.
pub fn bounded(duration: Duration) -> Duration {
    duration.min(Duration::from_secs(365 * 24 * 3600))
}

impl State {
    pub(super) fn arm_shutdown(&mut self, began: Instant) {
        self.alarms.insert((self.deadline(began), Alarm::Deadline));
        if !self.recorder.identity.supervised {
            self.alarms.insert((began + HEARTBEAT, Alarm::Heartbeat));
        }
        // A phase that has begun refuses steps, which would turn a slow start into a failed one.
        if self.lifecycle == Lifecycle::Interrupted {
            let unreserved = self.timing.deadline.saturating_sub(self.reserved_by(&self.plan.phases));
            self.alarms.insert((began + unreserved / 2, Alarm::StartupOver));
        }
    }

    /// A phase without steps reserves nothing.
    fn reserved_by(&self, phases: &[(Phase, usize)]) -> Duration {
        let groups = phases.iter().map(|&(_, group)| &self.plan.groups[group]);
        groups.filter(|group| !group.waiting.is_empty()).map(|group| group.reserve).sum()
    }

    fn deadline(&self, began: Instant) -> Instant {
        began + self.timing.drain_delay + self.timing.deadline
    }

    /// A group is cut at its own timeout. A phase is also cut where the reserves of the later ones begin.
    pub(super) fn arm_group(&mut self, index: usize, now: Instant) {
        let group = &self.plan.groups[index];
        let later = self.plan.phases.split(|&(_, phase)| phase == index).nth(1).unwrap_or_default();
        // A trace backend that is down must not cost the app its exit status.
        let reserved = if group.phase == Some(Phase::TRACES) { group.reserve / 2 } else { self.reserved_by(later) };
        let reserves_begin =
            if reserved.is_zero() { None } else { self.began.map(|began| self.deadline(began) - reserved) };
        if let Some(due) = group.timeout.map(|timeout| now + timeout).into_iter().chain(reserves_begin).min() {
            self.plan.groups[index].alarm = Some(due);
            self.alarms.insert((due, Alarm::Group(index)));
        }
    }

    pub(super) fn arm_step(&mut self, id: Id, due: Instant) {
        self.disarm_step(id);
        self.plan.steps[id.index].alarm = Some(due);
        self.alarms.insert((due, Alarm::Step(id)));
    }

    pub(super) fn disarm_step(&mut self, id: Id) {
        if let Some(due) = self.plan.steps[id.index].alarm.take() {
            self.alarms.remove(&(due, Alarm::Step(id)));
        }
    }

    /// Acts on the alarms that are due. Gives true, and stops, at the deadline.
    pub(super) fn ring_alarms(&mut self, now: Instant) -> bool {
        while let Some((due, alarm)) = self.alarms.first().copied().filter(|(due, _)| *due <= now) {
            self.alarms.pop_first();
            match alarm {
                Alarm::Deadline => return true,
                Alarm::Step(id) => {
                    let timeout = self.plan.steps[id.index].timeout.unwrap_or_default();
                    self.cut_step(id, &format!("its {timeout:?} ran out"), now);
                }
                Alarm::Group(group) => self.cut_group(group, due, now),
                Alarm::StartupOver => self.end_start_up(now),
                Alarm::DelayOver => {
                    self.plan.groups[ROOT].running -= 1;
                    self.advance(ROOT, now);
                }
                Alarm::Heartbeat => {
                    self.recorder.write(Event::Alive);
                    self.alarms.insert((now + HEARTBEAT, Alarm::Heartbeat));
                }
            }
        }
        false
    }

    fn cut_group(&mut self, index: usize, due: Instant, now: Instant) {
        let group = &self.plan.groups[index];
        let kind = if group.phase.is_some() { "phase" } else { "scope" };
        let name = &group.name;
        let why = match group.timeout.filter(|&timeout| group.opened.map(|opened| opened + timeout) == Some(due)) {
            Some(timeout) => format!("the {timeout:?} of {kind} {name} ran out"),
            None => format!("{kind} {name} had to leave the rest of the deadline to later phases"),
        };
        for id in self.plan.steps_within(index) {
            self.cut_step(id, &why, now);
        }
    }

    /// Skips a step that has not started. Has a worker drop one that has, or abandons it if it blocks its worker.
    fn cut_step(&mut self, id: Id, why: &str, now: Instant) {
        let Some(step) = self.plan.step(id) else { return };
        if step.started.is_none() {
            return self.end(id.index, Outcome::Skipped(why.to_owned()), now);
        }
        let overrun = step.overrun.take().unwrap_or_else(|| {
            let note = step.note(now);
            let why = note.as_ref().map_or_else(|| why.to_owned(), |note| format!("{why}: {note}"));
            Box::new(Overrun { why, note })
        });
        let overrun = step.overrun.insert(overrun);
        match step.state {
            StepState::Polling { since, .. } if now >= since + BLOCKED_AFTER => {
                let outcome = Outcome::Abandoned(overrun.why.clone());
                self.end(id.index, outcome, now);
            }
            StepState::Polling { since, .. } => self.arm_step(id, since + BLOCKED_AFTER),
            _ => {
                self.wake(id);
                self.arm_step(id, now + BLOCKED_AFTER);
            }
        }
    }

    /// Records the deadline, and gives a line that names what is to blame.
    pub(super) fn pass_deadline(&mut self, now: Instant) -> String {
        let was_stopped = std::mem::replace(&mut self.lifecycle, Lifecycle::Overdue) == Lifecycle::Stopped;
        let why = format!("the deadline of {:?} passed", self.timing.deadline);
        let mut running = self.plan.steps_within(ROOT);
        running.retain(|id| self.plan.steps[id.index].started.is_some());
        let names: Vec<&str> = running.iter().take(10).map(|id| &*self.plan.steps[id.index].cell.name).collect();
        let blame = if was_stopped {
            let holder =
                Holder { kind: HolderKind::Task, form: Some("blocking".into()), count: 1, ..Holder::default() };
            self.recorder.write(Event::Holding(Holding { holders: vec![holder] }));
            format!("{why} after the last step, and the process is held by {AFTER_THE_STEPS}")
        } else {
            format!("{why} with {} still running: {}", running.len(), names.join(", "))
        };
        for id in &running {
            self.announce(id.index);
            // Only an `end` can carry the names of the work that a drain has left.
            let step = &self.plan.steps[id.index];
            if let Some(note) = step.note(now) {
                self.recorder.step_ended(
                    &step.cell,
                    now,
                    &step.ended(Outcome::TimedOut(format!("{why}: {note}")), now),
                );
            }
        }
        self.record_skips(&why, None);
        self.recorder.write(Event::Deadline(Deadline { seconds: self.timing.deadline.as_secs_f64() }));
        if !self.timing.owns_process {
            self.give_up(&why, now);
        }
        blame
    }

    /// Records the steps that will never start.
    pub(super) fn record_skips(&mut self, why: &str, reason: Option<SkipReason>) {
        if self.began.is_none() {
            return;
        }
        for id in self.plan.steps_within(ROOT) {
            self.announce(id.index);
            let step = &self.plan.steps[id.index];
            if step.started.is_none() && !step.cell.is_ours {
                let component = step.cell.name.to_string();
                self.recorder.write(Event::Skip(Skip { component, note: Some(why.to_owned()), reason }));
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

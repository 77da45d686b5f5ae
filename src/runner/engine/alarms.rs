//! Timeouts, reserves and the deadline. They run on the watchdog's clock, not on the app's runtime.

use std::time::{Duration, Instant};

use super::plan::ROOT;
use super::planned::{Id, Overrun, StepState};
use super::{Lifecycle, State};
use crate::journal::Event;
use crate::runner::strands::ANSWER_TIME;
use crate::runner::{Outcome, Phase};

/// A poll that has lasted this long is blocked, rather than waiting for a processor.
pub const BLOCKED_AFTER: Duration = Duration::from_millis(50);

const HEARTBEAT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Alarm {
    Deadline,
    Step(Id),
    Group(usize),
    /// The app is still starting, and has had long enough to register its steps.
    StartupOver,
    DelayOver,
    Heartbeat,
    /// Time to see where the running steps wait.
    Look,
    LastLook,
}

/// Keeps a duration small enough to add to an instant.
pub fn bounded(duration: Duration) -> Duration {
    duration.min(Duration::from_secs(365 * 24 * 3600))
}

impl State {
    pub(super) fn arm_shutdown(&mut self, began: Instant) {
        self.alarms.insert((self.deadline(began), Alarm::Deadline));
        self.plan.keep_declared_time(self.timing.deadline);
        if self.paused_clock.is_none() {
            self.arm_looks(began);
            if !self.recorder.identity.supervised {
                self.alarms.insert((began + HEARTBEAT, Alarm::Heartbeat));
            }
        }
        // A phase that has begun refuses steps, which would turn a slow start into a failed one.
        if self.lifecycle == Lifecycle::Interrupted && !self.timing.cancels_start_up {
            let unreserved = self.timing.deadline.saturating_sub(self.reserved_by(&self.plan.phases));
            self.alarms.insert((began + unreserved / 2, Alarm::StartupOver));
        }
    }

    /// A phase without steps reserves nothing.
    fn reserved_by(&self, phases: &[(Phase, usize)]) -> Duration {
        let groups = phases.iter().map(|&(_, group)| &self.plan.groups[group]);
        groups.filter(|group| !group.waiting.is_empty()).map(|group| group.reserve).sum()
    }

    pub(super) fn deadline(&self, began: Instant) -> Instant {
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
                Alarm::Look => self.look_again(now),
                Alarm::LastLook => self.look(now, true),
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
        let mut patience = BLOCKED_AFTER;
        if step.overrun.is_none() {
            let note = step.note(now);
            let why = note.as_ref().map_or_else(|| why.to_owned(), |note| format!("{why}: {note}"));
            step.overrun = Some(Box::new(Overrun { why, note }));
        }
        if step.drain.is_some() {
            // Its worker waits for the tasks three times.
            patience += 6 * ANSWER_TIME;
        }
        match step.state {
            StepState::Polling { since, thread, .. } if now >= since + patience => {
                let why = step.overrun.as_ref().map(|overrun| overrun.why.clone()).unwrap_or_default();
                self.lookout.look_at_thread(&step.cell, thread);
                self.end(id.index, Outcome::Abandoned(why), now);
            }
            StepState::Polling { since, .. } => self.arm_step(id, since + patience),
            _ => {
                self.wake(id);
                self.arm_step(id, now + patience);
            }
        }
    }
}

//! Moves steps and groups through their order.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Release;
use std::time::{Duration, Instant};

use super::alarms::Alarm;
use super::plan::{Member, ROOT};
use super::planned::{Cell, Id, StepKind, StepState};
use super::{Errand, Lifecycle, State};
use crate::runner::{Cause, Outcome, Phase, Summary};

impl State {
    /// Begins to stop a group, unless it has begun.
    pub fn open(&mut self, group: usize, now: Instant) {
        self.mark_open(group, now);
        self.advance(group, now);
    }

    fn mark_open(&mut self, index: usize, now: Instant) {
        let group = &mut self.plan.groups[index];
        if group.opened.is_some() {
            return;
        }
        group.opened = Some(now);
        if group.phase == Some(Phase::READINESS) && !self.timing.drain_delay.is_zero() {
            self.plan.groups[ROOT].running += 1;
            self.alarms.insert((self.began.unwrap_or(now) + self.timing.drain_delay, Alarm::DelayOver));
        }
        self.arm_group(index, now);
    }

    /// Releases the next wave of each open group whose last one has ended, and closes those that have no more.
    pub(super) fn advance(&mut self, group: usize, now: Instant) {
        let mut next = Some(group);
        let mut further = Vec::new();
        while let Some(index) = next.take().or_else(|| further.pop()) {
            let is_due =
                |index| self.plan.groups.get(index).filter(|group| group.opened.is_some() && group.running == 0);
            let Some(group) = is_due(index) else { continue };
            let Some(wave) = group.waiting.first_key_value().map(|(rank, _)| rank.wave) else {
                next = self.close_group(index, now);
                continue;
            };
            while let Some(first) = self.plan.groups[index].waiting.first_entry().filter(|it| it.key().wave == wave) {
                let member = first.remove();
                self.plan.groups[index].running += 1;
                match member {
                    Member::Step(step) => {
                        self.plan.steps[step].place.released = true;
                        self.queue_if_free(step);
                    }
                    Member::Group(inner) => {
                        self.plan.groups[inner].place.released = true;
                        self.mark_open(inner, now);
                        further.push(inner);
                    }
                }
            }
        }
    }

    /// Gives the parent, which may now move on.
    fn close_group(&mut self, index: usize, now: Instant) -> Option<usize> {
        if index == ROOT {
            self.finish(now);
            return None;
        }
        let group = &mut self.plan.groups[index];
        if let Some(due) = group.alarm.take() {
            self.alarms.remove(&(due, Alarm::Group(index)));
        }
        let place = group.place;
        if group.phase.is_none() {
            let scope = self.plan.groups.remove(index);
            let duration = now.saturating_duration_since(scope.opened.unwrap_or(now));
            let summary = Summary { steps: Arc::new(scope.ended), duration, ..Summary::of_nothing(Cause::Requested) };
            self.defer(move || {
                let _ = catch_unwind(AssertUnwindSafe(|| drop(scope.listeners)));
                let _ = scope.summary.set(summary);
            });
        }
        self.plan.leave(place);
        Some(place.parent)
    }

    fn queue_if_free(&mut self, index: usize) {
        let step = &self.plan.steps[index];
        if step.place.released && step.state == StepState::Waiting && !self.plan.is_held(index) {
            self.queue(index);
        }
    }

    pub(super) fn queue(&mut self, index: usize) {
        let step = &mut self.plan.steps[index];
        if step.kind == StepKind::Task {
            self.stopping_tasks.insert(index);
        }
        step.state = StepState::Queued;
        self.errands.push_back(Errand::Poll(step.cell.id));
    }

    /// Starts a step out of turn, for a caller who will wait for its end.
    pub fn ask(&mut self, id: Id) {
        let Some(step) = self.plan.step(id) else { return };
        step.awaited = true;
        if step.state == StepState::Waiting {
            self.queue(id.index);
        } else if step.kind == StepKind::Tracker {
            self.wake(id);
        }
    }

    /// Whether a task is stopping beside this tracker, and may still hand it jobs. If so, the tracker is woken later.
    pub fn is_fed(&mut self, tracker: Id) -> bool {
        // The caller who waits for the tracker may be that very task.
        let Some(group) = self.plan.step(tracker).filter(|step| !step.awaited).map(|step| step.place.parent) else {
            return false;
        };
        let is_beside =
            |&task: &usize| self.plan.lineage(self.plan.steps[task].place.parent).any(|outer| outer == group);
        let is_fed = self.stopping_tasks.iter().any(is_beside);
        if is_fed {
            self.fed_trackers.push(tracker);
        }
        is_fed
    }

    pub(super) fn wake(&mut self, id: Id) {
        match self.plan.step(id).map(|step| &mut step.state) {
            Some(StepState::Pending) => self.queue(id.index),
            Some(StepState::Polling { woken, .. }) => *woken = true,
            _ => {}
        }
    }

    /// Records the `start` of a step that has started, once. One that a reload started is recorded at `begin`.
    pub(super) fn announce(&mut self, index: usize) {
        let step = &self.plan.steps[index];
        if let Some(started) = step.started
            && !step.announced
            && self.began.is_some()
        {
            let span = step.span.as_ref().and_then(|span| span.id());
            self.recorder.step_started(&step.cell, started, self.plan.budget(step), span);
            self.plan.steps[index].announced = true;
        }
    }

    /// Ends a step, and lets whatever waited for it go on.
    pub(super) fn end(&mut self, index: usize, outcome: Outcome, now: Instant) {
        self.announce(index);
        self.disarm_step(self.plan.steps[index].cell.id);
        let mut step = self.plan.steps.remove(index);
        let cell = &step.cell;
        let ended = cell.ended.get_or_init(|| step.ended(outcome, now));
        cell.refuses_work.store(true, Release);
        if let Some(drain) = &step.drain {
            drain.give_up();
        }
        if step.kind == StepKind::Server {
            self.record_tally();
        }
        if self.began.is_some() {
            self.recorder.step_ended(cell, now);
            self.awaited_stack = ended.stack.clone().or(self.awaited_stack.take());
        }
        self.log.step_ended(cell, ended.outcome.is_ok());
        if self.stopping_tasks.remove(&index) {
            std::mem::take(&mut self.fed_trackers).into_iter().for_each(|tracker| self.wake(tracker));
        }

        if let (Outcome::Abandoned(_), Some(span)) = (&ended.outcome, step.span.take()) {
            self.abandon_span(span, cell.clone());
        }
        if step.awaited {
            let cell = cell.clone();
            self.defer(move || cell.on_end.notify_waiters());
        }
        if let Some(pollable) = step.pollable {
            self.defer(move || pollable.discard());
        }
        if let Some(span) = step.span {
            self.defer(move || drop(span));
        }
        self.add_to_summaries(step.cell, step.place.parent);

        for used in self.plan.remove_uses(index) {
            self.queue_if_free(used);
        }
        self.plan.leave(step.place);
        self.advance(step.place.parent, now);
    }

    fn add_to_summaries(&mut self, cell: Arc<Cell>, mut group: usize) {
        while self.plan.groups[group].phase.is_none() && self.plan.is_stopping(group) {
            self.plan.groups[group].ended.push(cell.clone());
            group = self.plan.groups[group].place.parent;
        }
        if self.began.is_some() && !cell.is_ours {
            self.plan.groups[ROOT].ended.push(cell);
        }
    }

    /// The last phase has ended, or the deadline has ended them all.
    pub(super) fn finish(&mut self, now: Instant) {
        let deadline_status = match self.lifecycle {
            Lifecycle::Stopping => None,
            Lifecycle::Overdue => Some(self.timing.deadline_status),
            _ => return,
        };
        self.lifecycle = Lifecycle::Stopped;
        let root = &mut self.plan.groups[ROOT];
        let summary = Summary {
            steps: Arc::new(std::mem::take(&mut root.ended)),
            duration: self.began.map_or(Duration::ZERO, |began| now.saturating_duration_since(began)),
            deadline_status,
            cause: self.cause.clone(),
            refused_jobs: self.ledger.refused_jobs(),
        };
        if !self.timing.owns_process {
            self.recorder.exit(Some(summary.status().into()));
            self.alarms.clear();
        }
        self.log.finished(&summary);
        self.errands.push_back(Errand::Finish(Box::new(summary)));
    }
}

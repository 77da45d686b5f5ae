//! The threads that run the app's code.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Release;
use std::sync::{Arc, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use super::plan::DisposeListener;
use super::planned::{Cell, DisposeFuture, Id, Pollable, StepState};
use super::{Engine, Errand, State};
use crate::journal::mask_own;
use crate::runner::dispose::{describe, describe_panic};
use crate::runner::outbox::{LINGER, Presence};
use crate::runner::recorder::JOURNAL_PATIENCE;
use crate::runner::spans::{Spans, StepSpan};
use crate::runner::{Outcome, Summary};

/// As many as tokio allows its blocking pool.
const MAX_WORKERS: usize = 512;

#[derive(Default)]
pub struct Crew {
    workers: usize,
    /// Workers that wait for an errand, or are being started.
    idle: usize,
    /// Counts the errands taken, so that the watchdog can tell a busy crew from a blocked one.
    pub turns: u64,
    pub watchdog: Presence,
}

impl Crew {
    /// Whether an errand has to wait for a worker that is at work.
    pub fn is_all_busy(&self) -> bool {
        self.workers > 0 && self.idle == 0
    }
}

/// One poll of a step, or the dropping of one whose time is up.
struct Turn {
    cell: Arc<Cell>,
    pollable: Pollable,
    span: Option<Arc<StepSpan>>,
    /// The step has yet to get its span, or to wait for its `start` line.
    needs_prelude: bool,
    overrun: Option<String>,
}

enum Polled {
    Pending(Pollable),
    Ended(Outcome),
}

impl Engine {
    /// Gets one more worker to look for an errand.
    pub(super) fn call_worker(self: &Arc<Self>, state: &mut State) {
        if state.crew.idle > 0 {
            self.wake_worker.notify_one();
        } else if state.crew.workers < MAX_WORKERS {
            // Without a thread the errands wait, and the watchdog asks again.
            let _ = self.hire(state);
        }
    }

    pub(super) fn hire(self: &Arc<Self>, state: &mut State) -> io::Result<()> {
        let engine = self.clone();
        std::thread::Builder::new().name("lastgasp-step".into()).spawn(move || engine.work())?;
        state.crew.workers += 1;
        state.crew.idle += 1;
        Ok(())
    }

    fn work(self: Arc<Self>) {
        let _subscriber = self.spans.adopt_subscriber();
        let mut state = self.lock();
        state.crew.idle -= 1;
        let linger = if state.timing.owns_process { Duration::MAX } else { LINGER };
        loop {
            state = self.run_errands(state);
            if state.crew.idle > 0 {
                break;
            }
            state.crew.idle += 1;
            let woken = self.wake_worker.wait_timeout_while(state, linger, |state| state.errands.is_empty());
            state = woken.unwrap_or_else(PoisonError::into_inner).0;
            state.crew.idle -= 1;
            if state.errands.is_empty() {
                break;
            }
        }
        state.crew.workers -= 1;
    }

    fn run_errands<'a>(self: &'a Arc<Self>, mut state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        let mut now = Instant::now();
        while let Some(errand) = state.errands.pop_front() {
            state.crew.turns += 1;
            let _ = self.rouse_watchdog(&mut state);
            let Errand::Poll(id) = errand else {
                drop(state);
                let _ = catch_unwind(AssertUnwindSafe(|| self.do_chore(errand)));
                state = self.lock();
                now = Instant::now();
                continue;
            };
            let Some(turn) = state.take_turn(id, now) else { continue };
            if state.plan.steps[id.index].blocks && !state.errands.is_empty() {
                self.call_worker(&mut state);
            }
            drop(state);
            let polled = self.run(turn);
            state = self.lock();
            now = Instant::now();
            state.settle(id, polled, now);
            let _ = self.rouse_watchdog(&mut state);
        }
        state
    }

    fn do_chore(&self, errand: Errand) {
        match errand {
            Errand::Chore(chore) => chore(),
            Errand::CloseAbandonedSpans => self.close_abandoned_spans(),
            Errand::Finish(summary) => self.publish(*summary),
            Errand::Poll(_) => unreachable!("a poll is no chore"),
        }
    }

    fn publish(&self, summary: Summary) {
        self.spans.close_root();
        let timing = self.lock().timing;
        let mut patience = JOURNAL_PATIENCE;
        if timing.owns_process {
            // Waiting for the journal must not bring on the deadline.
            patience = patience.min((timing.drain_delay + timing.deadline).saturating_sub(summary.duration) / 2);
        }
        self.recorder.end_of_steps(patience);
        let _ = self.summary.set(summary);
    }

    fn run(self: &Arc<Self>, turn: Turn) -> Polled {
        let Turn { cell, pollable: Pollable { mut future, runtime }, mut span, needs_prelude, overrun } = turn;
        let entered = runtime.as_ref().map(|runtime| runtime.enter());
        // The future moves in, so that a panic in its drop is caught too.
        let caught = catch_unwind(AssertUnwindSafe(|| {
            if needs_prelude {
                span = self.prelude(&cell);
            }
            let _in_span = span.as_ref().map(|span| span.enter());
            if let Some(why) = overrun {
                drop(future);
                return Err(Outcome::TimedOut(why));
            }
            match future.as_mut().poll(&mut Context::from_waker(&Waker::from(cell))) {
                Poll::Pending => Ok(future),
                Poll::Ready(Ok(())) => Err(Outcome::Ok),
                Poll::Ready(Err(error)) => Err(Outcome::Failed(mask_own(&describe(&*error)))),
            }
        }));
        drop(entered);
        match caught.unwrap_or_else(|panic| Err(Outcome::Failed(mask_own(&describe_panic(&*panic))))) {
            Ok(future) => Polled::Pending(Pollable { future, runtime }),
            Err(outcome) => {
                if let Some(span) = span {
                    let _ = catch_unwind(AssertUnwindSafe(|| span.close(&outcome)));
                }
                Polled::Ended(outcome)
            }
        }
    }

    /// Opens a step's span, records the `start` that names it, and waits for that line if steps do.
    fn prelude(self: &Arc<Self>, cell: &Cell) -> Option<Arc<StepSpan>> {
        let mut span = None;
        if Spans::are_wanted() {
            let in_shutdown = self.lock().lifecycle.has_begun();
            span = self.spans.open(cell, in_shutdown, |trace| self.recorder.write(trace)).map(Arc::new);
        }
        let mut state = self.lock();
        let Some(step) = state.plan.step(cell.id) else { return span };
        step.span.clone_from(&span);
        state.announce(cell.id.index);
        let patience = state.write_through;
        if !patience.is_zero() {
            // The wait is not taken from the step's own time.
            state.disarm_step(cell.id);
            drop(state);
            let asked = Instant::now();
            self.recorder.flush(patience);
            self.change(|state| {
                state.write_through = state.write_through.min(patience.saturating_sub(asked.elapsed()));
                state.start_clock(cell.id, Instant::now());
            });
        }
        span
    }
}

impl State {
    fn take_turn(&mut self, id: Id, now: Instant) -> Option<Turn> {
        if self.lifecycle.is_over() {
            return None;
        }
        let step = self.plan.step(id)?;
        let mut turn = Turn {
            pollable: step.pollable.take()?,
            cell: step.cell.clone(),
            span: step.span.clone(),
            needs_prelude: false,
            overrun: step.overrun.as_ref().map(|overrun| overrun.why.clone()),
        };
        step.state = StepState::Polling { since: now, woken: false };
        if step.started.is_some() {
            return Some(turn);
        }

        turn.cell.refuses_work.store(true, Release);
        let parent = step.place.parent;
        self.start_clock(id, now);
        let listeners: Vec<DisposeListener> =
            self.plan.lineage(parent).flat_map(|group| &self.plan.groups[group].listeners).cloned().collect();
        if !listeners.is_empty() {
            turn.pollable.future = tell_first(listeners, turn.cell.clone(), turn.pollable.future);
        }
        turn.pollable.runtime = turn.pollable.runtime.or_else(|| self.runtime.clone());
        turn.needs_prelude = !turn.cell.is_ours && (Spans::are_wanted() || !self.write_through.is_zero());
        if !turn.needs_prelude {
            self.announce(id.index);
        }
        Some(turn)
    }

    fn start_clock(&mut self, id: Id, now: Instant) {
        let Some(step) = self.plan.step(id) else { return };
        step.started = Some(now);
        // A phase may have run out of time meanwhile.
        let timeout = if step.overrun.is_some() { Some(Duration::ZERO) } else { step.timeout };
        if let Some(timeout) = timeout {
            self.arm_step(id, now + timeout);
        }
    }

    fn settle(&mut self, id: Id, polled: Polled, now: Instant) {
        match (self.plan.step(id), polled) {
            (Some(_), Polled::Ended(outcome)) => self.end(id.index, outcome, now),
            (Some(step), Polled::Pending(pollable)) => {
                let woken = matches!(step.state, StepState::Polling { woken: true, .. });
                step.pollable = Some(pollable);
                step.state = StepState::Pending;
                if woken || step.overrun.is_some() {
                    self.queue(id.index);
                }
            }
            // It was abandoned, and has come back after all.
            (None, Polled::Pending(pollable)) => self.defer(move || pollable.discard()),
            (None, Polled::Ended(_)) => {}
        }
    }
}

/// Listeners run inside the step, which answers for their time. The dispose runs even if one of them panics.
fn tell_first(listeners: Vec<DisposeListener>, cell: Arc<Cell>, dispose: DisposeFuture) -> DisposeFuture {
    Box::pin(async move {
        let mut told = Ok(());
        for listener in listeners {
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| listener(&cell.name))) {
                told = Err(format!("a dispose listener {}", describe_panic(&*panic)).into());
            }
        }
        dispose.await.and(told)
    })
}

//! The threads that run the app's code.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::planned::StepKind;
use super::{Engine, Errand, State};
use crate::runner::Summary;
use crate::runner::outbox::{LINGER, Presence};
use crate::runner::recorder::JOURNAL_PATIENCE;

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
    pub fn is_absent(&self) -> bool {
        self.workers == 0 && self.watchdog == Presence::Absent
    }

    /// Whether an errand has to wait for a worker that is at work.
    pub fn is_all_busy(&self) -> bool {
        self.workers > 0 && self.idle == 0
    }
}

impl Engine {
    /// Gets one more worker to look for an errand.
    pub(super) fn call_worker(self: &Arc<Self>, state: &mut State) {
        if let Some(clock) = &state.paused_clock {
            clock.rouse();
        } else if state.crew.idle > 0 {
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
            let mut now = Instant::now();
            while let Some(errand) = state.errands.pop_front() {
                state = self.run_errand(state, errand, &mut now);
            }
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

    /// `now` is brought up to date, which saves the next errand a look at the clock.
    pub(super) fn run_errand<'a>(
        self: &'a Arc<Self>,
        mut state: MutexGuard<'a, State>,
        errand: Errand,
        now: &mut Instant,
    ) -> MutexGuard<'a, State> {
        state.crew.turns += 1;
        let _ = self.rouse_watchdog(&mut state);
        let Errand::Poll(id) = errand else {
            drop(state);
            let _ = catch_unwind(AssertUnwindSafe(|| self.do_chore(errand)));
            state = self.lock();
            *now = state.now();
            return state;
        };
        let Some(turn) = state.take_turn(id, *now) else { return state };
        if state.plan.steps[id.index].kind == StepKind::Blocking && !state.errands.is_empty() {
            self.call_worker(&mut state);
        }
        drop(state);
        let polled = self.run(turn);
        state = self.lock();
        *now = state.now();
        state.settle(id, polled, *now);
        let _ = self.rouse_watchdog(&mut state);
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
        let asked = Instant::now();
        let state = self.lock();
        let (timing, mut patience) = (state.timing, JOURNAL_PATIENCE.saturating_sub(state.waited));
        drop(state);
        if timing.owns_process {
            // Waiting for the journal and the log must not bring on the deadline.
            patience = patience.min((timing.drain_delay + timing.deadline).saturating_sub(summary.duration) / 3);
        }
        self.recorder.end_of_steps(patience);
        self.log.flush(patience);
        self.lock().waited += asked.elapsed();
        let _ = self.summary.set(summary);
    }
}

//! The thread that keeps time. It runs nothing of the app's, and takes none of its locks.

use std::sync::{Arc, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::{Engine, State};
use crate::runner::process::{self, SHIPPING_TIME};

/// While workers are busy, how often the journal is flushed and their progress checked.
const TICK: Duration = Duration::from_millis(1);

impl Engine {
    pub(super) fn watch(self: Arc<Self>) {
        let mut state = self.lock();
        let mut last_progress = (state.crew.turns, Instant::now());
        while !state.is_over() {
            let (now, had_jobs) = (Instant::now(), !state.jobs.is_empty());
            if state.ring_alarms(now) {
                state = self.enforce_deadline(state, now);
            }
            state.recorder.flush();

            let progressed = last_progress.0 != state.crew.turns;
            if progressed {
                last_progress = (state.crew.turns, now);
            }
            let stalled = now >= last_progress.1 + TICK;
            if !state.jobs.is_empty() && (stalled || !had_jobs && state.crew.idle > 0) {
                self.call_worker(&mut state);
            }

            // With no job waiting and no step started since the last look, only an alarm or a change can matter.
            state.crew.watchdog_dozes = stalled && state.jobs.is_empty();
            let tick = (!state.crew.watchdog_dozes).then_some(now + TICK);
            state = match state.alarms.first().map(|(due, _)| *due).into_iter().chain(tick).min() {
                Some(due) => {
                    let wait = due.saturating_duration_since(Instant::now());
                    self.wake_watchdog.wait_timeout(state, wait).unwrap_or_else(PoisonError::into_inner).0
                }
                None => self.wake_watchdog.wait(state).unwrap_or_else(PoisonError::into_inner),
            };
        }
        self.wake_worker.notify_all();
    }

    fn enforce_deadline<'a>(&self, mut state: MutexGuard<'a, State>, now: Instant) -> MutexGuard<'a, State> {
        let status = state.exiting.unwrap_or(state.timing.deadline_status.into());
        if state.exiting.is_none() {
            let blame = state.pass_deadline(now);
            if !state.timing.owns_process {
                return state;
            }
            state.recorder.exit(Some(status));
            process::say(&blame);
        }
        let courier = state.recorder.courier.clone();
        // The lock stays taken, so that no other thread gets to exit with another status.
        self.ship(courier, SHIPPING_TIME);
        process::exit_now(status)
    }
}

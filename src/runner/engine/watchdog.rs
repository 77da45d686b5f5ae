//! The thread that keeps time. It runs nothing of the app's, and takes none of its locks.

use std::io;
use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use super::{Engine, Lifecycle, State};
use crate::runner::outbox::Presence;
use crate::runner::process;

/// While workers are busy, how often their progress is checked.
const TICK: Duration = Duration::from_millis(1);

/// How long the deadline waits for a journal that takes no line.
const LAST_LINES: Duration = Duration::from_millis(400);

impl Engine {
    pub(super) fn rouse_watchdog(self: &Arc<Self>, state: &mut State) -> io::Result<()> {
        if let Some(clock) = &state.paused_clock {
            clock.rouse();
            return Ok(());
        }
        match state.crew.watchdog {
            Presence::Awake => {}
            Presence::Asleep => self.wake_watchdog.notify_one(),
            Presence::Absent => {
                let engine = self.clone();
                std::thread::Builder::new().name("lastgasp-watch".into()).spawn(move || engine.watch())?;
            }
        }
        state.crew.watchdog = Presence::Awake;
        Ok(())
    }

    fn watch(self: Arc<Self>) {
        let mut state = self.lock();
        let mut turns = state.crew.turns;
        let mut last_turn = Instant::now();
        loop {
            let now = Instant::now();
            let had_errands = !state.errands.is_empty();
            if state.ring_alarms(now) {
                self.enforce_deadline(&mut state, now);
            }

            if turns != state.crew.turns {
                turns = state.crew.turns;
                last_turn = now;
            }
            let stalled = now >= last_turn + TICK;
            if !state.errands.is_empty() && (stalled || !had_errands && !state.crew.is_all_busy()) {
                self.call_worker(&mut state);
            }

            // With no errand waiting and no step started since the last look, only an alarm or a change can matter.
            let may_sleep = stalled && state.errands.is_empty();
            state.crew.watchdog = if may_sleep { Presence::Asleep } else { Presence::Awake };
            let alarm = state.alarms.first().map(|(due, _)| due.saturating_duration_since(Instant::now()));
            let pause = match alarm {
                _ if !may_sleep => alarm.unwrap_or(TICK).min(TICK),
                Some(alarm) => alarm,
                None if state.timing.owns_process => Duration::MAX,
                None => break,
            };
            state = self.wake_watchdog.wait_timeout(state, pause).unwrap_or_else(PoisonError::into_inner).0;
        }
        state.crew.watchdog = Presence::Absent;
    }

    /// The lock stays taken, so that no other thread gets to exit with another status.
    fn enforce_deadline(&self, state: &mut State, now: Instant) {
        let status = match state.lifecycle {
            Lifecycle::Exiting(Some(status)) => status,
            // The C library keeps the status to itself. To end the process now would replace it.
            Lifecycle::Exiting(None) => return,
            _ => {
                let blame = state.pass_deadline(now);
                if !state.timing.owns_process {
                    return;
                }
                let status = state.timing.deadline_status.into();
                self.recorder.exit(Some(status));
                process::say(&blame);
                status
            }
        };
        self.recorder.close(LAST_LINES, state.shipping_time());
        process::exit_now(status)
    }
}

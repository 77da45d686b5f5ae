//! Runs an embedded runner as a task of a test's runtime, when that runtime's clock is paused.
//!
//! A paused clock jumps ahead whenever its runtime is idle. It would not wait for our threads, nor stop at our alarms.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::sync::Notify;

use super::planned::StepKind;
use super::{Engine, Errand, State};

pub struct PausedClock {
    runtime: Handle,
    changed: Arc<Notify>,
}

impl PausedClock {
    pub fn now(&self) -> Instant {
        let _entered = self.runtime.enter();
        tokio::time::Instant::now().into_std()
    }

    pub fn rouse(&self) {
        self.changed.notify_one();
    }
}

/// tokio does not say whether its clock is paused, but a paused one stands still.
fn is_paused() -> bool {
    let before = tokio::time::Instant::now();
    let real = Instant::now();
    while Instant::now() == real {
        std::hint::spin_loop();
    }
    tokio::time::Instant::now() == before
}

impl Engine {
    pub(super) fn follow_paused_clock(self: &Arc<Self>, state: &mut State) {
        if state.crew.is_absent()
            && state.paused_clock.is_none()
            && let Ok(runtime) = Handle::try_current()
            && is_paused()
        {
            let changed = Arc::new(Notify::new());
            runtime.spawn(self.clone().drive(changed.clone()));
            state.paused_clock = Some(PausedClock { runtime, changed });
        }
    }

    async fn drive(self: Arc<Self>, changed: Arc<Notify>) {
        loop {
            while self.take_one_errand() {
                tokio::task::yield_now().await;
            }
            let alarm = self.lock().alarms.first().map(|(due, _)| *due);
            match alarm {
                Some(due) => _ = tokio::time::timeout_at(due.into(), changed.notified()).await,
                None => changed.notified().await,
            }
        }
    }

    fn take_one_errand(self: &Arc<Self>) -> bool {
        let mut state = self.lock();
        let mut now = state.now();
        if state.ring_alarms(now) {
            state.pass_deadline(now);
        }
        let Some(errand) = state.errands.pop_front() else { return false };
        let step = if let Errand::Poll(id) = errand { state.plan.step(id) } else { None };
        let Some(step) = step.filter(|step| step.kind == StepKind::Blocking) else {
            drop(self.run_errand(state, errand, &mut now));
            return true;
        };

        let own_time = step.timeout.unwrap_or(Duration::MAX);
        let time_left = state.alarms.first().map_or(own_time, |(due, _)| own_time.min(*due - now));
        let (done, is_done) = mpsc::channel::<()>();
        let engine = self.clone();
        std::thread::spawn(move || {
            drop(engine.run_errand(engine.lock(), errand, &mut now));
            drop(done);
        });
        // The clock stands still while this runs. After it the clock jumps to the alarm that abandons the step.
        tokio::task::spawn_blocking(move || is_done.recv_timeout(time_left));
        true
    }
}

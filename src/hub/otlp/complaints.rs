//! The signals usually share a backend, so what is wrong with it is logged in one line for all of them.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::hub::store::Signal;
use crate::hub::{Health, log};
use crate::timeline::list;

#[derive(Default)]
pub(super) struct Complaints(Mutex<Said>);

#[derive(Default)]
struct Said {
    /// By signal.
    is_failing: [bool; Signal::ALL.len()],
    is_unsupported: [bool; Signal::ALL.len()],
    /// Why the last unsupported signal was refused, until that has been logged.
    unsaid: Option<String>,
}

impl Complaints {
    /// `why` is None once the signal's backend answers again.
    pub(super) fn note_failure(&self, signal: Signal, why: Option<&str>) {
        let mut state = self.lock();
        if let Some(why) = why
            && !state.is_failing.contains(&true)
        {
            log::warn(format_args!("an OTLP export failed, and waits in the store: {why}"));
        }
        state.is_failing[signal as usize] = why.is_some();
    }

    pub(super) fn note_unsupported(&self, signal: Signal, why: String) {
        let mut state = self.lock();
        if !std::mem::replace(&mut state.is_unsupported[signal as usize], true) {
            state.unsaid = Some(why);
        }
    }

    /// Waits until every signal has had its answer.
    pub(super) fn say_unsupported(&self, health: &Health) {
        let mut state = self.lock();
        if health.pending_exports().next().is_none()
            && let Some(why) = state.unsaid.take()
        {
            let signals = Signal::ALL.into_iter().filter(|&signal| state.is_unsupported[signal as usize]);
            let names = list(signals.clone().map(|signal| signal.name().to_owned()));
            let variables = list(signals.map(|signal| format!("OTEL_{}_EXPORTER", signal.name().to_uppercase())));
            log::warn(format_args!(
                "the OTLP backend does not take {names} ({why}); to send none, set {variables} to none"
            ));
        }
    }

    fn lock(&self) -> MutexGuard<'_, Said> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

//! The Rust runner.

mod axum_postgres;
mod cascade;
mod failures;
mod habits;
mod jobs;
mod journal;
mod order;
mod paused;
mod process;
mod released;
mod requests;
mod scopes;
mod serve;
mod service;
mod standalone;
mod telling;
mod time;
mod traces;
mod tracker;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use lastgasp::{Builder, Outcome, Runner, Summary};

use crate::support::PATIENCE;

/// A runner that shares its process with other tests, and that a busy machine cannot push past its deadline.
fn embedded() -> Builder {
    Runner::builder().embedded().deadline(PATIENCE)
}

fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// What happened, in its order.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    fn push(&self, line: impl Into<String>) {
        self.0.lock().unwrap().push(line.into());
    }

    fn lines(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }

    /// A dispose that logs `line`.
    fn dispose(&self, line: &'static str) -> impl FnOnce() -> std::future::Ready<()> + use<> {
        let log = self.clone();
        move || {
            log.push(line);
            std::future::ready(())
        }
    }
}

#[track_caller]
fn outcome_of<'a>(summary: &'a Summary, component: &str) -> &'a Outcome {
    summary.steps().find(|step| step.component == component).unwrap_or_else(|| panic!("{summary:#?}")).outcome
}

/// Blocks the thread until the process ends.
fn block() {
    loop {
        std::thread::park();
    }
}

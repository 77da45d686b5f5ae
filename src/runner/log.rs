//! Tells people and the app's callbacks what happens. It has a thread of its own, because a subscriber can block.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use tracing::{Dispatch, Level};

use super::engine::Cell;
use super::outbox::Outbox;
use super::process::say;
use super::spans::Spans;
use super::{Cause, Disposal, Summary};

pub(super) type StepCallback = Arc<dyn Fn(Disposal) + Send + Sync>;

/// Who hears a runner's notices.
pub(super) struct Hearers {
    pub subscriber: Option<Dispatch>,
    pub callbacks: Vec<StepCallback>,
    /// What the subscriber does not take goes to stderr, if something is wrong.
    pub uses_stderr: bool,
    /// `lastgasp run` or `check` reports the steps that failed.
    pub is_reported: bool,
}

enum Notice {
    Info(String),
    Warning(String),
    Error(String),
    StepEnded(Arc<Cell>),
}

#[derive(Clone)]
pub(super) struct Log {
    outbox: Arc<Outbox<Notice>>,
    has_callbacks: bool,
}

impl Log {
    pub fn start(hearers: Hearers) -> io::Result<Self> {
        let has_callbacks = !hearers.callbacks.is_empty();
        let outbox = Outbox::start("lastgasp-log", false, move |notices: Vec<Notice>| {
            let _subscriber = hearers.subscriber.as_ref().map(tracing::dispatcher::set_default);
            for notice in notices {
                let _ = catch_unwind(AssertUnwindSafe(|| hearers.hear(notice)));
            }
        })?;
        Ok(Self { outbox, has_callbacks })
    }

    pub fn info(&self, text: impl FnOnce() -> String) {
        if Spans::are_wanted() {
            self.outbox.send(Notice::Info(text()));
        }
    }

    pub fn warn(&self, text: String) {
        self.outbox.send(Notice::Warning(text));
    }

    pub fn error(&self, text: String) {
        self.outbox.send(Notice::Error(text));
    }

    pub fn began(&self, cause: &Cause) {
        match cause.error() {
            Some(_) => self.error(format!("shutting down: {cause}")),
            None => self.info(|| format!("shutting down: {cause}")),
        }
    }

    pub fn step_ended(&self, cell: &Arc<Cell>, is_ok: bool) {
        if !is_ok || self.has_callbacks {
            self.outbox.send(Notice::StepEnded(cell.clone()));
        }
    }

    pub fn finished(&self, summary: &Summary) {
        self.info(|| format!("shutdown ended: {}", summary.headline()));
    }

    /// Waits until all that has been said has been heard, unless the thread is stuck for `patience`.
    pub fn flush(&self, patience: Duration) {
        self.outbox.flush(patience);
    }

    /// The same, but for no longer than `limit` in all.
    pub fn flush_within(&self, limit: Duration) {
        self.outbox.flush_within(limit, limit);
    }
}

impl Hearers {
    fn hear(&self, notice: Notice) {
        match notice {
            Notice::Info(text) => tracing::info!(target: "lastgasp", "{text}"),
            Notice::Warning(text) if tracing::enabled!(target: "lastgasp", Level::WARN) => {
                tracing::warn!(target: "lastgasp", "{text}");
            }
            Notice::Error(text) if tracing::enabled!(target: "lastgasp", Level::ERROR) => {
                tracing::error!(target: "lastgasp", "{text}");
            }
            Notice::Warning(text) | Notice::Error(text) => self.fall_back(&text),
            Notice::StepEnded(cell) => self.hear_of_step(&cell),
        }
    }

    fn hear_of_step(&self, cell: &Cell) {
        if let Some(stack) = cell.ended.get().and_then(|ended| ended.stack.as_ref()) {
            stack.await_names(|| false);
        }
        let Some(step) = Disposal::of(cell) else { return };
        if !step.outcome.is_ok() {
            if tracing::enabled!(target: "lastgasp", Level::WARN) {
                tracing::warn!(target: "lastgasp", component = step.component, "dispose {}", step.verdict());
            } else if !self.is_reported {
                self.fall_back(&format!("{} {}", step.component, step.verdict()));
            }
        }
        if !cell.is_ours {
            self.callbacks.iter().for_each(|callback| callback(step));
        }
    }

    fn fall_back(&self, text: &str) {
        if self.uses_stderr {
            say(text);
        }
    }
}

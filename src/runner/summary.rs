//! What the caller learns about a shutdown.

use std::fmt;
use std::process::{ExitCode, Termination};
use std::sync::Arc;
use std::time::Duration;

use super::engine::Cell;

/// How a step ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// It finished.
    Ok,
    /// It returned an error or panicked. The text has the error's sources, and credentials are masked.
    Failed(String),
    /// Its time ran out, and its future was dropped. The text says whose time it was.
    TimedOut(String),
    /// Its time ran out and it could not be stopped, so it may still be running.
    Abandoned(String),
    /// Time ran out before its turn came.
    Skipped(String),
}

impl Outcome {
    /// Whether the step finished without an error.
    pub fn is_ok(&self) -> bool {
        *self == Self::Ok
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ok => formatter.write_str("ok"),
            Self::Failed(error) => write!(formatter, "failed: {error}"),
            Self::TimedOut(why) => write!(formatter, "timed out: {why}"),
            Self::Abandoned(why) => write!(formatter, "may still be running: {why}"),
            Self::Skipped(why) => write!(formatter, "skipped: {why}"),
        }
    }
}

/// One step of a [`Summary`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Disposal<'a> {
    /// The step's name, after those of its scopes: `plugins/weather/poller`.
    pub component: &'a str,
    /// How it ended.
    pub outcome: &'a Outcome,
    /// How long it ran.
    pub duration: Duration,
    /// What a tracker or server had to say, such as "56 of 56 in 211 ms".
    pub note: Option<&'a str>,
}

/// The report of a shutdown, or of a scope that was stopped.
///
/// `main` may return it: the status is then [`exit_code`](Self::exit_code).
#[derive(Clone)]
pub struct Summary {
    pub(super) steps: Arc<Vec<Arc<Cell>>>,
    pub(super) duration: Duration,
    pub(super) deadline_status: Option<u8>,
}

impl Summary {
    /// Every step, in the order in which they ended.
    pub fn steps(&self) -> impl Iterator<Item = Disposal<'_>> {
        self.steps.iter().filter_map(|cell| {
            let ended = cell.ended.get()?;
            let note = ended.note.as_deref();
            Some(Disposal { component: &cell.name, outcome: &ended.outcome, duration: ended.duration, note })
        })
    }

    /// The steps that did not end well.
    pub fn failures(&self) -> impl Iterator<Item = Disposal<'_>> {
        self.steps().filter(|step| !step.outcome.is_ok())
    }

    /// Whether every step ended well, and in time.
    pub fn is_clean(&self) -> bool {
        !self.hit_deadline() && self.failures().next().is_none()
    }

    /// The time from the signal or call to the end of the last step.
    pub fn duration(&self) -> Duration {
        self.duration
    }

    /// Whether the deadline ended the shutdown. Only an [embedded](crate::Builder::embedded) runner lives to say so.
    pub fn hit_deadline(&self) -> bool {
        self.deadline_status.is_some()
    }

    /// 0, even after errors and soft timeouts, or 1 at the deadline. To be stricter, ask [`is_clean`](Self::is_clean).
    pub fn exit_code(&self) -> ExitCode {
        self.deadline_status.unwrap_or(0).into()
    }
}

impl Termination for Summary {
    fn report(self) -> ExitCode {
        self.exit_code()
    }
}

impl fmt::Debug for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut summary = formatter.debug_struct("Summary");
        summary.field("duration", &self.duration).field("hit_deadline", &self.hit_deadline());
        summary.field("steps", &self.steps().collect::<Vec<_>>()).finish()
    }
}

/// One line for the whole, and one for each failure.
impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (all, failed) = (self.steps.len(), self.failures().count());
        write!(formatter, "{} of {all} steps ok in {} ms", all - failed, self.duration.as_millis())?;
        self.failures().try_for_each(|step| write!(formatter, "\n{}: {}", step.component, step.outcome))
    }
}

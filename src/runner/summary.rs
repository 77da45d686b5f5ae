//! What the caller learns about a shutdown.

use std::fmt;
use std::process::{ExitCode, Termination};
use std::sync::Arc;
use std::time::Duration;

use super::Cause;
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
    /// Where it was when its time ran out, such as `flush_offsets (src/consumer.rs:41)`, if that could be seen.
    pub waiting_in: Option<&'a str>,
}

impl<'a> Disposal<'a> {
    /// None until the step has ended.
    pub(super) fn of(cell: &'a Cell) -> Option<Self> {
        let ended = cell.ended.get()?;
        let whereabouts = ended.stack.as_ref().and_then(|stack| stack.whereabouts());
        Some(Self {
            component: &cell.name,
            outcome: &ended.outcome,
            duration: ended.duration,
            note: ended.note.as_deref(),
            waiting_in: whereabouts.map(|whereabouts| whereabouts.text.as_str()),
        })
    }

    pub(super) fn verdict(&self) -> String {
        match self.waiting_in {
            Some(place) => format!("{}; it was waiting in {place}", self.outcome),
            None => self.outcome.to_string(),
        }
    }
}

/// The report of a shutdown, or of a scope that was stopped.
///
/// `main` may return it: the status is then [`exit_code`](Self::exit_code).
#[derive(Clone)]
pub struct Summary {
    pub(super) steps: Arc<Vec<Arc<Cell>>>,
    pub(super) duration: Duration,
    pub(super) deadline_status: Option<u8>,
    pub(super) cause: Cause,
    pub(super) refused_jobs: usize,
}

impl Summary {
    pub(super) fn of_nothing(cause: Cause) -> Self {
        Self { steps: Arc::default(), duration: Duration::ZERO, deadline_status: None, cause, refused_jobs: 0 }
    }

    /// Why the shutdown began. If the service failed, it is the first failure, even if a signal came before it.
    pub fn cause(&self) -> &Cause {
        &self.cause
    }

    /// How many named jobs a [`Tracker`](crate::Tracker) refused during the shutdown.
    pub fn refused_jobs(&self) -> usize {
        self.refused_jobs
    }

    pub(super) fn headline(&self) -> String {
        let all = self.steps.len();
        format!("{} of {all} steps ok in {} ms", all - self.failures().count(), self.duration.as_millis())
    }

    /// Every step, in the order in which they ended.
    pub fn steps(&self) -> impl Iterator<Item = Disposal<'_>> {
        self.steps.iter().filter_map(|cell| Disposal::of(cell))
    }

    /// The steps that did not end well.
    pub fn failures(&self) -> impl Iterator<Item = Disposal<'_>> {
        self.steps().filter(|step| !step.outcome.is_ok())
    }

    /// Whether the service did not fail, no job was refused, and every step ended well and in time.
    pub fn is_clean(&self) -> bool {
        self.cause.error().is_none()
            && self.refused_jobs == 0
            && !self.hit_deadline()
            && self.failures().next().is_none()
    }

    /// The time from the signal or call to the end of the last step.
    pub fn duration(&self) -> Duration {
        self.duration
    }

    /// Whether the deadline ended the shutdown. Any runner but an [embedded](crate::Builder::embedded) one has exited by then.
    pub fn hit_deadline(&self) -> bool {
        self.deadline_status.is_some()
    }

    /// 1 if the service failed or the deadline passed, and else 0, even if a step failed or timed out.
    ///
    /// To be stricter, ask [`is_clean`](Self::is_clean).
    pub fn exit_code(&self) -> ExitCode {
        self.status().into()
    }

    pub(super) fn status(&self) -> u8 {
        self.deadline_status.unwrap_or(self.cause.error().is_some().into())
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
        summary.field("cause", &self.cause).field("refused_jobs", &self.refused_jobs);
        summary.field("duration", &self.duration).field("hit_deadline", &self.hit_deadline());
        summary.field("steps", &self.steps().collect::<Vec<_>>()).finish()
    }
}

/// One line for the whole, and one for each failure.
impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.headline())?;
        if self.cause.error().is_some() {
            write!(formatter, "\n{}", self.cause)?;
        }
        if self.refused_jobs > 0 {
            write!(formatter, "\njobs refused: {}", self.refused_jobs)?;
        }
        self.failures().try_for_each(|step| write!(formatter, "\n{}: {}", step.component, step.verdict()))
    }
}

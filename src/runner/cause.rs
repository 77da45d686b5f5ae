//! Why a shutdown began.

use std::fmt;

/// Why a shutdown began. Errors have their sources, and credentials are masked.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// A signal, such as `SIGTERM`.
    Signal(String),
    /// Code asked for it, as with [`Runner::shutdown`](crate::Runner::shutdown).
    Requested,
    /// A task from [`Step::spawn`](crate::Step::spawn) returned an error or panicked.
    TaskFailed {
        /// The task's step.
        component: String,
        /// What went wrong.
        error: String,
    },
    /// Code called [`Runner::fail`](crate::Runner::fail).
    Failed(String),
    /// The start-up in [`Runner::run`](crate::Runner::run) returned an error or panicked.
    StartUpFailed(String),
}

impl Cause {
    /// What went wrong, if the service failed.
    pub fn error(&self) -> Option<&str> {
        match self {
            Self::Signal(_) | Self::Requested => None,
            Self::TaskFailed { error, .. } | Self::Failed(error) | Self::StartUpFailed(error) => Some(error),
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Signal(signal) => formatter.write_str(signal),
            Self::Requested => formatter.write_str("requested by the app"),
            Self::TaskFailed { component, error } => write!(formatter, "the task {component} failed: {error}"),
            Self::Failed(error) => write!(formatter, "the service failed: {error}"),
            Self::StartUpFailed(error) => write!(formatter, "start-up failed: {error}"),
        }
    }
}

//! What can go wrong while a shutdown is being planned.

use std::time::Duration;

/// Why a runner could not start, or could not take a step or an order.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The runner has no such phase.
    #[error("there is no phase `{0}`: add it with Builder::phase_before or Builder::phase_after")]
    UnknownPhase(&'static str),
    /// Two phases have one name.
    #[error("there is a phase `{0}` already")]
    DuplicatePhase(&'static str),
    /// The reserves leave no time for anything else.
    #[error("the phases reserve {reserved:?}, which leaves nothing of the deadline of {deadline:?}")]
    Overbooked {
        /// The sum of the reserves.
        reserved: Duration,
        /// The runner's deadline.
        deadline: Duration,
    },
    /// The component that is used has an earlier phase than its user.
    #[error("`{user}` (phase {user_phase}) cannot use `{used}`, which closes in the earlier phase {used_phase}")]
    ContradictsPhases {
        /// The component that was to close first.
        user: String,
        /// Its phase.
        user_phase: &'static str,
        /// The component that was to close later.
        used: String,
        /// Its phase.
        used_phase: &'static str,
    },
    /// Other uses, a scope or an ordered phase already close the two the other way round.
    #[error("`{user}` cannot use `{used}`, which must close before it: that would be a cycle")]
    Cycle {
        /// The component that was to close first.
        user: String,
        /// The component that was to close later.
        used: String,
    },
    /// The two components belong to different runners.
    #[error("`{0}` belongs to another runner")]
    OtherRunner(String),
    /// The phase, scope or component has begun to stop.
    #[error(transparent)]
    Disposed(#[from] Disposed),
    /// A runner was started after the process's one shutdown.
    #[error("this process has shut down already: to stop and start again, use a Scope or Builder::embedded")]
    AlreadyShutDown,
    /// The number is no signal, or is one that cannot begin a shutdown.
    #[error("signal {0} cannot be handled, so it cannot begin a shutdown")]
    Signal(i32),
    /// The registry already has a runner's metrics.
    #[error("cannot register the shutdown's metrics: {0}")]
    Metrics(#[from] prometheus::Error),
    /// The system refused a thread or a signal handler.
    #[error("cannot start the shutdown runner: {0}")]
    Io(#[from] std::io::Error),
}

/// New work was refused, because its component is being disposed or has been.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{component}` is disposed and takes no new work")]
pub struct Disposed {
    component: String,
}

impl Disposed {
    pub(super) fn new(component: &str) -> Self {
        Self { component: component.to_owned() }
    }

    /// The name of the component, scope or phase that refused.
    pub fn component(&self) -> &str {
        &self.component
    }
}

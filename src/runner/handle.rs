//! The runner as the app holds it.

use std::fmt;
use std::sync::Arc;

use super::engine::{Engine, Parent};
use super::{Builder, Error, Phase, Scope, Step, Summary};

/// Owns a process's one shutdown: its signals, its order and its deadline.
///
/// Clones are cheap and all mean the same runner. Dropping them disposes nothing, and the runner that has the signals
/// keeps them for the life of the process.
///
/// Disposes are polled on the runner's own threads, inside the tokio runtime that they were registered in. They can
/// spawn, sleep and do I/O as usual, and one that blocks stalls neither that runtime nor the other steps.
#[derive(Clone)]
pub struct Runner {
    pub(super) engine: Arc<Engine>,
}

impl Runner {
    /// Starts a runner with the default settings. See [`Builder::start`].
    ///
    /// # Errors
    /// When the process has shut down, or the system refuses a thread or a signal handler.
    #[track_caller]
    pub fn start() -> Result<Self, Error> {
        Self::builder().start()
    }

    /// The settings, for a runner that differs from [`Runner::start`]'s.
    pub fn builder() -> Builder {
        Builder::new()
    }

    /// Describes a step of `phase`. One of the step's last methods, such as [`Step::dispose`], registers it.
    ///
    /// The name becomes a metric label, so keep ids out of it. Several steps may share one.
    #[track_caller]
    pub fn step(&self, phase: Phase, name: impl Into<String>) -> Step<'_> {
        Step::new(self, Parent::Phase(phase), name.into())
    }

    /// Adds a [`Scope`] to `phase`: a tree of steps that can also be stopped alone.
    ///
    /// # Errors
    /// When the phase is unknown or has begun.
    pub fn scope(&self, phase: Phase, name: impl Into<String>) -> Result<Scope, Error> {
        Scope::new(self, Parent::Phase(phase), name.into())
    }

    /// Waits for a signal or a call to begin the shutdown, and then until every step has ended or been abandoned.
    ///
    /// Return from `main` soon after: the deadline stays armed until the process is gone, so it also ends a runtime
    /// that hangs on drop. If the deadline comes first, the process ends there and this never returns.
    ///
    /// Any number of tasks may wait, and all get the same summary. Dropping the future does not affect the shutdown.
    ///
    /// If the shutdown begins before the first wait, the steps wait for that, so that start-up can register them all.
    /// They start without it after half of the time that no phase has reserved.
    pub async fn wait(&self) -> Summary {
        self.engine.expect_shutdown();
        self.engine.summary.wait().await.clone()
    }

    /// Begins the shutdown as SIGTERM would, and returns at once. It does nothing when the shutdown has begun.
    pub fn trigger(&self) {
        self.engine.begin(None);
        // A worker does this too, but the caller may look at readiness before it gets there.
        self.engine.stopping.cancel();
    }

    /// [`trigger`](Self::trigger), then [`wait`](Self::wait). A dispose that awaits this waits for itself.
    pub async fn shutdown(&self) -> Summary {
        self.trigger();
        self.wait().await
    }

    /// Whether the shutdown has begun.
    pub fn is_stopping(&self) -> bool {
        self.engine.lock().lifecycle.has_begun()
    }

    /// Completes when the shutdown begins, which is before the drain delay and before any phase.
    ///
    /// The runner does not wait for whoever awaits this. Work that must finish belongs in a step.
    pub fn stopping(&self) -> impl Future<Output = ()> + Send + use<> {
        self.engine.stopping.clone().cancelled_owned()
    }
}

impl fmt::Debug for Runner {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Runner").field("stopping", &self.is_stopping()).finish_non_exhaustive()
    }
}

//! The runner as the app holds it.

use std::fmt;
use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;

use super::dispose::describe;
use super::engine::{Engine, Parent};
use super::{BoxError, Builder, Cause, DisposeResult, Error, Phase, Scope, Step, Summary, process};
use crate::journal::{Event, Flushed};

/// A backend that is down must not hold the exit. What it missed is rebuilt from the journal.
const FLUSH_TIME: Duration = Duration::from_secs(1);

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
    /// Starts a runner with the default settings. See [`Builder::start`], and prefer [`Runner::run`].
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
    /// They wait for at most half of the deadline. [`Runner::run`] cancels the start-up instead.
    pub async fn wait(&self) -> Summary {
        process::note_other_listeners(self);
        self.engine.expect_shutdown();
        self.engine.summary.wait().await.clone()
    }

    /// Begins the shutdown as SIGTERM would, and returns at once. It does nothing when the shutdown has begun.
    pub fn trigger(&self) {
        self.engine.begin(Cause::Requested, None);
        // A worker does this too, but the caller may look at readiness before it gets there.
        self.engine.stopping.cancel();
    }

    /// Fails the service: the shutdown begins, unless it has, and the exit status is 1. It returns at once.
    #[track_caller]
    pub fn fail(&self, error: impl Into<BoxError>) {
        self.engine.begin(Cause::Failed(describe(&*error.into())), Some(Location::caller()));
        self.engine.stopping.cancel();
    }

    /// Calls `flush` on a thread of its own after every other step, and waits for it for at most a second.
    ///
    /// By then the shutdown's spans are closed and [`Builder::on_step_end`] has heard of every step. So this is the
    /// place to flush a tracer or a metrics exporter of any crate and version.
    ///
    /// # Errors
    /// When the shutdown is already past this point.
    #[track_caller]
    pub fn flush_telemetry<R: DisposeResult>(&self, flush: impl FnOnce() -> R + Send + 'static) -> Result<(), Error> {
        self.flush_last("telemetry", false, flush)
    }

    /// `sends_spans` says that `flush` exports the spans whose ids are in the journal.
    #[track_caller]
    pub(super) fn flush_last<R: DisposeResult>(
        &self,
        name: &str,
        sends_spans: bool,
        flush: impl FnOnce() -> R + Send + 'static,
    ) -> Result<(), Error> {
        let engine = Arc::downgrade(&self.engine);
        let mut step = self.step(Phase::TRACES, name).timeout(FLUSH_TIME);
        step.recipe.is_ours = true;
        let registered = step.dispose_blocking(move || -> Result<(), BoxError> {
            let Some(engine) = engine.upgrade() else { return Ok(()) };
            engine.log.flush(FLUSH_TIME / 2);
            engine.close_abandoned_spans();
            engine.spans.close_root();
            flush().into_result()?;
            if sends_spans && engine.spans.are_exported() {
                engine.recorder.write(Event::Flushed(Flushed { root: true }));
            }
            Ok(())
        });
        registered.map(drop)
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

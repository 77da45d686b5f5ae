//! Waits for jobs in flight.

mod jobs;
mod output;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::task::Poll;

use futures_util::FutureExt;
use tokio::task::JoinHandle;
use tokio_util::task::task_tracker::TaskTrackerToken;

use self::jobs::{CloseOnDrop, Jobs, NamedJob};
use super::dispose::{describe, describe_panic};
use super::engine::StepKind;
use super::strands::CutOnDrop;
use super::{Component, DisposeResult, Disposed, Error, Step};

/// Counts jobs in flight. Its step refuses new ones and waits for the rest.
///
/// A consumer may hand over what it has already taken: the tracker takes jobs until the [tasks](Step::spawn) that
/// stop beside it have ended.
///
/// The step's note reads "56 of 56 in 211 ms", and names the jobs that were left if its time runs out. The step fails
/// if a job fails or panics during the drain. A named job that is refused is reported too.
///
/// ```
/// # use lastgasp::{Phase, Runner};
/// # #[tokio::main] async fn main() -> Result<(), lastgasp::Error> {
/// # let runner = Runner::builder().embedded().start()?;
/// let jobs = runner.step(Phase::WORKERS, "jobs").tracker()?;
/// jobs.spawn("invoice 17", async { /* ... */ })?;
///
/// runner.shutdown().await;
/// assert!(jobs.enter().is_err());
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Tracker {
    component: Component,
    jobs: Arc<Jobs>,
}

/// One job in flight, until it is dropped. If a panic drops a named one, the job has failed.
#[derive(Debug)]
#[must_use = "the job counts as finished when this is dropped"]
pub struct InFlight {
    name: Option<NamedJob>,
    _token: TaskTrackerToken,
}

impl Step<'_> {
    /// Registers a [`Tracker`], which this step drains.
    ///
    /// # Errors
    /// See [`Step`].
    pub fn tracker(mut self) -> Result<Tracker, Error> {
        let jobs = Arc::new(Jobs::new(&self.recipe.name, &self.runner.engine));
        self.recipe.kind = StepKind::Tracker;
        self.recipe.drain = Some(jobs.clone());
        let engine = Arc::downgrade(&self.runner.engine);
        let closing = CloseOnDrop(jobs.clone());
        let cut = CutOnDrop(jobs.strands.clone());
        let component = self.register(|id| {
            Box::pin(async move {
                let _cut = cut;
                let CloseOnDrop(jobs) = &closing;
                let is_fed = || engine.upgrade().is_some_and(|engine| engine.lock().is_fed(id));
                jobs.begin_drain(is_fed());
                // The engine polls again when a task ends.
                std::future::poll_fn(|_| if is_fed() { Poll::Pending } else { Poll::Ready(()) }).await;
                Ok(jobs.finish_drain().await?)
            })
        })?;
        Ok(Tracker { component, jobs })
    }
}

impl Tracker {
    /// Counts a job until the guard is dropped. It takes no lock and does not allocate.
    ///
    /// # Errors
    /// When the drain has begun. While tasks stop beside the tracker, that is at most a second later, so that a loop
    /// which runs until it is refused does end. A job that was let in is always waited for.
    #[inline]
    pub fn enter(&self) -> Result<InFlight, Disposed> {
        match self.jobs.admit_guard() {
            Some(token) => Ok(InFlight { name: None, _token: token }),
            None => Err(self.jobs.refuse(None)),
        }
    }

    /// As [`enter`](Self::enter), with a name for the report in case the job does not finish.
    ///
    /// # Errors
    /// As for [`enter`](Self::enter).
    pub fn enter_named(&self, name: impl Into<String>) -> Result<InFlight, Disposed> {
        self.named(self.jobs.admit_guard(), name.into())
    }

    /// Spawns a named job. If the drain's time runs out, the job is dropped and its handle gives `None`.
    ///
    /// A job that panics or returns an `Err` has failed. To have the text of any error type in the report, use
    /// [`spawn_fallible`](Self::spawn_fallible).
    ///
    /// # Errors
    /// When the drain has begun, and the tasks beside the tracker have ended.
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub fn spawn<F>(&self, name: impl Into<String>, job: F) -> Result<JoinHandle<Option<F::Output>>, Disposed>
    where
        F: Future<Output: Send> + Send + 'static,
    {
        let in_flight = self.named(self.jobs.admit(), name.into())?;
        Ok(tokio::spawn(self.jobs.strands.watch(async move {
            let result = AssertUnwindSafe(job).catch_unwind().await;
            match result.as_ref().map_or_else(|panic| Some(describe_panic(&**panic)), output::error_in) {
                Some(error) => in_flight.record_failure(error),
                None => drop(in_flight),
            }
            result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })))
    }

    /// As [`spawn`](Self::spawn), for a job whose result nobody awaits. Its error is logged, in the drain or not.
    ///
    /// # Errors
    /// As for [`spawn`](Self::spawn).
    pub fn spawn_fallible<F>(&self, name: impl Into<String>, job: F) -> Result<(), Disposed>
    where
        F: Future<Output: DisposeResult> + Send + 'static,
    {
        let name = name.into();
        let jobs = self.jobs.clone();
        let logged = self.spawn(name.clone(), async move {
            let result = job.await.into_result().map_err(|error| describe(&*error));
            result.inspect_err(|error| jobs.log_failure(&name, error))
        });
        logged.map(drop)
    }

    /// Completes when the drain begins, so that a long job can stop at a good point.
    pub fn closed(&self) -> impl Future<Output = ()> + Send + use<> {
        self.jobs.draining.clone().cancelled_owned()
    }

    /// The tracker's step, for [`Component::uses`] and [`Component::dispose`].
    pub fn component(&self) -> &Component {
        &self.component
    }

    fn named(&self, token: Option<TaskTrackerToken>, name: String) -> Result<InFlight, Disposed> {
        match token {
            Some(token) => Ok(InFlight { name: Some(self.jobs.list(name)), _token: token }),
            None => Err(self.jobs.refuse(Some(name))),
        }
    }
}

impl InFlight {
    fn record_failure(mut self, error: String) {
        if let Some(name) = &mut self.name {
            name.error = Some(error);
        }
    }
}

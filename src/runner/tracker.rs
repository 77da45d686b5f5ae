//! Waits for work in flight.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::roster::{Listed, Roster};
use super::{Component, Disposed, Error, Step};

/// Counts jobs in flight. Its step refuses new ones and waits for the rest.
///
/// The step's note reads "56 of 56 in 211 ms". If its time runs out, it names the jobs that were left.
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
    shared: Arc<Shared>,
}

/// Shared by the jobs and, until it starts, the step. The step goes on when the last of them drops the sender.
type Presence = oneshot::Sender<()>;

#[derive(Debug)]
struct Shared {
    presence: Weak<Presence>,
    roster: Arc<Roster>,
    at_start: AtomicUsize,
    closed: CancellationToken,
    cut: CancellationToken,
}

/// One job in flight, until it is dropped.
#[derive(Debug)]
#[must_use = "the job counts as finished when this is dropped"]
pub struct InFlight {
    _name: Option<Listed>,
    _presence: Arc<Presence>,
}

impl Step<'_> {
    /// Registers a [`Tracker`], which this step drains.
    ///
    /// # Errors
    /// See [`Step`].
    pub fn tracker(self) -> Result<Tracker, Error> {
        let (presence, all_gone) = oneshot::channel();
        let presence = Arc::new(presence);
        let (roster, at_start, closed, cut) = Default::default();
        let shared = Arc::new(Shared { presence: Arc::downgrade(&presence), roster, at_start, closed, cut });

        let (counts, drain) = (shared.clone(), shared.clone());
        let progress = move |time| {
            let left = counts.presence.strong_count();
            counts.roster.describe(counts.at_start.load(Relaxed).saturating_sub(left), left, time)
        };
        // These fire also when the step times out or is skipped.
        let guards = (shared.closed.clone().drop_guard(), shared.cut.clone().drop_guard());
        let component = self.progress(Box::new(progress)).dispose(async move || {
            let (close, _cut) = guards;
            drain.at_start.store(Arc::strong_count(&presence) - 1, Relaxed);
            drop((presence, close));
            let _ = all_gone.await;
        })?;
        Ok(Tracker { component, shared })
    }
}

impl Tracker {
    /// Counts a job until the guard is dropped. It takes no lock and does not allocate.
    ///
    /// # Errors
    /// When the drain has begun. A job that was let in is always waited for.
    #[inline]
    pub fn enter(&self) -> Result<InFlight, Disposed> {
        self.component.ensure_live()?;
        let presence = self.shared.presence.upgrade().ok_or_else(|| Disposed::new(self.component.name()))?;
        Ok(InFlight { _name: None, _presence: presence })
    }

    /// As [`enter`](Self::enter), with a name for the report in case the job does not finish.
    ///
    /// # Errors
    /// When the drain has begun.
    pub fn enter_named(&self, name: impl Into<String>) -> Result<InFlight, Disposed> {
        let mut job = self.enter()?;
        job._name = Some(self.shared.roster.list(name.into()));
        Ok(job)
    }

    /// Spawns a named job. If the drain's time runs out, the job is dropped and its handle gives `None`.
    ///
    /// # Errors
    /// When the drain has begun.
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub fn spawn<F>(&self, name: impl Into<String>, job: F) -> Result<JoinHandle<Option<F::Output>>, Disposed>
    where
        F: Future<Output: Send> + Send + 'static,
    {
        let (in_flight, cut) = (self.enter_named(name)?, self.shared.cut.clone());
        Ok(tokio::spawn(async move {
            let _in_flight = in_flight;
            cut.run_until_cancelled(job).await
        }))
    }

    /// Completes when the drain begins, so that a long job can stop at a good point.
    pub fn closed(&self) -> impl Future<Output = ()> + Send + use<> {
        self.shared.closed.clone().cancelled_owned()
    }

    /// The tracker's step, for [`Component::uses`] and [`Component::dispose`].
    pub fn component(&self) -> &Component {
        &self.component
    }
}

//! A step that has been registered.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::engine::Cell;
use super::{Disposed, Error, Outcome, Runner};

/// A handle on a registered step. Dropping it changes nothing: the step still runs at its turn.
#[derive(Clone)]
pub struct Component {
    pub(super) cell: Arc<Cell>,
    pub(super) runner: Runner,
}

impl Component {
    /// The step's name, after those of its scopes.
    pub fn name(&self) -> &str {
        &self.cell.name
    }

    /// Says that this component uses `other`, so that `other` closes only after this one has ended.
    ///
    /// ```
    /// # use lastgasp::{Error, Phase, Runner};
    /// # let runner = Runner::builder().embedded().start()?;
    /// let database = runner.step(Phase::RESOURCES, "database").dispose(async || {})?;
    /// let cache = runner.step(Phase::RESOURCES, "cache").dispose(async || {})?;
    /// cache.uses(&database)?;
    /// assert!(matches!(database.uses(&cache), Err(Error::Cycle { .. })));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// When the phases or other orders demand the opposite, or either of the two has begun to stop.
    pub fn uses(&self, other: &Self) -> Result<&Self, Error> {
        if !Arc::ptr_eq(&self.runner.engine, &other.runner.engine) {
            return Err(Error::OtherRunner(other.name().to_owned()));
        }
        self.runner.engine.lock().plan.add_use(&self.cell, &other.cell).map(|()| self)
    }

    /// Refuses new work from the moment that the dispose starts. It costs one atomic load.
    ///
    /// It does not hold the dispose back. For work that must be waited for, use a [`Tracker`](crate::Tracker).
    ///
    /// # Errors
    /// When the component is being disposed, or has been.
    #[inline]
    pub fn ensure_live(&self) -> Result<(), Disposed> {
        if self.cell.refuses_work.load(Acquire) { Err(Disposed::new(self.name())) } else { Ok(()) }
    }

    /// Disposes the component now, whatever the order says, and waits until its step has ended.
    ///
    /// The dispose runs at most once. Every caller gets the same outcome, and a shutdown waits for the same run.
    /// Once this future has been polled, dropping it does not stop the dispose.
    pub async fn dispose(&self) -> Outcome {
        let on_end = self.cell.on_end.notified();
        self.cell.refuses_work.store(true, Release);
        self.runner.engine.change(|state| state.ask(self.cell.id));
        if self.cell.ended.get().is_none() {
            on_end.await;
        }
        self.cell.ended.get().expect("waiters are told after the end").outcome.clone()
    }
}

impl fmt::Debug for Component {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Component").field(&self.name()).finish()
    }
}

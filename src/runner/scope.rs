//! Trees of steps, for plugins and hot reload.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::SetOnce;

use super::engine::{Id, Parent, bounded};
use super::{Error, Runner, Step, Summary};

/// A part of the service that stops as a whole: with its phase, or alone for a reload.
///
/// A scope stops root first. Its own steps run, then its child scopes, and its listeners are dropped last. Steps are
/// named by their path, such as `plugins/weather/poller`. Dropping the handle leaves the scope in the plan.
///
/// ```
/// # use lastgasp::{Error, Phase, Runner, Scope};
/// fn load_weather(plugins: &Scope) -> Result<Scope, Error> {
///     let weather = plugins.child("weather")?;
///     weather.step("poller").spawn(async |stop| stop.cancelled().await)?;
///     Ok(weather)
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), Error> {
/// # let runner = Runner::builder().embedded().start()?;
/// let plugins = runner.scope(Phase::WORKERS, "plugins")?;
/// let weather = load_weather(&plugins)?;
///
/// // A hot reload.
/// assert!(weather.stop().await.is_clean());
/// load_weather(&plugins)?;
///
/// assert_eq!(runner.shutdown().await.steps().count(), 1);
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Scope {
    runner: Runner,
    id: Id,
    name: Arc<str>,
    summary: Arc<SetOnce<Summary>>,
}

impl Scope {
    pub(super) fn new(runner: &Runner, parent: Parent, name: String) -> Result<Self, Error> {
        let plan = &mut runner.engine.lock().plan;
        let id = plan.add_scope(parent, name.clone())?;
        Ok(Self { runner: runner.clone(), id, name: name.into(), summary: plan.groups[id.index].summary.clone() })
    }

    /// The scope's path, such as `plugins/weather`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Limits the scope, children included. When its time is up, its running steps time out and the rest are skipped.
    ///
    /// A reload has no deadline, so without a timeout a dispose that hangs holds [`stop`](Self::stop) for ever.
    pub fn set_timeout(&self, timeout: Duration) {
        let plan = &mut self.runner.engine.lock().plan;
        if let Ok(group) = plan.accepting(self.as_parent()) {
            plan.groups[group].timeout = Some(bounded(timeout));
            plan.declares_time = true;
        }
    }

    /// Describes one of the scope's own steps.
    #[track_caller]
    pub fn step(&self, name: &str) -> Step<'_> {
        Step::new(&self.runner, self.as_parent(), format!("{}/{name}", self.name))
    }

    /// Adds a scope that stops after this one's own steps.
    ///
    /// # Errors
    /// When this scope has begun to stop.
    pub fn child(&self, name: &str) -> Result<Self, Error> {
        Self::new(&self.runner, self.as_parent(), format!("{}/{name}", self.name))
    }

    /// Calls `listener` with a step's name just before each dispose in or under this scope.
    ///
    /// The call is part of that step: its time counts, and a panic fails the step, although the dispose still runs.
    ///
    /// # Errors
    /// When this scope has begun to stop.
    pub fn on_dispose(&self, listener: impl Fn(&str) + Send + Sync + 'static) -> Result<(), Error> {
        let plan = &mut self.runner.engine.lock().plan;
        let group = plan.accepting(self.as_parent())?;
        plan.groups[group].listeners.push(Arc::new(listener));
        Ok(())
    }

    /// Stops the scope without a shutdown, and waits until every step under it has ended or been abandoned.
    ///
    /// The runner then forgets it, and nothing goes into the journal. To start it again, make a new one of that name.
    /// Components outside that use one inside are not stopped.
    ///
    /// Every caller gets the same summary. Once this future has been polled, dropping it does not stop the stopping.
    pub async fn stop(&self) -> Summary {
        self.runner.engine.change(|state| {
            if state.plan.has_scope(self.id) {
                state.open(self.id.index, state.now());
            }
        });
        self.summary.wait().await.clone()
    }

    fn as_parent(&self) -> Parent<'_> {
        Parent::Scope(self.id, &self.name)
    }
}

impl fmt::Debug for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Scope").field(&self.name).finish()
    }
}

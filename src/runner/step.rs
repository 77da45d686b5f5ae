//! Registers one step.

use std::fmt;
use std::panic::Location;
use std::time::Duration;

use super::engine::{DisposeFuture, Id, Parent, Recipe, StepKind, bounded};
use super::{Component, Dispose, DisposeResult, Error, Runner};

/// A step that is being described. Its last method says what it does, and registers it.
///
/// Each of those fails when the phase is unknown, or when the phase or scope has begun to stop. The dispose is then
/// dropped without being run.
///
/// An error or a panic in a dispose is recorded, and the other steps still run.
#[must_use = "a step is registered by `dispose`, `dispose_blocking`, `own`, `spawn`, `tracker` or `serve`"]
pub struct Step<'a> {
    pub(super) runner: &'a Runner,
    pub(super) parent: Parent<'a>,
    pub(super) recipe: Recipe,
    pub(super) is_optional: bool,
}

impl<'a> Step<'a> {
    #[track_caller]
    pub(super) fn new(runner: &'a Runner, parent: Parent<'a>, name: String) -> Self {
        let at = Location::caller();
        Self {
            runner,
            parent,
            recipe: Recipe {
                name,
                at,
                function: "",
                timeout: None,
                kind: StepKind::Async,
                is_ours: false,
                drain: None,
            },
            is_optional: false,
        }
    }

    /// Limits the step. When the time is up its future is dropped, or abandoned if it blocks, and the shutdown goes on.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.recipe.timeout = Some(bounded(timeout));
        self
    }

    /// Registers an async dispose, which may return `()` or a `Result`.
    ///
    /// ```
    /// # use lastgasp::{Phase, Runner};
    /// # #[tokio::main] async fn main() -> Result<(), lastgasp::Error> {
    /// # let runner = Runner::builder().embedded().start()?;
    /// # let mut socket = tokio::io::sink();
    /// use tokio::io::AsyncWriteExt;
    ///
    /// runner.step(Phase::RESOURCES, "socket").dispose(async move || socket.shutdown().await)?;
    /// assert!(runner.shutdown().await.is_clean());
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// See [`Step`].
    pub fn dispose<F>(mut self, dispose: impl FnOnce() -> F + Send + 'static) -> Result<Component, Error>
    where
        F: Future<Output: DisposeResult> + Send + 'static,
    {
        self.recipe.function = std::any::type_name_of_val(&dispose);
        self.register(|_| Box::pin(async move { dispose().await.into_result() }))
    }

    /// Registers a dispose that blocks. It gets a thread to itself, and is abandoned there if it overruns.
    ///
    /// # Errors
    /// See [`Step`].
    pub fn dispose_blocking<R: DisposeResult>(
        mut self,
        dispose: impl FnOnce() -> R + Send + 'static,
    ) -> Result<Component, Error> {
        self.recipe.kind = StepKind::Blocking;
        self.recipe.function = std::any::type_name_of_val(&dispose);
        self.register(|_| Box::pin(async move { dispose().into_result() }))
    }

    /// Registers an object that disposes itself, and drops it afterwards. To keep using it, pass an `Arc`.
    ///
    /// # Errors
    /// See [`Step`].
    pub fn own(self, object: impl Dispose) -> Result<Component, Error> {
        self.register(|_| Box::pin(async move { object.dispose().await.into_result() }))
    }

    pub(super) fn register(self, future: impl FnOnce(Id) -> DisposeFuture) -> Result<Component, Error> {
        let cell = self.runner.engine.add_step(self.parent, self.recipe, future)?;
        Ok(Component { cell, runner: self.runner.clone() })
    }
}

impl fmt::Debug for Step<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Step").field(&self.recipe.name).finish()
    }
}

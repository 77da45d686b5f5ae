//! Registers one step.

use std::fmt;
use std::panic::Location;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::dispose::{BoxError, describe, describe_panic};
use super::engine::{DisposeFuture, DrainNote, Parent, Recipe, bounded};
use super::{Component, Dispose, DisposeResult, Error, Runner};
use crate::journal::mask_own;

/// A step that is being described. Its last method says what it does, and registers it.
///
/// Each of those fails when the phase is unknown, or when the phase or scope has begun to stop. The dispose is then
/// dropped without being run.
///
/// An error or a panic in a dispose is recorded, and the other steps still run.
#[must_use = "a step is registered by `dispose`, `dispose_blocking`, `own`, `spawn`, `tracker` or `serve`"]
pub struct Step<'a> {
    runner: &'a Runner,
    parent: Parent<'a>,
    recipe: Recipe,
}

impl<'a> Step<'a> {
    #[track_caller]
    pub(super) fn new(runner: &'a Runner, parent: Parent<'a>, name: String) -> Self {
        let at = Location::caller();
        Self {
            runner,
            parent,
            recipe: Recipe { name, at, timeout: None, blocks: false, is_ours: false, progress: None },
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
    pub fn dispose<F>(self, dispose: impl FnOnce() -> F + Send + 'static) -> Result<Component, Error>
    where
        F: Future<Output: DisposeResult> + Send + 'static,
    {
        self.register(Box::pin(async move { dispose().await.into_result() }))
    }

    /// Registers a dispose that blocks. It gets a thread to itself, and is abandoned there if it overruns.
    ///
    /// # Errors
    /// See [`Step`].
    pub fn dispose_blocking<R: DisposeResult>(
        mut self,
        dispose: impl FnOnce() -> R + Send + 'static,
    ) -> Result<Component, Error> {
        self.recipe.blocks = true;
        self.register(Box::pin(async move { dispose().into_result() }))
    }

    /// Registers an object that disposes itself, and drops it afterwards. To keep using it, pass an `Arc`.
    ///
    /// # Errors
    /// See [`Step`].
    pub fn own(self, object: impl Dispose) -> Result<Component, Error> {
        self.register(Box::pin(async move { object.dispose().await.into_result() }))
    }

    /// Spawns a task now. The step cancels the task's token and waits for it to return, or aborts it on a timeout.
    ///
    /// A task that fails earlier does not begin the shutdown. Its error is logged, and becomes the step's.
    ///
    /// ```
    /// # use lastgasp::{Phase, Runner};
    /// # #[tokio::main] async fn main() -> Result<(), lastgasp::Error> {
    /// # let runner = Runner::builder().embedded().start()?;
    /// # let (_orders, mut queue) = tokio::sync::mpsc::channel::<u32>(1);
    /// runner.step(Phase::WORKERS, "orders").spawn(async move |stop| {
    ///     while let Some(Some(order)) = stop.run_until_cancelled(queue.recv()).await {
    ///         println!("shipping {order}"); // Runs to its end, even if the shutdown begins meanwhile.
    ///     }
    /// })?;
    /// # assert!(runner.shutdown().await.is_clean());
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// See [`Step`].
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub fn spawn<F>(self, task: impl FnOnce(CancellationToken) -> F) -> Result<Component, Error>
    where
        F: Future<Output: DisposeResult> + Send + 'static,
    {
        let stop = CancellationToken::new();
        let (task, asked, name) = (task(stop.clone()), stop.clone(), self.recipe.name.clone());
        // A set aborts its task when it is dropped.
        let mut running = tokio::task::JoinSet::new();
        running.spawn(async move {
            let result = task.await.into_result();
            if let Some(error) = result.as_ref().err().filter(|_| !asked.is_cancelled()) {
                tracing::error!(component = name, "task failed: {}", mask_own(&describe(&**error)));
            }
            result
        });
        self.dispose(async move || -> Result<(), BoxError> {
            stop.cancel();
            match running.join_next().await.expect("the set has one task") {
                Ok(result) => result,
                Err(error) => Err(error.try_into_panic().map_or_else(Into::into, |it| describe_panic(&*it).into())),
            }
        })
    }

    pub(super) fn progress(mut self, progress: DrainNote) -> Self {
        self.recipe.progress = Some(progress);
        self
    }

    #[cfg(feature = "otel")]
    pub(super) fn ours(mut self) -> Self {
        self.recipe.is_ours = true;
        self
    }

    fn register(self, future: DisposeFuture) -> Result<Component, Error> {
        let cell = self.runner.engine.add_step(self.parent, self.recipe, future)?;
        Ok(Component { cell, runner: self.runner.clone() })
    }
}

impl fmt::Debug for Step<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Step").field(&self.recipe.name).finish()
    }
}

//! A background task that its step stops, and whose failure stops the service.

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

use super::dispose::{describe, describe_panic};
use super::drain::Drain;
use super::engine::StepKind;
use super::strands::{CutOnDrop, Strands};
use super::{Cause, Component, DisposeResult, Error, Step};

impl Drain for Strands {
    fn strands(&self) -> &Strands {
        self
    }
}

impl Step<'_> {
    /// Lets the service carry on if this step's [task](Self::spawn) fails. The error is logged, and becomes the step's.
    pub fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }

    /// Spawns a task now. The step cancels the task's token and waits for it to return, or drops it on a timeout.
    ///
    /// If the task returns an error or panics while the service runs, the shutdown begins and the status is 1, unless
    /// the step is [`optional`](Self::optional). A task that returns without an error has simply finished.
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
    pub fn spawn<F>(mut self, task: impl FnOnce(CancellationToken) -> F) -> Result<Component, Error>
    where
        F: Future<Output: DisposeResult> + Send + 'static,
    {
        let strands = Arc::new(Strands::default());
        self.recipe.kind = StepKind::Task;
        self.recipe.drain = Some(strands.clone());
        self.recipe.function = std::any::type_name_of_val(&task);
        self.supervise(strands, task)
    }

    pub(super) fn supervise<F>(
        self,
        strands: Arc<Strands>,
        task: impl FnOnce(CancellationToken) -> F,
    ) -> Result<Component, Error>
    where
        F: Future<Output: DisposeResult> + Send + 'static,
    {
        let stop = CancellationToken::new();
        let task = task(stop.clone());
        let task = AssertUnwindSafe(async { task.await.into_result().map_err(|error| describe(&*error)) });

        let asked = Arc::new(AtomicBool::new(false));
        let is_asked = asked.clone();
        let engine = Arc::downgrade(&self.runner.engine);
        let ledger = self.runner.engine.ledger.clone();
        let component = self.recipe.name.clone();
        let is_optional = self.is_optional;
        let running = tokio::spawn(strands.watch(async move {
            let mut task = pin!(task.catch_unwind());
            // Read before each poll, because a task may begin the shutdown itself and then return its error.
            let mut was_serving = true;
            let polled = std::future::poll_fn(|context| {
                was_serving = !ledger.is_open() && !is_asked.load(Acquire);
                task.as_mut().poll(context)
            });
            let result = polled.await.unwrap_or_else(|panic| Err(describe_panic(&*panic)));
            if let Err(error) = &result
                && was_serving
                && let Some(engine) = engine.upgrade()
            {
                let cause = Cause::TaskFailed { component, error: error.clone() };
                if is_optional { engine.log.error(cause.to_string()) } else { engine.begin(cause, None) }
            }
            result
        }));

        let cut = CutOnDrop(strands);
        let drain = self.recipe.drain.clone();
        self.register(|_| {
            Box::pin(async move {
                let _cut = cut;
                asked.store(true, Release);
                drain.inspect(|drain| drain.begin());
                stop.cancel();
                Ok(running.await?.unwrap_or(Ok(()))?)
            })
        })
    }
}

//! The entry point that wraps a service's start-up.

use std::panic::{AssertUnwindSafe, Location};

use futures_util::FutureExt;

use super::dispose::{describe, describe_panic};
use super::process::say;
use super::{BoxError, Builder, Cause, Runner, Summary};

impl Runner {
    /// Starts a runner with the default settings, runs `start_up`, and waits for the shutdown. See [`Builder::run`].
    #[track_caller]
    pub fn run(start_up: impl AsyncFnOnce(Self) -> Result<(), BoxError>) -> impl Future<Output = Summary> {
        Self::builder().run(start_up)
    }
}

impl Builder {
    /// Starts the runner, runs `start_up`, which registers the steps, and then [waits](Runner::wait) for the shutdown.
    ///
    /// - If `start_up` returns an error or panics, what it has registered is disposed at once, with no drain delay.
    ///   The summary then has [`Cause::StartUpFailed`] and the status 1.
    /// - A signal drops `start_up` at its next `await`. Only then do the steps run.
    ///
    /// The closure's locals are dropped when it returns. Move whatever must live on into a step.
    ///
    /// ```no_run
    /// use lastgasp::{Phase, Runner, Summary};
    /// # struct Pool;
    /// # impl Pool { async fn close(&self) {} }
    /// # async fn connect() -> std::io::Result<Pool> { Ok(Pool) }
    ///
    /// #[tokio::main]
    /// async fn main() -> Summary {
    ///     Runner::builder()
    ///         .service("orders")
    ///         .run(async |runner| {
    ///             let pool = connect().await?;
    ///             runner.step(Phase::RESOURCES, "database").dispose(async move || pool.close().await)?;
    ///             Ok(())
    ///         })
    ///         .await
    /// }
    /// ```
    #[track_caller]
    pub fn run(self, start_up: impl AsyncFnOnce(Runner) -> Result<(), BoxError>) -> impl Future<Output = Summary> {
        let at = Location::caller();
        async move {
            let runner = match self.start_at(at, true) {
                Ok(runner) => runner,
                Err(error) => {
                    let cause = Cause::StartUpFailed(describe(&error));
                    say(&cause.to_string());
                    return Summary::of_nothing(cause);
                }
            };
            let starting = EndOfStartUp(&runner);
            let start_up = AssertUnwindSafe(async { start_up(runner.clone()).await }).catch_unwind();
            let error = tokio::select! {
                biased;
                () = runner.stopping() => None,
                result = start_up => match result {
                    Ok(result) => result.err().map(|error| describe(&*error)),
                    Err(panic) => Some(describe_panic(&*panic)),
                },
            };
            if let Some(error) = error {
                runner.engine.begin(Cause::StartUpFailed(error), None);
            }
            drop(starting);
            runner.wait().await
        }
    }
}

/// Lets the steps run, also if the whole of `run` is dropped.
struct EndOfStartUp<'a>(&'a Runner);

impl Drop for EndOfStartUp<'_> {
    fn drop(&mut self) {
        self.0.engine.expect_shutdown();
    }
}

//! The rehearsal: starts the app, puts requests in flight, sends SIGTERM and reports.

mod progress;
mod ready;
mod requests;

use std::sync::Arc;
use std::time::Duration;

use hyper::Uri;
use nix::sys::signal::{Signal, kill};
use nix::unistd::getpid;
pub use requests::Target;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::console::say;
use crate::export::Report;
use crate::supervisor::{Ended, Plan, Policy, Prepared, Recording, Signals};

/// Once the app is dead its connections close at once; this only bounds one that a proxy holds.
const CONNECTIONS_CLOSE: Duration = Duration::from_millis(250);

/// How to exercise the app.
#[derive(Debug)]
pub struct Rehearsal {
    /// Answers once the app is ready.
    pub ready: Option<Uri>,
    /// How long the app may take to become ready.
    pub ready_timeout: Duration,
    /// What to have in flight.
    pub requests: Vec<Target>,
    /// From the requests to the signal.
    pub signal_after: Duration,
    /// From the signal until what is left is killed.
    pub deadline: Duration,
}

/// Why there is no report.
#[derive(Debug)]
pub enum Failure {
    /// The rehearsal could not be done.
    Unable(String),
    /// This signal called it off.
    Interrupted(i32),
}

/// Rehearses the shutdown of `plan`'s command.
pub fn check(plan: Plan, rehearsal: Rehearsal) -> Result<Report, Failure> {
    let signals = Signals::block();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| Failure::Unable(format!("cannot start a runtime: {error}")))?;
    let wants_probe = plan.probe;
    let prepared = plan.prepare(None);
    prepared.warnings.iter().for_each(say);
    if let Some(why) = prepared.probe.as_ref().err().filter(|_| wants_probe) {
        say(format_args!("probe skipped: {why}"));
    }
    let recording =
        prepared.recording.clone().map_err(|error| Failure::Unable(format!("cannot open a journal: {error}")))?;
    let app = prepared.start(signals).map_err(|(message, _)| Failure::Unable(message))?;

    let app_gone = CancellationToken::new();
    let (ended, exercised) = std::thread::scope(|scope| {
        let exercise = scope.spawn(|| runtime.block_on(exercise(&rehearsal, &prepared, &recording, &app_gone)));
        let ended = app.watch(Policy { deadline: Some(rehearsal.deadline), ..Policy::default() }, || {});
        app_gone.cancel();
        (ended, exercise.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    runtime.shutdown_background();
    let journal = recording.read();
    recording.remove(true);
    exercised.map_err(Failure::Unable)?;
    match ended {
        Ended::Interrupted(signal) => Err(Failure::Interrupted(signal)),
        Ended::Exited(status) => Report::of(&journal.map_err(Failure::Unable)?)
            .ok_or_else(|| Failure::Unable(format!("the app ended with status {status} before the signal"))),
    }
}

/// Runs beside the init loop, which it steers with signals to this process.
async fn exercise(
    rehearsal: &Rehearsal,
    prepared: &Prepared,
    recording: &Arc<Recording>,
    app_gone: &CancellationToken,
) -> Result<(), String> {
    let mut connections = JoinSet::new();
    let lead_up = async {
        progress::show("waiting for the app to be ready");
        ready::wait(rehearsal).await?;
        prepared.look_at_sockets();
        for (id, target) in (0..).zip(&rehearsal.requests) {
            progress::show(format_args!("sending {}", target.name()));
            connections.spawn(target.send(id, Arc::clone(recording)).await?);
        }
        tokio::time::sleep(rehearsal.signal_after).await;
        Ok::<(), String>(())
    };
    match app_gone.run_until_cancelled(lead_up).await {
        None => return Ok(()),
        Some(Err(why)) => {
            let _ = kill(getpid(), Signal::SIGINT);
            return Err(why);
        }
        Some(Ok(())) => _ = kill(getpid(), Signal::SIGTERM),
    }
    app_gone.run_until_cancelled(progress::while_stopping(rehearsal.deadline)).await;
    app_gone.cancelled().await;
    let _ = tokio::time::timeout(CONNECTIONS_CLOSE, connections.join_all()).await;
    Ok(())
}

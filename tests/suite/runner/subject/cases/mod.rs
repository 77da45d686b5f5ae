//! Whole services, as a user would write them: `runner-subject case NAME VARIANT`. None has a subscriber unasked.

mod failures;
mod http;
mod jobs;
mod waits;

use std::process::ExitCode;
use std::time::Duration;

use lastgasp::{BoxError, Builder, Phase, Runner};

#[tokio::main(worker_threads = 3)]
pub async fn serve(name: &str, variant: &'static str) -> ExitCode {
    if std::env::var_os("SUBSCRIBER").is_some() {
        tracing_subscriber::fmt().init();
    }
    match name {
        "dead-task" => failures::dead_task(variant).await,
        "start-up" => failures::start_up(variant).await,
        "listener" => failures::second_listener(variant).await,
        "waits" => waits::times_out(variant).await,
        "telemetry" => waits::telemetry().await,
        "jobs" => jobs::jobs(variant).await,
        "consumer" => jobs::consumer(variant).await,
        "declared" => http::stream_beside_jobs(variant).await,
        "http" => http::server(variant).await,
        other => panic!("no case {other}"),
    }
}

fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// A deadline that a busy machine does not reach.
fn patient() -> Builder {
    Runner::builder().deadline(ms(60_000))
}

/// Runs a service that has a database, and prints its summary.
async fn run(builder: Builder, start_up: impl AsyncFnOnce(Runner) -> Result<(), BoxError>) -> ExitCode {
    let service = builder.run(async |runner| {
        runner.step(Phase::RESOURCES, "database").dispose(async || println!("database closed"))?;
        start_up(runner).await?;
        println!("ready");
        Ok(())
    });
    let summary = service.await;
    println!("clean: {}\ncause: {}\nsummary: {summary}", summary.is_clean(), summary.cause());
    summary.exit_code()
}

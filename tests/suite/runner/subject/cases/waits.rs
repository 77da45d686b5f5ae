//! Steps that wait for ever, each in a function that the report must name.

use std::process::ExitCode;

use lastgasp::{Phase, Runner};
use tokio::sync::oneshot;

use super::{ms, patient, run};

async fn flush_offsets() {
    let (_broker, acknowledged) = oneshot::channel::<()>();
    let _ = acknowledged.await;
}

fn sync_to_disk() {
    let (_disk, written) = std::sync::mpsc::channel::<()>();
    let _ = written.recv();
}

async fn never_woken() {
    std::future::pending().await
}

pub async fn times_out(variant: &'static str) -> ExitCode {
    let is_at_deadline = variant.starts_with("deadline");
    let builder = if is_at_deadline { Runner::builder().deadline(ms(5000)) } else { patient() };
    run(builder, async |runner| {
        let step = runner.step(if is_at_deadline { Phase::RESOURCES } else { Phase::WORKERS }, "consumer");
        let step = if is_at_deadline { step } else { step.timeout(ms(4000)) };
        match variant {
            "dispose" | "deadline" => _ = step.dispose(async || flush_offsets().await)?,
            "task" => _ = step.spawn(async |_| flush_offsets().await)?,
            "job" => _ = step.tracker()?.spawn("invoice 17", flush_offsets())?,
            "blocks" | "deadline-blocks" => _ = step.dispose(async || sync_to_disk())?,
            "task-blocks" => {
                step.spawn(async |stop| {
                    stop.cancelled().await;
                    sync_to_disk();
                })?;
                // A runtime waits for its blocked thread when it is dropped.
                let runner = runner.clone();
                std::thread::spawn(move || {
                    let summary = crate::faults::runtime("current-thread").block_on(runner.wait());
                    println!("summary: {summary}");
                    std::process::exit(0);
                });
            }
            "pending" => _ = step.dispose(never_woken)?,
            "fails" => _ = step.dispose(async || Err::<(), _>("12 writes lost"))?,
            "fine" => _ = step.dispose(async || {})?,
            other => panic!("no variant {other}"),
        }
        Ok(())
    })
    .await
}

pub async fn telemetry() -> ExitCode {
    let builder = patient().on_step_end(|step| println!("heard of {}: {}", step.component, step.outcome));
    run(builder, async |runner| {
        runner.step(Phase::TELEMETRY, "logs").dispose(async || Err::<(), _>("gone"))?;
        runner.flush_telemetry(|| println!("flushed"))?;
        Ok(())
    })
    .await
}

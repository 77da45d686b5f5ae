//! Trackers, and the consumers that feed them.

use std::process::ExitCode;

use lastgasp::{BoxError, Phase};
use tokio::time::sleep;

use super::{ms, patient, run};

#[derive(Debug, thiserror::Error)]
#[error("no stock")]
struct NoStock;

pub async fn jobs(variant: &'static str) -> ExitCode {
    run(patient(), async |runner| {
        let jobs = runner.step(Phase::WORKERS, "jobs").tracker()?;
        jobs.spawn("invoice 16", jobs.closed())?;
        let closed = jobs.closed();
        match variant {
            "panics" => {
                jobs.spawn("invoice 17", async {
                    closed.await;
                    panic!("transaction already closed")
                })?;
            }
            "fails" => {
                jobs.spawn("invoice 17", async {
                    closed.await;
                    Err::<(), _>("transaction already closed")
                })?;
            }
            "fails-in-its-own-type" => jobs.spawn_fallible("invoice 17", async {
                closed.await;
                Err::<u32, _>(NoStock)
            })?,
            "guard-panics" => {
                let guard = jobs.enter_named("invoice 17")?;
                tokio::spawn(async {
                    let _guard = guard;
                    closed.await;
                    panic!("transaction already closed")
                });
            }
            "refused" | "refused-after-asking" => {
                let asking = jobs.clone();
                let asks = if variant == "refused" { 0 } else { 20 };
                runner
                    .step(Phase::RESOURCES, "asks")
                    .dispose(async move || (0..asks).for_each(|_| drop(asking.enter())))?;
                runner.step(Phase::TELEMETRY, "late").dispose(async move || _ = jobs.spawn("invoice 17", async {}))?;
            }
            "refused-after-failures" => {
                for _ in 0..1100 {
                    let closed = jobs.closed();
                    jobs.spawn("mail", async {
                        closed.await;
                        Err::<(), _>("no route")
                    })?;
                }
                runner.step(Phase::TELEMETRY, "late").dispose(async move || _ = jobs.spawn("invoice 17", async {}))?;
            }
            other => panic!("no variant {other}"),
        }
        Ok(())
    })
    .await
}

/// A consumer in the tracker's phase, with no order between them. Its last pop ends after it is told to stop.
pub async fn consumer(variant: &'static str) -> ExitCode {
    run(patient(), async |runner| {
        let jobs = runner.step(Phase::WORKERS, "jobs").tracker()?;
        runner.step(Phase::WORKERS, "consumer").spawn(async move |stop| -> Result<(), BoxError> {
            stop.cancelled().await;
            jobs.closed().await;
            match variant {
                "spawns" => {
                    sleep(ms(1200)).await;
                    jobs.spawn("message", async {
                        sleep(ms(100)).await;
                        println!("message handled");
                    })?;
                }
                "enters" => {
                    let _job = jobs.enter()?;
                    println!("message handled");
                }
                "loops-until-refused" => {
                    while let Ok(_job) = jobs.enter() {
                        sleep(ms(10)).await;
                    }
                    println!("message handled");
                }
                "drains-the-tracker" => {
                    jobs.component().dispose().await;
                    println!("message handled");
                }
                other => panic!("no variant {other}"),
            }
            Ok(())
        })?;
        Ok(())
    })
    .await
}

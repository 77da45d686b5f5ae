//! Services that fail, or that share their signals.

use std::future::pending;
use std::process::ExitCode;

use lastgasp::{Phase, Runner};
use tokio::signal::unix::{SignalKind, signal};

use super::{ms, patient, run};

pub async fn dead_task(variant: &'static str) -> ExitCode {
    let status = run(patient(), async |runner| {
        let step = runner.step(Phase::WORKERS, "consumer");
        let step = if variant == "optional" { step.optional() } else { step };
        let runner = runner.clone();
        step.spawn(async move |_| {
            tokio::time::sleep(ms(50)).await;
            match variant {
                "panics" => panic!("poison message"),
                "returns" => return Ok(()),
                "triggers" => runner.trigger(),
                "fails-the-service" => {
                    runner.fail("licence expired");
                    return Ok(());
                }
                _ => {}
            }
            Err("amqp://app:hunter2@broker is gone")
        })?;
        Ok(())
    });
    let status = status.await;
    if variant == "ignores-the-summary" { ExitCode::SUCCESS } else { status }
}

pub async fn start_up(variant: &str) -> ExitCode {
    struct Migration;
    impl Drop for Migration {
        fn drop(&mut self) {
            println!("migration cancelled");
        }
    }
    let builder = match variant {
        "blocks" => Runner::builder().deadline(ms(600)),
        "misconfigured" => patient().in_order(Phase::new("plugns")),
        _ => patient().drain_delay(ms(600_000)),
    };
    run(builder, async |runner| {
        runner.step(Phase::READINESS, "lease").dispose(async || println!("lease released"))?;
        match variant {
            "fails" => return Err("redis refused".into()),
            "panics" => panic!("no config"),
            _ => {}
        }
        let _migration = Migration;
        println!("migrating");
        if variant == "blocks" {
            std::thread::sleep(ms(600_000));
        }
        pending().await
    })
    .await
}

pub async fn second_listener(variant: &str) -> ExitCode {
    let listen = |kind| {
        let mut signals = signal(kind).unwrap();
        tokio::spawn(async move { signals.recv().await })
    };
    let before = (variant == "before").then(|| listen(SignalKind::terminate()));
    let builder = if variant == "quit" { patient().signals([SignalKind::quit()]) } else { patient() };
    run(builder, async |runner| {
        let after = (variant == "after").then(|| listen(SignalKind::terminate()));
        if let Some(listener) = before.or(after) {
            runner.step(Phase::WORKERS, "the other has heard it").dispose(async || listener.await)?;
        }
        if variant == "unrelated" {
            listen(SignalKind::hangup());
        }
        Ok(())
    })
    .await
}

//! A service with one bad step, for tests that need a real process.
//!
//! `runner-subject RUNTIME FAULT DEADLINE_MS [OPTION]...`, or see `cases` for whole services.
//!
//! - `soft`: the culprit has a timeout.
//! - `many`: a thousand healthy steps come before it.
//! - `strict`: any failure gives status 9.
//! - `refused`: the start fails, and the service carries on without a runner.
//! - `again`: another runner is started after the shutdown.
//! - `hung-disk`: from the signal on, a write to the journal never returns.
//! - `hung-stderr`: the same for stderr. `hung-both`: for the two of them.
//! - `slow-disk`: a write to the journal takes 300 ms.
//! - `overflow`: enough steps to fill the journal come before the culprit.
//! - `metrics`: the app's registry is printed at the end.

mod cases;
mod faults;
mod heap;
mod hung_disk;
mod reloads;

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use lastgasp::{Phase, Runner};

use self::hung_disk::{Trouble, is_journal};

fn main() -> Result<ExitCode, lastgasp::Error> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let [case, name, variant] = &arguments[..]
        && case == "case"
    {
        return Ok(cases::serve(name, variant.clone().leak()));
    }
    let [flavor, fault, deadline, options @ ..] = &arguments[..] else { panic!("too few arguments") };
    let has = |option: &str| options.iter().any(|given| given == option);
    tracing_subscriber::fmt().with_writer(std::io::stderr).init();

    let deadline = Duration::from_millis(deadline.parse().unwrap());
    let (builder, registry) =
        (Runner::builder().deadline(deadline).in_order(Phase::RESOURCES), prometheus::Registry::new());
    if has("refused") {
        let _first = Runner::builder().embedded().metrics(&registry).start()?;
        println!("ready: {}", builder.metrics(&registry).start().unwrap_err());
        std::thread::sleep(Duration::MAX);
        return Ok(ExitCode::FAILURE);
    }
    let runner = if has("metrics") { builder.metrics(&registry) } else { builder }.start()?;
    faults::runtime(flavor).block_on(async {
        for _ in 0..if has("many") { 1000 } else { 0 } {
            runner.step(Phase::RESOURCES, "healthy").dispose(async || {})?;
        }
        for _ in 0..if has("overflow") { 8000 } else { 0 } {
            runner.step(Phase::WORKERS, "long".repeat(100)).dispose(async || {})?;
        }
        let culprit = runner.step(Phase::RESOURCES, "culprit");
        let culprit = if has("soft") { culprit.timeout(Duration::from_millis(300)) } else { culprit };
        let _job = if fault == "unfinished-job" {
            Some(culprit.tracker()?.enter_named("invoice 17")?)
        } else {
            culprit.dispose({
                let fault = fault.clone();
                async move || misbehave(&fault).await
            })?;
            None
        };
        runner.step(Phase::RESOURCES, "database").dispose(async || println!("database closed"))?;

        if has("hung-disk") {
            hung_disk::cause(Trouble::Hung, is_journal);
        }
        if has("hung-stderr") {
            hung_disk::cause(Trouble::Hung, |descriptor| descriptor == 2);
        }
        if has("hung-both") {
            hung_disk::cause(Trouble::Hung, |descriptor| descriptor == 2 || is_journal(descriptor));
        }
        if has("slow-disk") {
            hung_disk::cause(Trouble::Slow, is_journal);
        }
        // The signal may come before the first poll of `wait`, as it may in any service.
        println!("ready");
        match fault.as_str() {
            "calls-shutdown" => runner.trigger(),
            "embeds" => embed(),
            "never-waits" => std::thread::sleep(Duration::MAX),
            "reloads" => reloads::reload(&runner).await?,
            "returns-at-the-signal" => {
                runner.stopping().await;
                return Ok(ExitCode::SUCCESS);
            }
            "returns-early" => return Ok(ExitCode::from(4)),
            _ => {}
        }
        let summary = runner.wait().await;
        if has("again") {
            println!("{}", Runner::start().unwrap_err());
        }
        print!("{}", prometheus::TextEncoder::new().encode_to_string(&registry.gather()).unwrap());
        Ok(if summary.is_clean() || !has("strict") { summary.exit_code() } else { ExitCode::from(9) })
    })
}

/// Forgets embedded runners whose disposes hold them, and waits until their threads are gone.
fn embed() {
    let threads = || std::fs::read_dir("/proc/self/task").unwrap().count();
    let before = threads();
    for _ in 0..20 {
        let runner = Runner::builder().embedded().metrics(&prometheus::Registry::new()).start().unwrap();
        let held = runner.clone();
        runner.step(Phase::WORKERS, "holds").dispose(async move || drop(held)).unwrap();
        let early = runner.step(Phase::WORKERS, "early").dispose(async || {}).unwrap();
        futures_util::FutureExt::now_or_never(early.dispose());
    }
    while threads() > before {
        std::thread::sleep(Duration::from_millis(10));
    }
    println!("no thread is left");
}

async fn misbehave(fault: &str) {
    println!("disposing");
    match fault {
        "none" | "embeds" | "calls-shutdown" | "never-waits" | "reloads" => {}
        "hangs" => std::future::pending().await,
        "waits-for-file" => {
            while !std::fs::exists(std::env::var("GO").unwrap()).unwrap() {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        }
        "panics" => panic!("already closed"),
        "hangs-the-disk" | "fills-the-disk" => {
            while !std::fs::read_to_string("journal.jsonl").unwrap().contains("culprit") {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
            hung_disk::cause(if fault == "hangs-the-disk" { Trouble::Hung } else { Trouble::Full }, is_journal);
            panic!("already closed")
        }
        "exits" => std::process::exit(3),
        "aborts" => std::process::abort(),
        "leaves-spawn-blocking" => {
            let (started, has_started) = tokio::sync::oneshot::channel();
            tokio::task::spawn_blocking(|| started.send(()).map(|()| std::thread::sleep(Duration::MAX)));
            has_started.await.unwrap();
        }
        "floods-stderr" => loop {
            std::io::stderr().write_all(&[b'.'; 4096]).unwrap();
        },
        blocking => {
            assert!(faults::BLOCKING.contains(&blocking), "no fault {blocking}");
            faults::commit(blocking).await;
        }
    }
}

//! How late the process ends when a dispose blocks, from a real SIGTERM until its parent sees it gone.

use std::convert::Infallible;
use std::io::Read;
use std::process::Stdio;
use std::time::{Duration, Instant};

use lastgasp::{Phase, Runner};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio::signal::unix::{SignalKind, signal};
use tokio_graceful_shutdown::{SubsystemBuilder, SubsystemHandle, Toplevel};
use tokio_util::task::TaskTracker;

use super::{RUNTIMES, child, faults};
use crate::table::{median, verdict};

const DEADLINE: Duration = Duration::from_millis(200);

/// A process that is this late is taken to hang, and killed.
const HANGS: Duration = Duration::from_secs(1);

const PEERS: [&str; 2] = ["tokio-graceful-shutdown", "TaskTracker"];

pub fn lateness() {
    for runtime in RUNTIMES {
        for fault in faults::BLOCKING {
            let ours = median_lateness("ours", runtime, fault);
            let theirs = PEERS
                .map(|peer| measure(peer, runtime, fault).map_or("hangs".to_owned(), |late| format!("{late:.2} ms")));
            let (peers, theirs, goal) = (PEERS.join(", "), theirs.join(", "), verdict("10 ms", ours <= 10.0));
            println!("| Past the deadline: {fault}, {runtime} | {ours:.2} ms | {peers} | {theirs} | | {goal} |");
        }
    }
    let ours = median_lateness("crowded", RUNTIMES[0], "blocks");
    println!(
        "| Past the deadline: blocks, with 10000 steps to skip | {ours:.2} ms | | | | {} |",
        verdict("10 ms", ours <= 10.0)
    );
}

fn median_lateness(side: &str, runtime: &str, fault: &str) -> f64 {
    median((0..5).map(|_| measure(side, runtime, fault).unwrap_or(f64::INFINITY)).collect())
}

/// Milliseconds late, or None for a process that hangs.
fn measure(side: &str, runtime: &str, fault: &str) -> Option<f64> {
    let directory = tempfile::tempdir().unwrap();
    let mut command = child(&directory, &["hang", side, runtime, fault]);
    let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    process.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();

    let due = Instant::now() + DEADLINE;
    kill(Pid::from_raw(process.id() as i32), Signal::SIGTERM).unwrap();
    std::thread::sleep(DEADLINE * 9 / 10);
    while process.try_wait().unwrap().is_none() && due.elapsed() < HANGS {
        std::thread::sleep(Duration::from_micros(100));
    }
    let late = due.elapsed();
    process.kill().unwrap();
    process.wait().unwrap();
    assert!(!late.is_zero(), "{side} ended before its deadline");
    (late < HANGS).then_some(late.as_secs_f64() * 1e3)
}

/// A service with one dispose, which commits `fault`.
pub fn hang(side: &str, runtime: &str, fault: &str) {
    let fault: &str = fault.to_owned().leak();
    faults::runtime(runtime).block_on(async {
        match side {
            "ours" | "crowded" => {
                let runner = Runner::builder().deadline(DEADLINE).in_order(Phase::WORKERS).start().unwrap();
                runner.step(Phase::WORKERS, "culprit").dispose(move || faults::commit(fault)).unwrap();
                for _ in 0..if side == "crowded" { 10_000 } else { 0 } {
                    runner.step(Phase::WORKERS, "behind").dispose(async || {}).unwrap();
                }
                println!("ready");
                runner.wait().await;
            }
            "TaskTracker" => {
                let (tasks, mut terminate) = (TaskTracker::new(), signal(SignalKind::terminate()).unwrap());
                println!("ready");
                terminate.recv().await;
                tasks.spawn(faults::commit(fault));
                tasks.close();
                let _ = tokio::time::timeout(DEADLINE, tasks.wait()).await;
            }
            _ => {
                let culprit = async move |handle: &mut SubsystemHandle| {
                    handle.on_shutdown_requested().await;
                    faults::commit(fault).await;
                    Ok::<_, Infallible>(())
                };
                let root = async move |handle: &mut SubsystemHandle| {
                    drop(handle.start(SubsystemBuilder::new("culprit", culprit)))
                };
                let toplevel = Toplevel::new(root).catch_signals();
                println!("ready");
                let _ = toplevel.handle_shutdown_requests(DEADLINE).await;
            }
        }
    });
}

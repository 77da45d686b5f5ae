//! `lastgasp run` with its defaults beside tini, around an app that dies at once.

use std::io::Read;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use procfs::process::Process;

use crate::support::{command, lastgasp};
use crate::table::{bounded_row, millis, peak_mebibytes, row, side_by_side};

const ROUNDS: usize = 301;
const APP: [&str; 4] = ["--", "sh", "-c", "echo; exec sleep 600"];

/// Lets the wrapper and the app both fall asleep, as they have when a real SIGTERM comes.
const SETTLE: Duration = Duration::from_millis(15);
const IDLE: Duration = Duration::from_secs(5);

pub fn costs() {
    let (ours, tini) = (|| lastgasp(&["run"]), || command("tini"));
    let stop = |wrapper| stop_micros(settled(wrapper));
    row("`run`: SIGTERM to its exit", side_by_side(ROUNDS, || stop(ours()), || stop(tini())), "µs", "tini", Some(3.0));
    row(
        "`run`: its start to the app's first output",
        side_by_side(ROUNDS, || start_millis(ours()), || start_millis(tini())),
        "ms",
        "tini",
        None,
    );

    let child = settled(ours());
    let switches = || {
        let threads = Process::new(child.id() as i32).unwrap().tasks().unwrap();
        threads.map(|thread| thread.unwrap().status().unwrap().voluntary_ctxt_switches.unwrap()).sum::<u64>()
    };
    let before = switches();
    sleep(IDLE);
    let (wake_ups, memory) = (switches() - before, peak_mebibytes(pid(&child)));
    stop_micros(child);
    bounded_row("`run`: resident memory", format!("{memory:.2} MiB"), "5 MiB", memory <= 5.0);
    bounded_row("`run`: wake-ups in 5 idle seconds", wake_ups.to_string(), "0", wake_ups == 0);
}

fn pid(child: &Child) -> Pid {
    Pid::from_raw(child.id() as i32)
}

fn start(mut wrapper: Command) -> Child {
    let mut child =
        wrapper.args(APP).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    child
}

fn settled(wrapper: Command) -> Child {
    let child = start(wrapper);
    sleep(SETTLE);
    child
}

fn start_millis(wrapper: Command) -> f64 {
    let mut child = None;
    let took = millis(|| child = Some(start(wrapper)));
    child.map(stop_micros);
    took
}

fn stop_micros(mut child: Child) -> f64 {
    1e3 * millis(|| {
        kill(pid(&child), Signal::SIGTERM).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(143));
    })
}

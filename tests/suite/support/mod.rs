//! What the tests share.

mod http;
mod identity;
mod journal;
mod process;
mod prometheus;
mod sample;
mod servers;
mod verdict;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

pub use http::{Reply, free_port, get, request};
pub use identity::assert_named_by_variables;
pub use journal::{LONGEST_HOLD, MAX_JOURNAL_BYTES, MAX_LINE_BYTES, events_in, now, random_id};
use nix::sys::signal::{SigHandler, Signal, signal};
pub use process::{Ended, MARK_VARIABLE, Running, children_of};
pub use prometheus::{Alerting, Prometheus};
pub use sample::{Sample, file_of};
pub use servers::{Hub, Postgres};
pub use verdict::Verdict;

/// How long a test waits for something that should happen at once, on a busy machine.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// A path in the repository.
pub fn repo(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A command for `program`, without the settings of whoever runs the tests.
pub fn command(program: impl AsRef<std::ffi::OsStr>) -> Command {
    // A script's background job starts with these ignored, and every child would inherit that.
    for inherited in [Signal::SIGINT, Signal::SIGQUIT, Signal::SIGHUP] {
        // SAFETY: the default action runs no code of ours.
        unsafe { signal(inherited, SigHandler::SigDfl) }.unwrap();
    }
    let mut command = Command::new(program);
    for (name, _) in std::env::vars() {
        if ["LASTGASP_", "OTEL_", "DD_", "NODE_", "PYTHONPATH"].iter().any(|prefix| name.starts_with(prefix)) {
            command.env_remove(name);
        }
    }
    command
}

/// The path of the binary under test.
pub const LASTGASP: &str = env!("CARGO_BIN_EXE_lastgasp");

/// The binary under test.
pub fn lastgasp(arguments: &[&str]) -> Command {
    let mut command = command(LASTGASP);
    command.args(arguments);
    command
}

/// The path of one of the crate's examples, which `cargo test` builds beside the binary.
pub fn example(name: &str) -> PathBuf {
    Path::new(LASTGASP).with_file_name("examples").join(name)
}

/// Asks until there is an answer.
#[track_caller]
pub fn eventually<T>(what: &str, mut ask: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(answer) = ask() {
            return answer;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// The JSON report that `lastgasp report` gives for a journal.
#[track_caller]
pub fn report_of(journal: &Path) -> serde_json::Value {
    Running::start(lastgasp(&["report", "--format", "json"]).arg(journal)).wait().json()
}

/// The codes of a JSON report's findings, in its order.
pub fn codes(report: &serde_json::Value) -> Vec<&str> {
    report["findings"].as_array().expect("a report").iter().map(|finding| finding["code"].as_str().unwrap()).collect()
}

/// The code of every finding, which the answer to an unknown one lists.
pub fn finding_codes() -> Vec<String> {
    let refusal = Running::start(&mut lastgasp(&["check", "--ignore", "?", "--", "true"])).wait().stderr;
    refusal.trim().split_once("the codes are ").unwrap().1.split(", ").map(str::to_owned).collect()
}

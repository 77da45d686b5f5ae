//! Go binaries, which are seen through what their runtime prints.

use std::path::Path;

use crate::causes::check_cases;
use crate::compiled::build_cases;
use crate::support::{Running, codes, command, lastgasp, repo};

/// Stripped, as most releases are.
fn build(source: &Path, output: &Path) {
    let mut go = command(repo(".tools/go/bin/go"));
    go.args(["build", "-ldflags=-s -w", "-o"])
        .arg(output)
        .arg(source)
        .env("CGO_ENABLED", "0")
        .env("GOTOOLCHAIN", "local");
    // Its first build compiles the standard library, which can outlast the suite's patience.
    let built = go.output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
}

fn stuck_program() -> String {
    static PROGRAM: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
        let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("go-stuck");
        build(&repo("tests/suite/go/stuck.go"), &program);
        program.display().to_string()
    });
    PROGRAM.clone()
}

fn check(words: &[&str]) -> crate::support::Ended {
    Running::start(lastgasp(&["check", "--format", "json", "--deadline", "1s", "--"]).args(words)).wait()
}

#[test]
fn each_fault_is_named_and_each_repair_is_clean() {
    build_cases("main.go", build);
    check_cases("go", &[]);
}

#[test]
fn the_stuck_goroutine_is_found_among_thousands_and_behind_a_script() {
    let report = check(&["sh", "-c", "exec \"$0\" crowd", &stuck_program()]).json();
    let message = report["findings"][0]["message"].as_str().unwrap();
    assert!(message.contains("main.flushQueue") && message.contains("stuck.go:"), "{report:#}");
    assert_eq!(codes(&report).len(), 1, "{report:#}");
}

#[test]
fn run_names_the_stuck_call_at_its_deadline() {
    let report = tempfile::NamedTempFile::new().unwrap();
    let mut run = lastgasp(&["run", "--deadline", "1s", "--report", report.path().to_str().unwrap(), "--"]);
    let mut run = Running::start(run.args([&stuck_program(), "crowd"]));
    run.wait_for("ready");
    assert_eq!(run.terminate().status, 137);
    let report = std::fs::read_to_string(report.path()).unwrap();
    assert!(report.contains("sync.WaitGroup.Wait, at main.main (tests/suite/go/stuck.go:"), "{report}");
}

#[test]
fn an_app_that_catches_sigquit_is_still_killed_at_the_deadline() {
    let report = check(&[&stuck_program(), "catch"]).json();
    assert_eq!(report["exit_code"], 137, "{report:#}");
    assert_eq!(codes(&report).len(), 1, "{report:#}");
}

#[test]
fn run_recognises_go_and_leaves_its_status_and_output_alone() {
    let mut run = Running::start(&mut lastgasp(&["run", "--deadline", "20s", "--", &stuck_program(), "slow"]));
    run.wait_for("ready");
    let ended = run.terminate();
    let (ours, apps): (Vec<_>, Vec<_>) = ended.stderr.lines().partition(|line| line.starts_with("lastgasp"));
    assert_eq!((ended.status, ended.stdout.as_str(), apps), (0, "ready\n", vec!["stopping", "stopped"]));
    assert!(ours[0].contains("Go"), "{ours:?}");
}

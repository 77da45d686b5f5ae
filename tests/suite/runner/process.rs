//! Signals, the deadline and the exit, on real processes.

use std::process::Stdio;

use nix::sys::signal::Signal;

use super::service::{Service, subject};
use crate::support::{Running, eventually};

const RUNTIMES: [&str; 2] = ["current-thread", "multi-thread"];

/// Starts them all before it waits for any, so that their deadlines overlap.
fn terminate_each(faults: &[&'static str], rest: &[&str]) -> Vec<(String, Service)> {
    let cases = RUNTIMES.iter().flat_map(|&runtime| faults.iter().map(move |&fault| [runtime, fault]));
    let services: Vec<_> = cases.map(|case| (case.join(" "), Service::subject(&[&case[..], rest].concat()))).collect();
    services.iter().for_each(|(_, service)| service.process.signal(Signal::SIGTERM));
    services
}

#[test]
fn the_deadline_ends_the_process_and_names_the_culprit_whatever_it_does() {
    let faults =
        ["hangs", "blocks", "blocks-after-await", "blocks-the-runtime", "holds-stderr", "awaits-spawn-blocking"];
    for (case, mut service) in terminate_each(&faults, &["1500"]) {
        let ended = service.process.wait();
        assert_eq!(ended.status, 1, "{case}");
        assert!(ended.stderr.contains("lastgasp: the deadline of 1.5s passed with 1 still running: culprit"), "{case}");
        assert_eq!(
            service.story(),
            ["begin SIGTERM", "start culprit", "skip database", "deadline", "exit 1"],
            "{case}"
        );
        assert_eq!(service.findings(), ["dispose-timeout:culprit"], "{case}");
    }
}

#[test]
fn a_blocked_step_with_a_timeout_is_abandoned_and_the_rest_still_runs() {
    for (case, mut service) in terminate_each(&["blocks", "blocks-after-await", "holds-stderr"], &["60000", "soft"]) {
        assert_eq!(service.process.wait().status, 0, "{case}");
        assert_eq!(service.story()[2..], ["Timeout culprit", "start database", "Ok database", "exit 0"], "{case}");
        assert_eq!(service.end_of("culprit")["abandoned"], true, "{case}");
    }
}

#[test]
fn the_deadline_also_ends_a_runtime_that_is_blocked_or_hangs_on_drop() {
    let faults = ["blocks-the-runtime", "awaits-spawn-blocking", "leaves-spawn-blocking"];
    for (case, mut service) in terminate_each(&faults, &["3000", "soft"]) {
        let ended = service.process.wait();
        assert_eq!(ended.status, 1, "{case}");
        assert!(ended.stderr.contains("after the last step"), "{case}: {ended:?}");
        assert_eq!(service.story()[3..], ["start database", "Ok database", "deadline", "exit 1"], "{case}");
        let expected = if case.ends_with("leaves-spawn-blocking") { "ok" } else { "timeout" };
        assert_eq!(service.end_of("culprit")["outcome"], expected, "{case}");
        let findings = &service.report()["findings"];
        let held = findings.as_array().unwrap().iter().find(|finding| finding["code"] == "exit-blocked");
        assert!(
            held.is_some_and(|held| held["message"].to_string().contains("spawn_blocking")),
            "{case}: {findings:?}"
        );
    }
}

#[test]
fn the_deadline_holds_when_nobody_reads_stderr_even_if_the_journal_goes_there() {
    let mut command = subject(&["multi-thread", "floods-stderr", "1000"]);
    command.env("LASTGASP_JOURNAL", "/dev/stderr");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0; 5]).unwrap();
    nix::sys::signal::kill(nix::unistd::Pid::from_raw(child.id() as i32), Signal::SIGTERM).unwrap();
    eventually("the deadline", || child.try_wait().unwrap());
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn the_steps_run_although_main_has_blocked_its_runtime_and_never_waits() {
    let mut service = Service::subject(&["current-thread", "never-waits", "2000"]);
    assert_eq!(service.process.terminate().status, 1);
    assert_eq!(service.story()[3..], ["start database", "Ok database", "deadline", "exit 1"]);
}

#[test]
fn a_batched_start_is_on_disk_while_its_step_still_blocks() {
    let mut service = Service::subject(&["current-thread", "blocks", "600000", "many"]);
    service.process.signal(Signal::SIGTERM);
    service.wait_for("start culprit");
    service.process.signal(Signal::SIGKILL);
    service.process.wait();
    assert_eq!(service.story().len(), 2002);
}

#[test]
fn a_dispose_that_ends_the_process_is_left_open_in_the_journal() {
    let mut exits = Service::subject(&["multi-thread", "exits", "60000", "many"]);
    assert_eq!(exits.process.terminate().status, 3);
    assert_eq!(exits.story()[2001..], ["start culprit", "skip database", "exit 3"]);
    assert_eq!(exits.findings()[0], "dispose-unfinished:culprit");

    let mut aborts = Service::subject(&["multi-thread", "aborts", "60000"]);
    assert_eq!(aborts.process.terminate().status, 134);
    assert_eq!(aborts.story(), ["begin SIGTERM", "start culprit"]);
}

#[test]
fn a_panic_gives_status_zero_unless_the_caller_chooses_otherwise() {
    for (option, status) in [("lenient", 0), ("strict", 9)] {
        let mut service = Service::subject(&["multi-thread", "panics", "60000", option]);
        assert_eq!(service.process.terminate().status, status);
        assert_eq!(service.story()[2..], ["Error culprit", "start database", "Ok database", &format!("exit {status}")]);
        assert_eq!(service.end_of("culprit")["error"], "panicked: already closed");
    }
}

#[test]
fn further_signals_join_the_one_shutdown() {
    let go = tempfile::tempdir().unwrap();
    let mut service =
        Service::start(subject(&["multi-thread", "waits-for-file", "60000"]).env("GO", go.path().join("go")));
    service.process.wait_for("ready");
    service.process.signal(Signal::SIGINT);
    service.wait_for("start culprit");
    service.process.signal(Signal::SIGTERM);
    service.process.signal(Signal::SIGTERM);
    // A heartbeat comes a second into the shutdown, long after the signals have been handled.
    eventually("a heartbeat", || service.events().iter().any(|event| event["event"] == "alive").then_some(()));
    std::fs::write(go.path().join("go"), "").unwrap();

    assert_eq!(service.process.wait().status, 0);
    assert_eq!(
        service.story(),
        ["begin SIGINT", "start culprit", "Ok culprit", "start database", "Ok database", "exit 0"]
    );
}

#[test]
fn a_second_sigint_ends_the_process_at_once() {
    let mut service = Service::subject(&["current-thread", "blocks-the-runtime", "600000"]);
    service.process.signal(Signal::SIGINT);
    service.wait_for("start culprit");
    service.process.signal(Signal::SIGINT);

    assert_eq!(service.process.wait().status, 130);
    assert_eq!(service.story(), ["begin SIGINT", "start culprit", "skip database", "exit 130"]);
}

#[test]
fn a_call_from_code_is_a_shutdown_and_a_plain_return_is_none() {
    let mut calls = Service::subject(&["current-thread", "calls-shutdown", "60000"]);
    assert_eq!(calls.process.wait().status, 0);
    assert_eq!(calls.story(), ["begin", "start culprit", "Ok culprit", "start database", "Ok database", "exit 0"]);

    let mut returns = Service::subject(&["current-thread", "returns-early", "60000"]);
    assert_eq!(returns.process.wait().status, 4);
    assert_eq!(returns.story(), ["exit 4"]);
}

#[test]
fn the_deadline_names_the_jobs_that_a_tracker_still_had() {
    let mut service = Service::subject(&["multi-thread", "unfinished-job", "1000"]);
    assert_eq!(service.process.terminate().status, 1);
    let error = service.end_of("culprit")["error"].as_str().unwrap().to_owned();
    assert!(
        error.starts_with("the deadline of 1s passed: 0 of 1 in ") && error.ends_with("left: invoice 17"),
        "{error}"
    );
}

#[test]
fn the_runner_writes_launch_only_when_nobody_else_does() {
    let launches = |variables: &[(&str, &str)]| {
        let mut command = subject(&["current-thread", "calls-shutdown", "60000"]);
        let mut service = Service::start(command.envs(variables.iter().copied()));
        service.process.wait();
        let launches = service.events().into_iter().filter(|event| event["event"] == "launch");
        launches.map(|launch| launch["service"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(launches(&[]), ["runner-subject"]);
    assert_eq!(launches(&[("LASTGASP_JOURNAL_OWNER", "1")]), [""; 0]);
}

#[test]
fn a_journal_that_cannot_be_opened_or_written_does_no_harm() {
    for journal in ["/nonexistent/journal.jsonl", "/dev/full"] {
        let ended =
            Running::start(subject(&["current-thread", "calls-shutdown", "60000"]).env("LASTGASP_JOURNAL", journal))
                .wait();
        assert_eq!((ended.status, ended.stdout.as_str()), (0, "ready\ndisposing\ndatabase closed\n"), "{journal}");
    }
}

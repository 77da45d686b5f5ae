//! `lastgasp check` itself.

use nix::sys::signal::Signal;

use super::rehearsal::{Rehearsal, SLOW};
use crate::support::{LASTGASP, Running, command, free_port, lastgasp};

/// Prints the id of a grandchild that ignores signals and has a session of its own, then runs the arguments.
const STUBBORN: &str = r#"setsid sh -c 'trap "" TERM INT; echo "stubborn $$"; exec sleep 300' & exec "$@""#;

fn with_stubborn_helper(flags: &[&str], app: &[&str]) -> (Running, String) {
    let check = Running::start(lastgasp(&["check"]).args(flags).args(["--", "sh", "-c", STUBBORN, "sh"]).args(app));
    let helper = check.wait_for("stubborn ");
    (check, format!("/proc/{helper}"))
}

#[test]
fn the_status_is_1_for_an_error_and_for_a_warning_only_on_request() {
    let status = |style: &str, flags: &[&str]| {
        Rehearsal::of(&format!("node plain.js {style}")).flags(flags).start().wait().status
    };
    assert_eq!(status("close-then-exit", &["--fail-on", "warning"]), 0);
    assert_eq!(status("both-close", &[]), 1);
    assert_eq!(status("both-close", &["--ignore", "multiple-owners"]), 0);
    assert_eq!(status("no-listener-with-helper", &[]), 0);
    assert_eq!(status("no-listener-with-helper", &["--fail-on", "warning"]), 1);
}

#[test]
fn the_status_is_2_with_no_report_when_there_is_nothing_to_rehearse() {
    for program in ["true", "false", "./no-such-program"] {
        for rehearsal in [Rehearsal::of(program), Rehearsal::without_ready(program)] {
            let ended = rehearsal.start().wait();
            assert_eq!((ended.status, ended.stdout.as_str()), (2, ""), "{program}: {ended:#?}");
            assert!(!ended.stderr.is_empty());
        }
    }
}

#[test]
fn an_app_that_never_becomes_ready_gives_status_2_and_is_not_left_running() {
    let ready = format!("http://127.0.0.1:{}/health", free_port());
    let (mut check, helper) = with_stubborn_helper(&["--ready", &ready, "--ready-timeout", "2s"], &["sleep", "300"]);
    let ended = check.wait();
    assert_eq!(ended.status, 2);
    assert!(ended.stderr.contains("not ready") && !std::fs::exists(helper).unwrap(), "{ended:#?}");
}

#[test]
fn progress_is_shown_on_a_terminal_only() {
    let line = format!("'{LASTGASP}' check -- sleep 60");
    let on_terminal = Running::start(command("script").args(["--quiet", "--command", &line, "/dev/null"])).wait();
    assert!(on_terminal.stdout.contains("sent SIGTERM"), "{on_terminal:#?}");
    assert_eq!(Running::start(command("sh").args(["-c", &line])).wait().stderr, "");
}

#[test]
fn the_app_s_output_goes_to_stderr() {
    let ended = Rehearsal::of("node plain.js logging-listeners").start().wait();
    assert!(ended.stderr.contains("got SIGTERM"), "{ended:#?}");
    assert_eq!(ended.json()["outcome"], "clean");
}

#[test]
fn with_nothing_in_flight_the_drain_is_not_exercised() {
    for rehearsal in [
        Rehearsal::of("node plain.js close-then-exit"),
        Rehearsal::of("python3 server.py drains").request("GET /health"),
    ] {
        let verdict = rehearsal.run();
        assert!(verdict.is_clean().report["not_exercised"].to_string().contains("requests"), "{verdict}");
    }
}

#[test]
fn without_ready_it_waits_for_a_listening_port() {
    Rehearsal::without_ready("node nest.js drain").request(SLOW).run().drained_cleanly();
}

#[test]
fn no_process_is_left_after_the_app_s_exit_or_the_deadline() {
    for app in [&["sleep", "300"][..], &["sh", "-c", "trap '' TERM; exec sleep 300"]] {
        let (mut check, helper) = with_stubborn_helper(&["--deadline", "1s"], app);
        check.wait();
        assert!(!std::fs::exists(&helper).unwrap(), "{helper} outlived {app:?}");
    }
}

#[test]
fn no_process_is_left_when_check_is_interrupted() {
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP] {
        let (mut check, helper) = with_stubborn_helper(&["--signal-after", "50s"], &["sleep", "300"]);
        check.signal(signal);
        assert_ne!(check.wait().status, 0);
        assert!(!std::fs::exists(&helper).unwrap(), "{helper} outlived {signal}");
    }
}

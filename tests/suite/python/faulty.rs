//! Each kind of fault is named by function and line, under `run`.

use std::ffi::OsStr;
use std::path::Path;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use procfs::process::Process;

use super::service::{OLDEST_AND_NEWEST, Service, line_of, plain, programs, python};
use crate::support::{Hub, Running, Verdict, events_in, eventually, lastgasp};

/// `cause` is a function, and the text of a line in it.
#[track_caller]
fn assert_named(name: &str, codes: &[&str], cause: (&str, &str)) {
    let (function, text) = cause;
    let line = line_of("plain.py", &format!("def {function}("), text);
    std::thread::scope(|scope| {
        let stop =
            |version| scope.spawn(move || Service::supervised(&["--deadline", "2s"], &plain(version, name)).stop());
        for stopping in OLDEST_AND_NEWEST.map(stop) {
            stopping.join().unwrap().finds(codes).names(&[function, &line]);
        }
    });
}

#[test]
fn what_holds_the_exit_is_named() {
    assert_named("ignores_its_flag", &["exit-blocked"], ("ignores_its_flag", "Queue()"));
    let swallowed = Service::supervised(&["--deadline", "2s"], &plain("3.12", "ignores_its_flag")).stop();
    swallowed.names(&["the main thread", "The signal went to"]);
    assert_named("thread_lingers", &["exit-blocked"], ("tick", "sleep"));
    assert_named("child_lingers", &["exit-blocked"], ("tick", "def"));
    assert_named("task_outlives_main", &["exit-blocked"], ("stubborn", "sleep"));
}

#[test]
fn a_wait_is_followed_into_the_thread_that_is_waited_for() {
    assert_named("joins_stuck_thread", &["dispose-timeout"], ("tick", "sleep"));
}

#[test]
fn clean_up_that_raises_is_named() {
    assert_named("atexit_raises", &["dispose-failed"], ("upload_logs", "raise"));
    assert_named("cleanup_task_raises", &["dispose-failed"], ("upload_logs", "raise"));
    let verdict = Service::supervised(&[], &plain("3.12", "handler_raises")).stop();
    verdict.names(&["has no attribute 'disconnect'", &line_of("plain.py", "", "store.disconnect")]);
}

#[test]
fn clean_up_that_is_cut_or_never_starts_is_named() {
    assert_named("returns_before_cleanup", &["dispose-unfinished"], ("aclose", "sleep"));
    assert_named("cancels_then_stops", &["cleanup-skipped"], ("poll", "aclose"));
    assert_named("exits_past_cleanup", &["cleanup-skipped"], ("flush", "def"));
    Service::supervised(&[], &plain("3.12", "cuts_its_thread")).stop().finds(&["dispose-unfinished"]).names(&["flush"]);
}

fn rehearse(name: &str) -> Verdict {
    let mut check =
        lastgasp(&["check", "--format", "json", "--deadline", "3s", "--", &python("3.12"), "plain.py", name]);
    let ended = Running::start(check.current_dir(programs())).wait();
    Verdict { report: ended.json(), context: ended.stderr }
}

#[test]
fn a_rehearsal_names_the_finally_that_a_missing_handler_skips() {
    let line = line_of("plain.py", "def finally_without", "flush");
    rehearse("finally_without_handler").finds(&["no-handler", "cleanup-skipped"]).names(&[&line]);
}

#[test]
fn a_rehearsal_names_a_call_into_c_that_lets_no_other_thread_run() {
    rehearse("holds_the_interpreter").names(&["holds_the_interpreter", &line_of("plain.py", "", "10**12")]);
}

#[test]
fn a_queue_that_nobody_reads_is_named() {
    let service = Service::supervised(&["--deadline", "2s"], &plain("3.12", "queue_is_never_read"));
    service.stop().finds(&["exit-blocked"]).names(&["QueueFeederThread"]);
}

#[test]
fn a_hang_that_is_killed_with_the_wrapper_is_named_on_the_hub() {
    let hub = Hub::start_with(|hub| hub.args(["--lost-after", "2s"]));
    let mut service = Service::supervised(&["--push", &hub.url], "uvicorn asgi:app --port PORT").env("FAULT", "hangs");
    let mut run = service.start_server();
    let app = Pid::from_raw(run.wait_for("Started server process [").trim_end_matches(']').parse().unwrap());
    let environment = Process::new(app.as_raw()).unwrap().environ().unwrap();
    let journal = Path::new(&environment[OsStr::new("LASTGASP_JOURNAL")]);
    let id = events_in(journal)[0]["id"].as_str().unwrap().to_owned();
    let line = line_of("asgi.py", "", "3600");
    let report = || Some(hub.get(&format!("/v1/shutdowns/{id}"))).filter(|reply| reply.status == 200);
    let seconds_on_hub = || report()?.json()["duration_seconds"].as_f64();

    run.signal(Signal::SIGTERM);
    eventually("the stack", || std::fs::read_to_string(journal).unwrap().contains(&line).then_some(()));
    let written = eventually("the shutdown on the hub", seconds_on_hub);
    eventually("the hub to catch up", || seconds_on_hub().filter(|&seconds| seconds > written + 1.5));
    run.signal(Signal::SIGKILL);
    let _ = killpg(app, Signal::SIGKILL);
    run.wait();

    let report = eventually("the loss", || Some(report()?.json()).filter(|report| report["outcome"] == "lost"));
    assert_eq!(report["service"], "asgi");
    Verdict::of(report).finds(&["dispose-unfinished"]).names(&["Pool.close", &line]);
}

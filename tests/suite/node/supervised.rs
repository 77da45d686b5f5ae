//! The probe and the findings under `lastgasp run`, where nobody rehearses.

use std::io::Write;
use std::net::TcpStream;
use std::process::Command;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::NamedTempFile;

use super::rehearsal::programs;
use super::standalone::serving;
use super::unchanged::Preload;
use crate::support::{Hub, Verdict, children_of, eventually, get, lastgasp};

pub fn run(report: &NamedTempFile, flags: &[&str], program: &str) -> Command {
    let mut run = lastgasp(&["run", "--report", report.path().to_str().unwrap()]);
    run.args(flags).arg("--").args(program.split(' ')).current_dir(programs());
    run
}

pub fn verdict(report: &NamedTempFile) -> Verdict {
    Verdict::of(serde_json::from_slice(&std::fs::read(report.path()).unwrap()).unwrap())
}

/// Stops `program` while it works on a request for `path`.
pub fn stopped(flags: &[&str], program: &str, path: &str) -> Verdict {
    let report = NamedTempFile::new().unwrap();
    let (mut app, url) = serving(&mut run(&report, flags, program));
    let mut client = TcpStream::connect(url.trim_start_matches("http://")).unwrap();
    client.write_all(format!("GET {path} HTTP/1.1\r\nHost: test\r\n\r\n").as_bytes()).unwrap();
    // The app takes requests in order, so it has the first once it answers a second.
    get(&format!("{url}/health")).unwrap();
    app.terminate();
    verdict(&report)
}

#[test]
fn the_probe_alone_shows_a_request_drained_or_cut() {
    stopped(&[], "node plain.js close-then-exit", "/slow?ms=1500").drained_cleanly();
    stopped(&[], "node cluster.js signal", "/slow?ms=1500").drained_cleanly();
    stopped(&[], "node plain.js exit-at-once", "/slow?ms=30000").finds(&["graceful-path-skipped", "work-abandoned"]);
    stopped(&[], "node ../busy-connections-closed/app.js", "/slow?ms=1500").finds(&["work-abandoned"]);
    for stream in ["/events", "/log"] {
        let verdict = stopped(&["--deadline", "2s"], "node plain.js close-then-exit", stream);
        verdict.finds(&["connection-holds-drain"]).mentions(&[&format!("GET {stream}")]);
    }
}

#[test]
fn launchers_and_missing_handlers_are_named() {
    stopped(&[], "sh launch.sh dies node plain.js close-then-exit", "/health").finds(&["signal-not-forwarded"]);
    stopped(&[], "sh launch.sh forwards node plain.js close-then-exit", "/health").is_clean();
    stopped(&[], "node ../sigint-only/app.js", "/health").finds(&["no-handler"]).mentions(&["SIGINT only"]);
    stopped(&[], "python3 server.py no-handler", "/health").finds(&["no-handler"]);
}

#[test]
fn a_signal_straight_to_the_app_is_a_shutdown() {
    let report = NamedTempFile::new().unwrap();
    let (mut app, _) = serving(&mut run(&report, &[], "node plain.js both-close"));
    kill(Pid::from_raw(children_of(app.pid())[0].pid), Signal::SIGTERM).unwrap();
    assert_eq!(app.wait().status, 0);
    verdict(&report).finds(&["multiple-owners"]);
}

#[test]
fn listeners_and_children_for_each_request_neither_grow_the_journal_nor_begin_a_shutdown() {
    let preload = Preload::new();
    // This test stands in for the supervisor, so that it can read the journal.
    let (_app, url) =
        serving(preload.command("node busy.js").env("LASTGASP_JOURNAL_OWNER", std::process::id().to_string()));
    let length_after = |requests| {
        (0..requests).for_each(|_| assert_eq!(get(&format!("{url}/slow?ms=0")).unwrap().status, 200));
        std::fs::metadata(preload.journal()).unwrap().len()
    };
    assert_eq!(length_after(2), length_after(10));
    assert_eq!((preload.events("probe").len(), preload.events("begin").len()), (1, 0));
}

#[test]
fn passive_listeners_are_not_counted_as_owners() {
    for (program, listeners, owners) in [
        ("node plain.js both-close", 2, 2),
        ("node plain.js logging-listeners", 3, 1),
        ("node libraries.js signal-exit", 2, 1),
        ("../node_modules/.bin/tsx typed.ts", 3, 1),
    ] {
        let preload = Preload::new();
        let _app = serving(&mut preload.command(program));
        let on_sigterm =
            || preload.events("listener").iter().filter(|listener| listener["signal"] == "SIGTERM").count();
        eventually("the listeners", || (on_sigterm() >= listeners).then_some(()));
        let hub = Hub::start();
        hub.post("app", std::fs::read(preload.journal()).unwrap());
        assert_eq!(hub.metric("lastgasp_signal_owners", &[r#"signal="SIGTERM""#]), f64::from(owners), "{program}");
    }
}

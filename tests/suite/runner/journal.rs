//! The runner's journal: when its disk hangs, and when it fills.

use std::net::TcpListener;
use std::time::Instant;

use super::ms;
use super::service::{Service, subject};
use crate::support::{LONGEST_HOLD, MAX_JOURNAL_BYTES};

#[test]
fn a_hung_disk_stops_no_step_and_changes_no_status() {
    let mut service = Service::subject(&["multi-thread", "none", "60000", "soft", "hung-disk"]);
    let ended = service.process.terminate();
    assert_eq!((ended.status, ended.stdout.as_str()), (0, "ready\ndisposing\ndatabase closed\n"));
    assert_eq!(service.story(), [""; 0], "the disk did not hang");
}

#[test]
fn a_bad_disk_and_a_dead_hub_together_hold_the_exit_no_longer_than_the_hub_alone() {
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", mute.local_addr().unwrap());
    for (fault, options, status) in [
        ("none", &["hung-disk"][..], 0),
        ("none", &["hung-both"], 0),
        ("none", &["slow-disk", "many"], 0),
        ("exits", &["hung-disk"], 3),
    ] {
        let mut command = subject(&["multi-thread", fault, "20000"]);
        let mut service = Service::start(command.args(options).env("LASTGASP_PUSH", &url));
        service.process.wait_for("ready");
        let signalled = Instant::now();
        assert_eq!(service.process.terminate().status, status, "{fault} {options:?}");
        // A busy machine also takes time to run the steps.
        assert!(signalled.elapsed() < LONGEST_HOLD + ms(400), "{fault} {options:?}: {:?}", signalled.elapsed());
    }
}

#[test]
fn the_deadline_holds_when_the_journal_or_stderr_is_on_a_hung_disk() {
    for hung in ["hung-disk", "hung-stderr"] {
        let mut service = Service::subject(&["multi-thread", "blocks", "500", hung]);
        let signalled = Instant::now();
        let ended = service.process.terminate();
        assert_eq!(ended.status, 1, "{hung}");
        assert!(signalled.elapsed() < ms(2000), "{hung}: {:?}", signalled.elapsed());
        assert_eq!(ended.stderr.contains("the deadline of 500ms passed"), hung == "hung-disk", "{ended:?}");
        assert_eq!(service.story().ends_with(&["deadline".into(), "exit 1".into()]), hung == "hung-stderr");
    }
}

#[test]
fn a_journal_that_fills_keeps_the_failure_the_ending_and_the_end_of_every_start() {
    let mut service = Service::subject(&["multi-thread", "panics", "60000", "overflow"]);
    assert_eq!(service.process.terminate().status, 0);
    assert!(std::fs::metadata(service.journal()).unwrap().len() <= MAX_JOURNAL_BYTES as u64);

    let events = service.events();
    let count = |name: &str| events.iter().filter(|event| event["event"] == name).count();
    assert!(count("dropped") > 0 && count("start") > 1000);
    assert_eq!(count("end"), count("start") + 1);
    assert!(events.iter().all(|event| event["mono"].is_f64()));
    assert_eq!(service.end_of("culprit")["error"], "panicked: already closed");
    assert_eq!(service.story().last().unwrap(), "exit 0");
}

//! Jobs that fail or are refused, and the time that they declare, on real processes.

use std::io::{Read, Write};
use std::net::TcpStream;

use nix::sys::signal::Signal;

use super::service::Service;

#[test]
fn a_job_that_fails_or_panics_in_the_drain_is_not_counted_as_done() {
    for (variant, error) in [
        ("fails", "transaction already closed"),
        ("panics", "panicked: transaction already closed"),
        ("fails-in-its-own-type", "no stock"),
        ("guard-panics", "panicked"),
    ] {
        let mut service = Service::ready_case("jobs", variant);
        let ended = service.process.terminate();
        assert!(ended.stdout.contains("clean: false"), "{variant}: {ended:?}");
        let end = service.end_of("jobs");
        assert_eq!(end["error"], format!("a job failed: invoice 17: {error}"));
        let note = end["note"].as_str().unwrap();
        assert!(note.starts_with("1 of 2 in ") && note.ends_with("; 1 failed"), "{note}");
        assert_eq!(service.work(), ["job invoice 17 failed"], "{variant}");
        assert_eq!(service.findings(), ["dispose-failed:jobs"], "{variant}");
    }
}

#[test]
fn a_job_that_is_refused_is_reported() {
    let mut service = Service::ready_case("jobs", "refused");
    let ended = service.process.terminate();
    assert!(ended.stdout.contains("clean: false") && ended.stdout.contains("jobs refused: 1"), "{ended:?}");
    assert!(ended.stderr.contains("lastgasp: jobs refused the job invoice 17"), "{ended:?}");
    assert_eq!(service.work(), ["job invoice 17 cut"]);
    assert_eq!(service.findings(), ["work-abandoned:jobs"]);
    assert!(
        service.message().starts_with("The job invoice 17 was lost ") && service.message().contains("refused"),
        "{}",
        service.message()
    );
}

#[test]
fn a_refused_job_is_logged_however_often_the_tracker_was_only_asked() {
    let ended = Service::ready_case("jobs", "refused-after-asking").process.terminate();
    assert!(ended.stderr.contains("lastgasp: jobs refused the job invoice 17"), "{ended:?}");
}

#[test]
fn losses_of_one_kind_do_not_crowd_out_another() {
    let mut service = Service::ready_case("jobs", "refused-after-failures");
    service.process.terminate();
    let work = service.work();
    assert_eq!((work.len(), work[0].as_str()), (1001, "job invoice 17 cut"));
}

#[test]
fn a_consumer_beside_its_tracker_loses_no_message_and_does_not_hang() {
    let services = ["spawns", "enters", "loops-until-refused", "drains-the-tracker"].map(|variant| {
        let service = Service::ready_case("consumer", variant);
        service.process.signal(Signal::SIGTERM);
        (variant, service)
    });
    for (variant, mut service) in services {
        let ended = service.process.wait();
        assert!(ended.stdout.contains("message handled\ndatabase closed\nclean: true"), "{variant}: {ended:?}");
    }
}

#[test]
fn an_open_stream_does_not_take_the_time_that_the_jobs_declared() {
    let mut service = Service::ready_case("declared", "fits");
    let mut client = TcpStream::connect(service.process.wait_for("listening on")).unwrap();
    client.write_all(b"GET / HTTP/1.1\r\nhost: test\r\n\r\n").unwrap();
    client.read_exact(&mut [0]).unwrap();

    let ended = service.process.terminate();
    assert!(ended.status == 0 && ended.stdout.contains("job finished\ndatabase closed"), "{ended:?}");
    assert!(!ended.stderr.contains("the phases need"), "{ended:?}");
    let cut_after = service.end_of("http")["duration"].as_f64().unwrap();
    assert!((1.0..2.5).contains(&cut_after), "{cut_after}");
}

#[test]
fn timeouts_that_cannot_fit_the_deadline_are_named_at_start_up() {
    let service = Service::ready_case("declared", "overbooked");
    let warning = service.process.wait_for("lastgasp: the phases need");
    assert!(
        warning.starts_with("5.5s (traffic 250ms, workers 5s, resources 250ms), but the deadline is 5s"),
        "{warning}"
    );
}

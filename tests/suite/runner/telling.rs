//! What a runner says without being asked, and where it says that a step waits.

use nix::sys::signal::Signal;

use super::service::{Service, subject};
use crate::support::Running;

fn terminate_each<const N: usize>(
    cases: [(&'static str, &'static str); N],
) -> [(&'static str, &'static str, Service); N] {
    cases.map(|(variant, function)| {
        let service = Service::ready_case("waits", variant);
        service.process.signal(Signal::SIGTERM);
        (variant, function, service)
    })
}

#[test]
fn with_no_subscriber_wrapper_or_variable_a_failure_is_on_stderr_and_a_clean_shutdown_is_silent() {
    for (variant, said) in [("fails", "lastgasp: consumer failed: 12 writes lost\n"), ("fine", "")] {
        let mut process = Running::start(&mut subject(&["case", "waits", variant]));
        process.wait_for("ready");
        assert_eq!(process.terminate().stderr, said);
    }
}

#[test]
fn a_subscriber_hears_of_the_beginning_what_is_awaited_the_failure_and_the_end_and_stderr_stays_empty() {
    let mut process = Running::start(subject(&["case", "waits", "dispose"]).env("SUBSCRIBER", "1"));
    process.wait_for("ready");
    let ended = process.terminate();
    for line in
        ["shutting down: SIGTERM", "still stopping: consumer", "dispose timed out", "shutdown ended: 1 of 2 steps ok"]
    {
        assert!(ended.stdout.contains(line), "{line}: {ended:?}");
    }
    assert_eq!(ended.stderr, "");
}

#[test]
fn a_step_that_times_out_says_where_it_waited_or_blocked() {
    for (variant, function, mut service) in terminate_each([
        ("dispose", "flush_offsets"),
        ("task", "flush_offsets"),
        ("job", "flush_offsets"),
        ("pending", "never_woken"),
        ("blocks", "sync_to_disk"),
        ("task-blocks", "sync_to_disk"),
    ]) {
        let ended = service.process.wait();
        assert_eq!(ended.status, 0, "{variant}");
        let place = format!("it was waiting in runner_subject::cases::waits::{function}");
        assert!(ended.stderr.contains(&place) && ended.stdout.contains(&place), "{variant}: {ended:?}");
        assert_eq!(service.findings()[0], "dispose-timeout:consumer", "{variant}");
        assert!(service.message().contains(function), "{variant}: {}", service.message());

        let is_still_running = variant.ends_with("blocks");
        assert_eq!(service.end_of("consumer")["abandoned"] == true, is_still_running, "{variant}");
        assert_eq!(ended.stdout.contains("consumer: may still be running"), is_still_running, "{variant}");
    }
}

#[test]
fn so_does_one_that_the_deadline_ends() {
    for (variant, function, mut service) in
        terminate_each([("deadline", "flush_offsets"), ("deadline-blocks", "sync_to_disk")])
    {
        let ended = service.process.wait();
        let place = format!("consumer waiting in runner_subject::cases::waits::{function}");
        assert!(ended.status == 1 && ended.stderr.contains(&place), "{variant}: {ended:?}");
        assert!(service.message().contains(function), "{variant}: {}", service.message());
    }
}

#[test]
fn a_callback_hears_of_each_step_before_the_apps_own_flush() {
    let ended = Service::ready_case("telemetry", "").process.terminate();
    assert!(ended.stdout.contains("heard of database: ok\nheard of logs: failed: gone\nflushed\nclean"), "{ended:?}");
}

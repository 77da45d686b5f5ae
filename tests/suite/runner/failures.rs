//! A task that dies, a start-up that fails or is interrupted, and a second handler of the signal.

use nix::sys::signal::Signal;

use super::service::Service;

#[test]
fn a_task_that_fails_or_panics_stops_the_service_with_its_error_and_status_one() {
    for (variant, error) in
        [("fails", "amqp://"), ("panics", "panicked: poison message"), ("ignores-the-summary", "broker is gone")]
    {
        let mut service = Service::case("dead-task", variant);
        let ended = service.process.wait();
        assert_eq!(ended.status, 1, "{variant}");
        assert!(ended.stdout.contains("database closed\nclean: false\ncause: the task consumer failed: "), "{ended:?}");
        assert!(ended.stderr.contains("lastgasp: shutting down: the task consumer failed: "), "{ended:?}");
        assert!(!format!("{ended:?}").contains("hunter2"), "{ended:?}");
        assert_eq!(service.findings(), ["task-failed:consumer"], "{variant}");
        assert!(service.message().contains(error), "{}", service.message());
        assert_eq!(service.story().last().unwrap(), "exit 1");
    }
}

#[test]
fn a_task_that_begins_the_shutdown_itself_and_then_fails_is_still_the_cause() {
    let ended = Service::case("dead-task", "triggers").process.wait();
    assert!(ended.status == 1 && ended.stdout.contains("cause: the task consumer failed"), "{ended:?}");
}

#[test]
fn code_can_fail_the_service() {
    let mut service = Service::case("dead-task", "fails-the-service");
    let ended = service.process.wait();
    assert!(ended.status == 1 && ended.stdout.contains("cause: the service failed: licence expired"), "{ended:?}");
    assert_eq!(service.findings(), ["task-failed"]);
    assert!(service.message().contains("cases/failures.rs:"), "{}", service.message());
}

#[test]
fn an_optional_task_that_fails_is_logged_and_the_service_carries_on() {
    let mut service = Service::case("dead-task", "optional");
    service.process.wait_for("lastgasp: the task consumer failed");
    let ended = service.process.terminate();
    assert!(ended.status == 0 && ended.stdout.contains("cause: SIGTERM"), "{ended:?}");
    assert_eq!(service.findings(), ["dispose-failed:consumer"]);
}

#[test]
fn a_start_up_that_fails_or_panics_disposes_what_it_registered_without_the_drain_delay() {
    for (variant, error) in [("fails", "redis refused"), ("panics", "panicked: no config")] {
        let mut service = Service::case("start-up", variant);
        let ended = service.process.wait();
        assert_eq!(ended.status, 1, "{variant}");
        assert!(ended.stdout.starts_with("lease released\ndatabase closed\n"), "{ended:?}");
        assert!(ended.stderr.contains(&format!("start-up failed: {error}")), "{ended:?}");
        assert!(service.message().starts_with("Start-up failed") && service.message().contains(error));
    }
    let ended = Service::case("start-up", "misconfigured").process.wait();
    assert!(ended.status == 1 && ended.stderr.contains("start-up failed: there is no phase `plugns`"), "{ended:?}");
}

#[test]
fn a_signal_cancels_the_start_up_before_any_step_runs() {
    let mut service = Service::case("start-up", "migrates");
    service.process.wait_for("migrating");
    let ended = service.process.terminate();
    assert_eq!((ended.status, ended.stderr.as_str()), (0, ""));
    assert!(ended.stdout.starts_with("migrating\nmigration cancelled\nlease released\ndatabase closed\n"), "{ended:?}");
    assert_eq!(service.findings(), [""; 0]);
}

#[test]
fn nothing_is_closed_under_a_start_up_that_blocks_and_the_deadline_names_it() {
    let mut service = Service::case("start-up", "blocks");
    service.process.wait_for("migrating");
    let ended = service.process.terminate();
    assert_eq!((ended.status, ended.stdout.as_str()), (1, "migrating\n"));
    assert!(ended.stderr.contains("passed during start-up"), "{ended:?}");
    assert_eq!(service.findings(), ["dispose-timeout:start-up"]);
}

#[test]
fn a_tokio_listener_from_before_or_after_the_runner_still_hears_the_signal_and_is_a_second_listener() {
    for (variant, findings, owners) in
        [("before", &["second-listener"][..], 2), ("after", &["second-listener"], 2), ("unrelated", &[], 1)]
    {
        let mut service = Service::ready_case("listener", variant);
        let ended = service.process.terminate();
        assert!(ended.status == 0 && ended.stdout.contains("clean: true"), "{ended:?}");
        assert_eq!(ended.stderr.contains("also handles SIGTERM"), owners == 2, "{ended:?}");
        assert_eq!(service.findings(), findings, "{variant}");
        let report = service.report();
        assert_eq!(report["owners"].as_array().unwrap().iter().filter(|it| it["signal"] == "SIGTERM").count(), owners);
    }
}

#[test]
fn other_stop_signals_take_the_place_of_the_usual_ones() {
    let mut service = Service::ready_case("listener", "quit");
    service.process.signal(Signal::SIGQUIT);
    assert_eq!(service.process.wait().status, 0);
    assert_eq!(service.story(), ["begin SIGQUIT", "start database", "Ok database", "exit 0"]);

    assert_eq!(Service::ready_case("listener", "quit").process.terminate().status, 143);
    let refused = super::embedded().signals([libc::SIGKILL]).start().unwrap_err();
    assert_eq!(refused.to_string(), "signal 9 cannot be handled, so it cannot begin a shutdown");
}

//! What an app may do around its runner.

use tempfile::TempDir;

use super::service::{Service, steps_in, subject};
use crate::support::{Running, codes, example, lastgasp};

#[test]
fn returning_from_main_at_the_signal_is_not_a_clean_shutdown() {
    let mut service = Service::subject(&["current-thread", "returns-at-the-signal", "600000"]);
    assert_eq!(service.process.terminate().status, 0);
    assert_eq!(service.findings(), ["graceful-path-skipped"]);
    let message = service.report()["findings"][0]["message"].to_string();
    assert!(message.contains("culprit") && message.contains("database"), "{message}");
}

#[test]
fn a_runner_that_is_started_after_the_shutdown_is_refused_and_is_no_second_owner() {
    let mut service = Service::subject(&["current-thread", "calls-shutdown", "60000", "again"]);
    let ended = service.process.wait();
    assert!(ended.status == 0 && ended.stdout.contains("has shut down already"), "{ended:?}");
    assert_eq!(service.findings(), [""; 0]);
}

#[test]
fn a_start_that_fails_leaves_the_signals_alone() {
    let mut process = Running::start(&mut subject(&["current-thread", "none", "60000", "refused"]));
    process.wait_for("ready");
    assert_eq!(process.terminate().status, 143);
}

#[test]
fn under_run_a_migration_that_shuts_itself_down_does_not_begin_the_services_shutdown() {
    let directory = TempDir::new().unwrap();
    let script = r#""$0" current-thread calls-shutdown 60000 >/dev/null; exec "$0" current-thread none 60000"#;
    let mut run = lastgasp(&["run", "--report", "report.json", "--", "sh", "-c", script]);
    let mut run = Running::start(run.arg(example("runner-subject")).current_dir(&directory));
    run.wait_for("ready");
    assert_eq!(run.terminate().status, 0);

    let report = serde_json::from_slice(&std::fs::read(directory.path().join("report.json")).unwrap()).unwrap();
    assert_eq!(steps_in(&report), ["culprit ok", "database ok"]);
    assert_eq!(codes(&report), [""; 0]);
}

#[test]
fn under_run_a_helper_that_is_signalled_alone_is_no_shutdown_of_the_service() {
    let script = r#""$0" current-thread none 60000 & echo helper $!; wait"#;
    let mut run = Running::start(lastgasp(&["run", "--", "sh", "-c", script]).arg(example("runner-subject")));
    run.wait_for("ready");
    let helper = nix::unistd::Pid::from_raw(run.wait_for("helper").parse().unwrap());
    nix::sys::signal::kill(helper, nix::sys::signal::Signal::SIGTERM).unwrap();
    let ended = run.wait();
    assert!(
        ended.status == 0 && ended.stderr.lines().filter(|line| line.starts_with("lastgasp: ")).count() == 1,
        "{ended:?}"
    );
}

#[test]
fn under_run_the_service_can_begin_its_own_shutdown() {
    let mut run = lastgasp(&["run", "--"]);
    let ended =
        Running::start(run.arg(example("runner-subject")).args(["current-thread", "calls-shutdown", "60000"])).wait();
    assert!(ended.stderr.contains("clean shutdown") && ended.stderr.contains("2 steps"), "{ended:?}");
}

#[test]
fn the_time_that_check_takes_to_look_at_the_app_is_not_part_of_the_shutdown() {
    let mut check = lastgasp(&["check", "--"]);
    let mut service = Service::start(check.arg(example("runner-subject")).args(["current-thread", "none", "60000"]));
    assert_eq!(service.process.wait().status, 0);
    let position = |name: &str| service.events().iter().position(|event| event["event"] == name).unwrap();
    assert!(position("process") < position("begin"));
}

#[test]
fn an_embedded_runner_that_its_own_dispose_holds_leaves_no_thread() {
    Service::subject(&["current-thread", "embeds", "60000"]).process.wait_for("no thread is left");
}

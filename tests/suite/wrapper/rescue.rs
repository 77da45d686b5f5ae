//! Apps that a launcher orphans, and processes that are left behind.

use libc::{SIGINT, SIGTERM};
use nix::sys::signal::Signal;

use super::scene::*;
use crate::support::{codes, eventually};

#[test]
fn an_app_orphaned_by_a_launcher_gets_the_signal_once_and_is_waited_for() {
    let scene = Scene::new();
    scene.write("package.json", r#"{"scripts": {"start": "python3 listener.py && echo unreached"}}"#);
    let nested = "sh -c 'python3 listener.py; exit'; exit";
    for launcher in [&["sh", "-c", "python3 listener.py; exit"][..], &["sh", "-c", nested], &["npm", "start"]] {
        let mut run = ready(scene.run("--report report.json", launcher).env("npm_config_update_notifier", "false"));
        run.signal(Signal::SIGTERM);
        run.wait_for("app got ");
        // Only a `run` that is still there can pass this on.
        dismiss(run.pid());
        let ended = run.wait();
        assert_says(&ended.stdout, "app done");
        assert_eq!((ended.status, heard(&ended.stdout, "app")), (143, vec![SIGTERM]), "{launcher:?}");
        assert_eq!(codes(&scene.report()), ["signal-not-forwarded"], "{launcher:?}");
    }
}

#[test]
fn as_pid_1_the_rescued_app_finishes_before_the_container_ends() {
    let scene = Scene::new();
    let app = ["sh", "-c", "sh service.sh; exit"];
    let mut container =
        ready(scene.run_contained(r#"exec "$@""#, "--report report.json", &app).env("STEP", "sleep 0.3"));
    send(init_of(&container), SIGTERM);
    assert_eq!(container.wait().status, 143);
    assert_eq!(scene.report()["steps"][0]["outcome"], "ok");
}

#[test]
fn a_launcher_that_dies_of_a_later_stop_signal_is_rescued_from_too() {
    let scene = Scene::new();
    let launcher =
        r#"$SIG{TERM} = sub { print STDERR "swallowed\n" }; fork or exec "python3", "listener.py"; sleep 60 for 1..2"#;
    let mut run = ready(&mut scene.run("", &["perl", "-e", launcher]));
    run.signal(Signal::SIGTERM);
    run.wait_for("swallowed");
    run.signal(Signal::SIGINT);
    run.wait_for("app got ");
    dismiss(run.pid());
    assert_eq!(heard(&run.wait().stdout, "app"), [SIGINT]);
}

#[test]
fn an_earlier_daemon_is_not_signalled_or_waited_for_but_is_named() {
    let scene = Scene::new();
    let mut run = ready(&mut scene.run("", &["sh", "-c", "(python3 listener.py daemon &); sh service.sh; exit"]));
    let daemon = pid_after(&run, "daemon ready as ");
    eventually("both", || (run.stdout().matches("ready as").count() == 2).then_some(()));
    let ended = run.terminate();
    assert_says(&ended.stdout, "gone at");
    assert_says(&ended.stderr, &format!("python3 (pid {daemon}) was left running"));
    dismiss(daemon);
    run.wait_for("daemon done");
    assert_eq!(heard(&run.stdout(), "daemon"), [0; 0]);
}

#[test]
fn what_an_app_leaves_when_it_exits_by_itself_is_named_and_not_signalled() {
    let scene = Scene::new();
    let app = ["sh", "-c", "trap 'exit 3' TERM USR1; python3 listener.py helper & wait"];
    for signal in [Signal::SIGTERM, Signal::SIGUSR1] {
        let mut run = ready(&mut scene.run("", &app));
        let helper = pid_after(&run, "helper ready as ");
        run.signal(signal);
        let ended = run.wait();
        assert_eq!(ended.status, 3);
        assert_says(&ended.stderr, &format!("python3 (pid {helper}) was left running"));
        dismiss(helper);
        run.wait_for("helper done");
        assert_eq!(heard(&run.stdout(), "helper"), [0; 0]);
    }
}

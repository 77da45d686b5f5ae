//! Apps that a launcher orphans, and processes that are left behind.

use libc::{SIGINT, SIGTERM};
use nix::sys::signal::Signal;

use super::scene::*;
use crate::support::{Running, codes, eventually};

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
fn an_orphan_that_ignores_the_signal_is_named_and_not_waited_for() {
    let scene = Scene::new();
    let helper = "(trap '' TERM; exec python3 listener.py helper) & sh service.sh; exit";
    let mut run = ready(&mut scene.run("", &["sh", "-c", helper]));
    let helper = pid_after(&run, "helper ready as ");
    eventually("both", || (run.stdout().matches("ready as").count() == 2).then_some(()));
    let ended = run.terminate();
    assert_eq!(ended.status, 143);
    assert_says(&ended.stdout, "gone at");
    assert_says(&ended.stderr, &format!("python3 (pid {helper})"));
    dismiss(helper);
    run.wait_for("helper done");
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

#[test]
fn a_child_that_works_on_is_orphaned_and_a_daemon_or_one_that_follows_at_once_is_not() {
    let scene = Scene::new();
    for (child, found) in [("sleep 120", &["child-orphaned"][..]), ("POSIX::setsid; sleep 120", &[]), ("<$gone>", &[])]
    {
        let app = format!(
            r#"use POSIX; $| = 1; $SIG{{TERM}} = sub {{ exit }}; pipe $gone, $alive;
            if (!fork) {{ close $alive; print "ready as $$\n"; {child}; select undef, undef, undef, 0.02; exit }} sleep 120"#
        );
        ready(&mut scene.run("--report report.json", &["perl", "-e", &app])).terminate();
        assert_eq!(codes(&scene.report()), found, "{child}");
    }
}

#[test]
fn a_process_that_the_app_did_not_start_is_neither_killed_nor_named() {
    let scene = Scene::new();
    let stubborn = ["sh", "-c", "trap '' TERM; echo ready as $$; echo logged >&2; exec sleep 120"];
    for command in ["run", "check"] {
        // The shell starts the reader, which starts an orphan, and then the shell becomes lastgasp.
        let script = format!(
            r#"exec "$1" {command} --deadline 200ms "${{@:3}}" 2> >(read -r _; (sh -c 'sleep 120; :' > /dev/null &
            echo "orphan $!"); cat > log; echo "reader done")"#
        );
        let mut running = Running::start(&mut scene.run_from(&script, "", &stubborn));
        let orphan = pid_after(&running, "orphan ");
        if command == "run" {
            running.wait_for("ready as ");
            running.signal(Signal::SIGTERM);
        }
        let ended = running.wait();
        assert!(state_of(orphan).is_some() && !ended.stdout.contains("left running"), "{command}: {ended:#?}");
        running.wait_for("reader done");
    }
}

#[test]
fn where_the_kernel_shows_no_signal_masks_nobody_is_said_to_have_no_handler() {
    let scene = Scene::new();
    // In this namespace our own status line has empty masks, as gVisor's has for every process.
    let script = r#"echo "1 (lastgasp) S 0 1 1 0 -1$(printf ' 0%.0s' $(seq 44))" > stat
        mount --bind stat /proc/1/stat; exec "$@""#;
    let app = ["sh", "-c", "echo ready as $$; exec sleep 120"];
    for (script, found) in [(script, &[][..]), (r#"exec "$@""#, &["no-handler"])] {
        let mut container = ready(&mut scene.run_contained(script, "--report report.json", &app));
        send(init_of(&container), SIGTERM);
        container.wait();
        assert_eq!(codes(&scene.report()), found);
    }
}

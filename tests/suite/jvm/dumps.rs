//! Thread dumps through the attach socket, which need no agent.

use std::os::unix::net::UnixListener;
use std::path::Path;

use nix::sys::signal::{Signal, killpg};

use super::rig::{JDKS, NEWEST, Recording, assert_names, behind_script, java, line_after, under_run};
use crate::support::{Hub, LONGEST_HOLD, Running, codes, events_in, eventually, report_of};

fn waiting_line() -> String {
    line_after("plain/shop/Hooks.java", "println(\"draining\")")
}

#[test]
fn a_stuck_hook_is_named_by_function_and_line_and_nothing_is_printed() {
    for jdk in JDKS {
        let stopped = under_run(&["--deadline", "2s"], &behind_script(&java(jdk, "shop.Hooks hangs")));
        assert_eq!(codes(&stopped.report), ["dispose-timeout"], "{jdk}");
        assert_names(&stopped.report, "dispose-timeout", &["Hooks.drainOutbox", &waiting_line()]);
        assert_eq!(stopped.ended.stdout, "ready\ndraining\n", "{jdk}");
    }
}

#[test]
fn a_deadlock_is_named_with_both_sides() {
    let stopped = under_run(&["--deadline", "2s"], &behind_script(&java("jdk8", "shop.Hooks deadlocks")));
    assert_names(&stopped.report, "dispose-timeout", &["deadlock", "Hooks.saveStock", "Hooks.reprice"]);
}

#[test]
fn a_jvm_that_takes_no_attach_gets_no_signal() {
    for (jdk, options) in [
        ("jdk8", "-XX:+DisableAttachMechanism"),
        (NEWEST, "-XX:+DisableAttachMechanism"),
        (NEWEST, "-XX:+DisableAttachMechanism -XX:-UsePerfData"),
    ] {
        let stopped = under_run(&[], &behind_script(&java(jdk, &format!("{options} shop.Hooks slow"))));
        assert_eq!((stopped.ended.status, stopped.ended.stdout.as_str()), (143, "ready\nstopped\n"), "{jdk} {options}");
        assert!(stopped.report["not_observed"].to_string().contains("attach switched off"), "{}", stopped.report);
    }
}

#[test]
fn a_jvm_without_counters_is_still_dumped() {
    let words = behind_script(&java(NEWEST, "-XX:+PerfDisableSharedMem shop.Hooks hangs"));
    assert_names(&under_run(&["--deadline", "2s"], &words).report, "dispose-timeout", &["Hooks.drainOutbox"]);
}

/// Stops a JVM that ignores SIGTERM or is slow, after `prepare` has had its id. Gives its output and its report.
fn stop_after(words: &[String], prepare: impl FnOnce(u64)) -> (String, serde_json::Value) {
    let recording = Recording::new();
    let script = ["sh", "-c", "trap '' $IGNORED 0; echo pid $$ >&2; exec \"$@\"", "sh"].map(str::to_owned);
    let mut run = recording.run(&["--deadline", "2s"], &[&script, words].concat());
    let ignored = if words.contains(&"-Xrs".to_owned()) { "TERM" } else { "" };
    let mut running = Running::start(run.env("IGNORED", ignored));
    running.wait_for("ready");
    let pid = running.wait_for("pid ").parse().unwrap();
    prepare(pid);
    let ended = running.terminate();
    _ = std::fs::remove_file(format!("/tmp/.java_pid{pid}"));
    assert!(!Path::new(&format!("/tmp/.attach_pid{pid}")).exists());
    assert_eq!(ended.status, 137, "only the deadline may end it: {ended:?}");
    (ended.stdout, report_of(&recording.path()))
}

#[test]
fn a_socket_that_another_process_left_or_holds_is_not_used() {
    let mut held = None;
    let (stdout, report) = stop_after(&java(NEWEST, "shop.Hooks hangs"), |pid| {
        drop(UnixListener::bind(format!("/tmp/.java_pid{pid}")).unwrap());
    });
    assert_eq!(stdout, "ready\ndraining\n");
    assert_names(&report, "dispose-timeout", &["Hooks.drainOutbox"]);

    let (_, report) = stop_after(&java(NEWEST, "shop.Hooks hangs"), |pid| {
        held = UnixListener::bind(format!("/tmp/.java_pid{pid}")).ok();
    });
    assert_names(&report, "dispose-timeout", &["Hooks.drainOutbox"]);
}

#[test]
fn a_jvm_whose_socket_was_deleted_gets_no_signal() {
    let delete_socket = |pid| {
        let socket = format!("/tmp/.java_pid{pid}");
        eventually("the attach socket", || std::fs::remove_file(&socket).ok());
    };
    // SIGQUIT would print a dump in the first, and kill the second.
    for options in ["-XX:+StartAttachListener", "-Xrs"] {
        let (stdout, _) = stop_after(&java("jdk8", &format!("{options} shop.Hooks hangs")), delete_socket);
        assert!(!stdout.contains("thread dump"), "{options}: {stdout}");
    }
}

#[test]
fn a_jvm_of_another_group_gets_no_signal() {
    let words =
        [&["setpriv", "--regid", "1", "--clear-groups"].map(str::to_owned)[..], &java(NEWEST, "shop.Hooks slow")]
            .concat();
    let recording = Recording::new();
    let run = recording.run(&[], &words);
    let mut in_namespace = crate::support::command("unshare");
    if !nix::unistd::geteuid().is_root() {
        in_namespace.args(["--map-root-user", "--map-auto"]);
    }
    in_namespace.env("LASTGASP_JOURNAL", recording.path());
    let stopped = recording.stop(in_namespace.arg(run.get_program()).args(run.get_args()));
    assert_eq!((stopped.ended.status, stopped.ended.stdout.as_str()), (143, "ready\nstopped\n"));
    assert!(stopped.report["not_observed"].to_string().contains("another user"), "{}", stopped.report);
}

#[test]
fn a_hang_that_is_killed_together_with_the_wrapper_is_named_on_the_hub() {
    let direct = java(NEWEST, "shop.Hooks hangs");
    std::thread::scope(|scope| {
        for (words, source) in [(behind_script(&direct), "dump"), (direct.clone(), "probe")] {
            scope.spawn(move || {
                let hub = Hub::start_with(|serve| serve.args(["--lost-after", "2s"]));
                let recording = Recording::new();
                let mut run = Running::start(&mut recording.run(&["--push", &hub.url], &words));
                run.wait_for("ready");
                run.signal(Signal::SIGTERM);
                let events = eventually("stacks", || {
                    let events = events_in(&recording.path());
                    events.iter().any(|event| event["source"] == source).then_some(events)
                });
                let path = format!("/v1/shutdowns/{}", events[0]["id"].as_str().unwrap());
                // A running report shows no stacks, so only the time for shipping can be waited for.
                std::thread::sleep(LONGEST_HOLD);
                let app = events.iter().find(|event| event["event"] == "sent").unwrap()["pid"].as_i64().unwrap();
                killpg(run.pid(), Signal::SIGKILL).unwrap();
                _ = nix::sys::signal::kill(nix::unistd::Pid::from_raw(app as i32), Signal::SIGKILL);
                run.wait();

                let report = eventually("the verdict", || {
                    let report: serde_json::Value = serde_json::from_str(&hub.get(&path).body).ok()?;
                    (report["outcome"] == "lost").then_some(report)
                });
                assert_names(&report, "dispose-unfinished", &["Hooks.drainOutbox", &waiting_line()]);
            });
        }
    });
}

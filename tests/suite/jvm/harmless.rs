//! The app behaves as it does bare.

use super::rig::{AGENT, JDKS, NEWEST, Recording, bare, java, stop, under_run};
use crate::support::{Ended, Running};

#[track_caller]
fn assert_same(ours: &Ended, bare: &Ended) {
    let apps = ours.stderr.lines().filter(|line| !line.starts_with("lastgasp"));
    assert_eq!((ours.status, &ours.stdout), (bare.status, &bare.stdout));
    assert_eq!(apps.collect::<Vec<_>>(), bare.stderr.lines().collect::<Vec<_>>());
}

#[test]
fn status_output_threads_and_the_order_of_events_are_those_of_the_bare_program() {
    for jdk in JDKS {
        let words = java(jdk, "shop.Hooks everything");
        let stopped = under_run(&[], &words);
        assert_same(&stopped.ended, &stop(&mut bare(&words)));
        assert!(stopped.ended.stdout.contains("handled in") && stopped.ended.stderr.contains("Shutdown in progress"));
        assert_eq!(stopped.all("end").len(), 3, "{jdk}");
    }
}

#[test]
fn an_exit_of_the_apps_own_keeps_its_status_and_is_no_shutdown() {
    let recording = Recording::new();
    let ended = Running::start(&mut recording.run(&[], &java("jdk8", "shop.Hooks exits"))).wait();
    assert_eq!((ended.status, ended.stdout.as_str()), (3, "hook ran\n"));
    assert!(!std::fs::read_to_string(recording.path()).unwrap().contains("\"start\""));
}

#[test]
fn hooks_that_come_and_go_leave_nothing_in_the_heap() {
    let heap = |ended: Ended| ended.stdout.lines().next().unwrap()["heap ".len()..].parse::<u64>().unwrap();
    for jdk in JDKS {
        let words = java(jdk, "-XX:+UseSerialGC -XX:MarkSweepAlwaysCompactCount=1 -XX:-UseTLAB shop.Hooks churns");
        let (ours, theirs) = (heap(under_run(&[], &words).ended), heap(stop(&mut bare(&words))));
        // Any agent costs about 1 MiB, since the JVM then builds its module graph anew.
        assert!(ours < theirs + (2 << 20), "{jdk}: {ours} bytes against {theirs}");
    }
}

#[test]
fn more_hooks_than_are_timed_all_run() {
    let stopped = under_run(&[], &java(NEWEST, "shop.Hooks many"));
    assert_eq!(stopped.ended.stdout.matches('.').count(), 1200);
    assert_eq!(stopped.all("unobserved")[0]["reason"], "limit");
}

#[test]
fn a_journal_that_cannot_be_written_leaves_the_app_as_it_is() {
    let directory = tempfile::tempdir().unwrap();
    let pipe = directory.path().join("pipe");
    nix::unistd::mkfifo(&pipe, nix::sys::stat::Mode::S_IRWXU).unwrap();
    let plain = stop(&mut bare(&java(NEWEST, "shop.Hooks named")));
    for journal in [directory.path().join("missing/journal.jsonl"), pipe, "".into()] {
        let words = java(NEWEST, &format!("-javaagent:{} shop.Hooks named", AGENT.display()));
        assert_same(&stop(bare(&words).env("LASTGASP_JOURNAL", journal)), &plain);
    }
}

#[test]
fn an_error_of_the_agents_leaves_the_hooks_running() {
    let directory = tempfile::tempdir().unwrap();
    let jar = directory.path().join("agent.jar");
    std::fs::copy(&*AGENT, &jar).unwrap();
    let words = java(NEWEST, &format!("-javaagent:{} shop.Hooks slow", jar.display()));
    let mut running = Running::start(bare(&words).env("LASTGASP_JOURNAL", directory.path()));
    running.wait_for("ready");
    // The classes for the shutdown have not been loaded yet.
    std::fs::write(&jar, "").unwrap();
    let ended = running.terminate();
    assert_eq!((ended.status, ended.stdout.as_str(), ended.stderr.as_str()), (143, "ready\nstopped\n", ""));
}

#[test]
fn a_security_manager_that_refuses_the_agent_everything_leaves_the_app_as_it_is() {
    let directory = tempfile::tempdir().unwrap();
    let words = java("jdk8", &format!("-Djava.security.manager -javaagent:{} shop.Hooks none", AGENT.display()));
    let ended = stop(bare(&words).env("LASTGASP_JOURNAL", directory.path()));
    assert_eq!((ended.status, ended.stderr.as_str()), (143, ""));
}

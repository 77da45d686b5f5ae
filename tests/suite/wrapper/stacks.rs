//! Where a slow shutdown is stuck, as seen from outside.

use nix::sys::signal::Signal;

use super::scene::*;
use super::stand_in::silent;
use crate::support::{events_in, eventually};

/// A program of no runtime that we know, which runs `handler` on SIGTERM.
fn perl(handler: &str) -> String {
    format!(
        r#"use IO::Socket; use IO::Select; $| = 1; $SIG{{TERM}} = sub {{ {handler} }}; print "ready as $$\n"; sleep 120"#
    )
}

#[test]
fn the_deadline_s_finding_names_the_call_and_the_peer_or_file() {
    let scene = Scene::new();
    let (_peer, address) = silent();
    let connect = format!(r#"$peer = IO::Socket::INET->new("{address}")"#);
    let lock = scene.path("").canonicalize().unwrap().join("lock").display().to_string();
    for (handler, place) in [
        (format!("{connect}; <$peer>"), format!("waiting in read on {address}")),
        (format!("{connect}; IO::Select->new($peer)->can_read"), format!("waiting in select on {address}")),
        (
            format!("{connect}; use IO::Poll; $p = IO::Poll->new; $p->mask($peer, POLLIN); $p->poll"),
            format!("in poll on {address}"),
        ),
        ("open A, '>lock'; flock A, 2; open B, '>lock'; flock B, 2".to_owned(), format!("waiting in flock on {lock}")),
        ("1 while 1".to_owned(), "perl was running".to_owned()),
    ] {
        ready(&mut scene.run("--deadline 900ms --report report.json", &["perl", "-e", &perl(&handler)])).terminate();
        assert_says(&scene.report()["findings"].to_string(), &place);
    }
}

#[test]
fn stacks_are_written_while_the_shutdown_is_slow_and_only_when_they_change() {
    let scene = Scene::new();
    let app = perl("$SIG{USR1} = sub { pipe R, W; <R> }; sleep 120");
    let run = ready(scene.run("", &["perl", "-e", &app]).env("LASTGASP_JOURNAL", "journal.jsonl"));
    let calls = || -> Vec<_> {
        let events = events_in(&scene.path("journal.jsonl")).into_iter();
        events.filter(|event| event["event"] == "stacks").map(|event| event["threads"][0]["call"].clone()).collect()
    };
    run.signal(Signal::SIGTERM);
    eventually("the first stacks", || calls().pop());
    // The second look comes in this time, and finds the same.
    std::thread::sleep(std::time::Duration::from_secs(1));
    run.signal(Signal::SIGUSR1);
    eventually("the next stacks", || calls().contains(&"read".into()).then_some(()));
    assert_eq!(calls(), ["sleep", "read"]);
}

//! The probe's count of requests equals what their clients saw, with thousands in flight.

use std::io::{Read, Write};
use std::net::TcpStream;

use nix::sys::signal::Signal;
use serde_json::json;
use tempfile::NamedTempFile;

use super::rehearsal::programs;
use super::standalone::serving;
use super::supervised::{run, verdict};
use super::unchanged::Preload;
use crate::support::{Running, command, eventually, free_port, get};

#[track_caller]
fn counts_as_its_clients_do(role: &str, protocol: &str, servers: usize) {
    let report = NamedTempFile::new().unwrap();
    let port = free_port().to_string();
    let mut app = Running::start(run(&report, &[], &format!("node crowd.js {role} {protocol}")).env("PORT", &port));
    let has_printed = |word, times| eventually(word, || (app.stdout().matches(word).count() == times).then_some(()));
    has_printed("listening", servers);
    let mut client = command("node");
    let mut client =
        Running::start(client.args(["crowd.js", "client", protocol]).env("PORT", &port).current_dir(programs()));
    has_printed("held", 2000);
    client.signal(Signal::SIGUSR2);
    has_printed("left", 200);
    app.terminate();

    let seen = client.wait().json();
    assert_eq!(seen, json!({ "finished": 800, "failed": 400, "cut": 600 }));
    let verdict = verdict(&report);
    for state in ["finished", "failed", "cut"] {
        assert_eq!(verdict.report["requests"][state], seen[state], "{state}: {}", verdict.report["requests"]);
    }
    assert_eq!(verdict.report["requests"]["unanswered"], 0);
    assert!(verdict.codes().contains(&"work-abandoned"), "{verdict}");
}

#[test]
fn http1_requests_are_counted_exactly() {
    counts_as_its_clients_do("server", "http", 1);
}

#[test]
fn http2_requests_are_counted_exactly() {
    counts_as_its_clients_do("server", "http2", 1);
}

#[test]
fn workers_that_hear_no_signal_count_their_requests_exactly() {
    counts_as_its_clients_do("cluster", "http", 2);
}

#[test]
fn a_pipelined_request_is_early_and_one_that_arrives_after_the_signal_is_late() {
    let preload = Preload::new();
    let (app, url) = serving(preload.command("node plain.js forgotten-interval").env("KEEP_ALIVE", "1"));
    let mut client = TcpStream::connect(url.trim_start_matches("http://")).unwrap();
    let request = |ms: u32| format!("GET /slow?ms={ms} HTTP/1.1\r\nHost: test\r\n\r\n");
    client.write_all((request(1500) + &request(0)).as_bytes()).unwrap();
    // The app takes requests in order, so it has the first two once it answers a third.
    get(&format!("{url}/health")).unwrap();
    app.signal(Signal::SIGTERM);
    eventually("the signal", || preload.events("close").pop());
    client.write_all(request(600).as_bytes()).unwrap();
    assert!(client.read(&mut [0; 64]).unwrap() > 0);

    let tally = eventually("three answers", || preload.events("tally").pop().filter(|tally| tally["finished"] == 3));
    assert_eq!([&tally["early"], &tally["running"]], [2, 0]);
    let late = preload.events("work").into_iter().rfind(|work| work["late"] == true).unwrap();
    assert_eq!([&late["state"], &late["status"]], [&json!("done"), &json!(200)]);
}

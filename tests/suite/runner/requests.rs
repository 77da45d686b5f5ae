//! A real server's clients, and the count of their requests.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::net::UnixStream;

use nix::sys::signal::Signal;
use serde_json::json;

use super::service::Service;
use crate::support::{eventually, get};

fn ask<S: Write>(mut stream: S, path: &str) -> S {
    write!(stream, "GET {path} HTTP/1.1\r\nhost: test\r\n\r\n").unwrap();
    stream
}

fn connect(service: &Service) -> TcpStream {
    TcpStream::connect(service.process.wait_for("listening on")).unwrap()
}

/// A request whose handler waits for the drain.
fn in_flight(service: &Service, fate: &str) -> TcpStream {
    let stream = ask(connect(service), &format!("/drain/{fate}?token=hunter2"));
    service.process.wait_for(&format!("arrived {fate}"));
    stream
}

fn answer(stream: impl Read) -> String {
    std::io::read_to_string(stream).unwrap_or_default()
}

#[test]
fn axums_connect_info_is_the_clients_address() {
    let mut service = Service::ready_case("http", "tcp");
    let client = ask(connect(&service), "/peer");
    service.process.terminate();
    let address = client.local_addr().unwrap().to_string();
    assert!(answer(client).ends_with(&address));
}

#[test]
fn a_unix_listener_is_served_and_drained() {
    let mut service = Service::ready_case("http", "unix");
    let client = ask(UnixStream::connect(service.journal().with_file_name("http.sock")).unwrap(), "/drain/fine");
    service.process.wait_for("arrived fine");
    assert_eq!(service.process.terminate().status, 0);
    assert!(answer(client).starts_with("HTTP/1.1 200"));
}

#[test]
fn a_streams_producer_gets_its_last_message_out_and_is_then_ended() {
    let mut service = Service::ready_case("http", "tcp");
    let mut client = ask(connect(&service), "/events");
    client.read_exact(&mut [0]).unwrap();
    assert!(service.process.terminate().stdout.contains("clean: true"));
    assert!(answer(client).ends_with("data: goodbye\n\n\r\n0\r\n\r\n"));
    assert_eq!(service.report()["requests"], json!({"finished": 1, "failed": 0, "cut": 0, "unanswered": 0}));
}

#[test]
fn each_request_in_flight_is_counted_once_as_its_client_saw_it_whether_the_step_or_the_deadline_cuts_it() {
    for (variant, status) in [("tcp", 0), ("deadline", 1)] {
        let mut service = Service::ready_case("http", variant);
        let before = get(&format!("http://{}/", service.process.wait_for("listening on")));
        assert_eq!(before.unwrap().status, 200);
        let clients = ["fine", "fails", "panics", "ada@example.com"].map(|fate| in_flight(&service, fate));
        let leaves = in_flight(&service, "leaves");
        service.process.signal(Signal::SIGTERM);
        service.wait_for("start http");
        drop(leaves);

        let ended = service.process.wait();
        assert_eq!(ended.status, status);
        let answers = clients.map(|client| answer(client).get(9..12).unwrap_or("none").to_owned());
        assert_eq!(answers, ["200", "500", "none", "none"]);
        let report = service.report();
        assert_eq!(report["requests"], json!({"finished": 1, "failed": 2, "cut": 1, "unanswered": 0}), "{variant}");
        assert_eq!(service.work(), ["GET /drain/*** cut", "GET /drain/fails failed", "GET /drain/panics failed"]);
        let note = service.end_of("http")["note"].to_string();
        assert!(note.starts_with("\"1 of 4 in ") && note.ends_with("left: GET /drain/***; 2 failed\""), "{note}");
        assert!(service.message().contains("ask_the_bank"), "{report:#}");
        let everything = std::fs::read_to_string(service.journal()).unwrap() + &ended.stderr;
        assert!(!everything.contains("ada@") && !everything.contains("hunter2"), "{everything}");
    }
}

#[test]
fn requests_in_the_drain_delay_count_and_a_readiness_probes_503_does_not() {
    let mut service = Service::ready_case("http", "delay");
    let url = format!("http://{}", service.process.wait_for("listening on"));
    service.process.signal(Signal::SIGTERM);
    eventually("readiness to go off", || get(&format!("{url}/health")).filter(|reply| reply.status == 503));
    assert_eq!(get(&url).unwrap().status, 200);

    assert_eq!(service.process.wait().status, 0);
    assert_eq!(service.report()["requests"], json!({"finished": 1, "failed": 0, "cut": 0, "unanswered": 0}));
    assert_eq!(service.findings(), [""; 0]);
}

#[test]
fn a_request_that_a_kill_cuts_is_in_the_journal_already() {
    let mut service = Service::ready_case("http", "tcp");
    let _client = in_flight(&service, "hangs");
    service.process.signal(Signal::SIGTERM);
    service.wait_for("start http");
    service.process.signal(Signal::SIGKILL);
    service.process.wait();
    let tally = service.events().into_iter().rfind(|event| event["event"] == "tally").unwrap();
    assert_eq!((&tally["running"], &tally["early"]), (&json!(1), &json!(1)));
}

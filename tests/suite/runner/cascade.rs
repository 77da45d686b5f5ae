//! `examples/cascade.rs`: alone, under `check`, and with a hub.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use nix::sys::signal::Signal;
use serde_json::Value;

use super::service::{Service, only_report};
use crate::support::{Hub, Running, codes, command, example, free_port, get, lastgasp, request};

/// Each fault, with the code and some words of the one finding that it gives.
const FAULTS: [Option<[&str; 3]>; 5] = [
    None,
    Some(["hang", "dispose-timeout", "plugins/weather/client (examples/cascade.rs:"]),
    Some(["block", "dispose-timeout", "may still be running"]),
    Some(["panic", "dispose-failed", "panicked: the session is already closed"]),
    Some(["second-owner", "multiple-owners", "examples/cascade.rs:"]),
];

/// Ends a command that starts the cascade.
fn plant(command: &mut Command, fault: Option<[&str; 3]>, port: u16) -> Running {
    // On a busy machine, printing a backtrace makes a step that panics a slow one too.
    Running::start(command.args(fault.map(|[name, ..]| name)).env("PORT", port.to_string()).env("RUST_BACKTRACE", "0"))
}

#[track_caller]
fn assert_explains(report: &Value, fault: Option<[&str; 3]>, output: &str) {
    assert_eq!(codes(report), Vec::from_iter(fault.map(|[_, code, _]| code)), "{report:#}");
    if let Some([name, _, words]) = fault {
        let message = report["findings"][0]["message"].as_str().unwrap();
        assert!(message.contains(words), "{message}");
        assert_eq!(message.matches("examples/cascade.rs:").count(), 1 + usize::from(name == "second-owner"));
    }
    assert_eq!(report["outcome"], fault.map_or("clean", |_| "faulty"), "{report:#}");
    assert_eq!(report["exit_code"], 0, "{report:#}");
    let steps = report["steps"].as_array().unwrap();
    let from_database: Vec<_> = steps.iter().skip_while(|step| step["component"] != "database").collect();
    assert!(matches!(from_database[..], [last] if last["outcome"] == "ok"), "{report:#}");
    assert_eq!(output.matches("database closed").count(), 1, "{output}");
}

#[test]
fn the_cascade_stops_in_layers_with_a_request_a_subscriber_and_a_task_in_flight() {
    let mut service = Service::start(command(example("cascade")).env("PORT", "0"));
    let address = service.process.wait_for("listening on");
    assert_eq!(get(&format!("http://{address}/health")).unwrap().status, 200);
    assert!(
        request("POST", &format!("http://{address}/reload"), &[], b"").unwrap().body.starts_with("3 of 3 steps ok")
    );
    let mut subscriber = TcpStream::connect(&address).unwrap();
    subscriber.write_all(b"GET /events HTTP/1.1\r\nhost: test\r\n\r\n").unwrap();
    subscriber.read_exact(&mut [0]).unwrap();
    let slow = std::thread::spawn(move || get(&format!("http://{address}/slow?ms=700")));
    service.process.wait_for("request for");

    let ended = service.process.terminate();
    assert_eq!((ended.status, slow.join().unwrap().unwrap().status), (0, 200));
    assert!(ended.stdout.contains("database closed after flushing 1 rows"), "{ended:?}");
    assert!(std::io::read_to_string(subscriber).unwrap().ends_with("data: goodbye\n\n\r\n0\r\n\r\n"));

    let report = service.report();
    assert!(report["outcome"] == "clean" && service.findings().is_empty(), "{report}");
    let steps = report["steps"].as_array().unwrap().iter();
    let mut layers: Vec<&str> =
        steps.map(|step| step["component"].as_str().unwrap().split('/').next().unwrap()).collect();
    layers.dedup();
    assert_eq!(layers.join(" "), "turns subagents remote-agents monitors timers caches plugins http tasks database");
}

#[test]
fn check_names_each_fault_with_or_without_a_readiness_url() {
    let start = |fault, with_ready: bool| {
        let port = free_port();
        let url = format!("http://127.0.0.1:{port}");
        let mut check = lastgasp(&["check", "--format", "json"]);
        check.args(["--request", &format!("GET {url}/slow?ms=1500"), "--request", &format!("GET {url}/events")]);
        check.args(with_ready.then(|| format!("--ready={url}/health")));
        (fault, plant(check.arg("--").arg(example("cascade")), fault, port))
    };
    for (fault, mut check) in FAULTS.map(|fault| [start(fault, true), start(fault, false)]).into_iter().flatten() {
        let ended = check.wait();
        assert_explains(&ended.json(), fault, &ended.stderr);
        assert_eq!(ended.status, i32::from(fault.is_some()), "{ended:?}");
        assert!(ended.stderr.contains("after flushing 1 rows"), "{ended:?}");
    }
}

/// `pushing` gives the command that sends the cascade's journal to a URL.
fn assert_a_hub_counts_each_fault_once(pushing: impl Fn(&str) -> Command) {
    let cases = FAULTS.map(|fault| {
        let hub = Hub::start();
        let app = plant(&mut pushing(&hub.url), fault, 0);
        app.wait_for("listening on");
        app.signal(Signal::SIGTERM);
        (fault, hub, app)
    });
    for (fault, hub, mut app) in cases {
        let ended = app.wait();
        assert_eq!(ended.status, 0, "{ended:?}");
        assert_explains(&only_report(&hub), fault, &ended.stdout);
        assert_eq!(hub.metric("lastgasp_starts_total", &[]), 1.0);
        assert_eq!(hub.metric("lastgasp_shutdowns_total", &[]), 1.0);
        assert_eq!(hub.metric("lastgasp_disposes_total", &[r#"component="database""#, r#"outcome="ok""#]), 1.0);
        assert_eq!(hub.metric("lastgasp_findings_total", &[]), f64::from(u8::from(fault.is_some())));
    }
}

#[test]
fn under_run_a_hub_counts_one_shutdown_and_names_the_fault() {
    assert_a_hub_counts_each_fault_once(|url| {
        lastgasp(&["run", "--push", url, "--", example("cascade").to_str().unwrap()])
    });
}

#[test]
fn with_the_library_alone_a_hub_counts_one_shutdown_and_names_the_fault() {
    assert_a_hub_counts_each_fault_once(|url| {
        let mut cascade = command(example("cascade"));
        cascade.env("LASTGASP_PUSH", url);
        cascade
    });
}

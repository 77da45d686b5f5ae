//! The hub, the sidecar and the export of traces.

mod access;
pub mod collector;
mod contract;
mod durability;
mod hostile;
mod lifecycle;
mod limits;
mod listing;
mod otlp;
mod sidecar;
mod signals;
mod traces;

use std::io::Write;
use std::net::TcpStream;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Hub, LASTGASP, PATIENCE, Reply, Running, command, eventually, get, request};

const NDJSON: (&str, &str) = ("content-type", "application/x-ndjson");

/// The four lines of the contract.
const CLEAN: &str = r#"{"t":1798884000.000,"event":"begin","v":1,"service":"api","signal":"SIGTERM"}
{"t":1798884000.120,"event":"start","component":"cache","timeout":5}
{"t":1798884000.350,"event":"end","component":"cache","outcome":"ok"}
{"t":1798884000.360,"event":"exit","code":0}
"#;

/// [`CLEAN`] up to the middle of its step, and the rest.
fn halves() -> (&'static str, &'static str) {
    CLEAN.split_at(CLEAN.match_indices('\n').nth(1).unwrap().0 + 1)
}

fn lines(events: impl IntoIterator<Item = Value>) -> String {
    events.into_iter().map(|event| format!("{event}\n")).collect()
}

/// A shutdown of `service` that holds `events`, and exits 0 a minute after it began.
fn shutdown(service: &str, events: impl IntoIterator<Item = Value>) -> String {
    let begin = json!({"t": 1000, "event": "begin", "service": service, "signal": "SIGTERM"});
    lines([begin].into_iter().chain(events).chain([json!({"t": 1060, "event": "exit", "code": 0})]))
}

fn step(component: &str) -> [Value; 2] {
    ["start", "end"].map(|event| json!({"t": 1001, "event": event, "component": component}))
}

/// `lastgasp serve` on a port of the system's choice.
struct Server {
    url: String,
    process: Running,
}

impl Server {
    fn start(serve: &mut Command) -> Self {
        let process = Running::start(serve.args(["--listen", "127.0.0.1:0"]));
        Self { url: process.wait_for("listening on"), process }
    }

    fn get(&self, path: &str) -> Reply {
        get(&format!("{}{path}", self.url)).expect("an answer")
    }

    fn post(&self, id: &str, journal: &str) -> Reply {
        post(&self.url, id, journal.as_bytes()).expect("an answer")
    }
}

fn post(url: &str, target: &str, bytes: &[u8]) -> Option<Reply> {
    request("POST", &format!("{url}/v1/journals/{target}"), &[NDJSON], bytes)
}

/// Runs `prelude` in a shell, inside the new namespaces that `unshare` flags name, and then becomes `lastgasp`.
fn lastgasp_after(namespaces: &[&str], prelude: &str) -> Command {
    let mut unshare = command("unshare");
    unshare.args(namespaces).args(["sh", "-ec", &format!("{prelude}; exec \"$0\" \"$@\""), LASTGASP]);
    unshare
}

/// A connection on which `bytes` have been sent.
fn connect(url: &str, bytes: impl AsRef<[u8]>) -> TcpStream {
    let mut stream = TcpStream::connect(url.trim_start_matches("http://")).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.write_all(bytes.as_ref()).unwrap();
    stream
}

/// Waits until the samples of `lastgasp_<name>` with these labels add up to `expected`.
#[track_caller]
fn await_metric(url: &str, name: &str, labels: &[&str], expected: u32) {
    eventually(&format!("{name}{labels:?} to be {expected}"), || {
        (get(&format!("{url}/metrics"))?.metric(&format!("lastgasp_{name}"), labels) == f64::from(expected))
            .then_some(())
    });
}

impl Hub {
    #[track_caller]
    fn store(&self, target: &str, journal: &str) {
        let reply = self.post(target, journal);
        assert_eq!(reply.status, 200, "{reply:?}");
    }

    fn report(&self, id: &str) -> Value {
        self.get(&format!("/v1/shutdowns/{id}")).json()
    }

    fn shutdowns(&self) -> f64 {
        self.metric("lastgasp_shutdowns_total", &[])
    }

    fn refused(&self, reason: &str) -> f64 {
        self.metric("lastgasp_refused_journals_total", &[reason])
    }
}

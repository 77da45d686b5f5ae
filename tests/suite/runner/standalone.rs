//! A runner with no supervisor: shipping to a hub, and metrics in the app's registry.

use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};

use axum::extract::Query;
use axum::http::HeaderMap;
use axum::routing::post;
use lastgasp::journal::{Event, Journal};
use lastgasp::{Error, Phase};
use nix::sys::signal::Signal;
use prometheus::{Registry, TextEncoder};
use tempfile::TempDir;

use super::embedded;
use super::service::{Service, subject, tell};
use crate::support::{Running, eventually};

/// Takes one journal as a hub would, from a sender that has the token.
struct Receiver {
    address: SocketAddr,
    bytes: Arc<Mutex<Vec<u8>>>,
    _runtime: tokio::runtime::Runtime,
}

impl Receiver {
    fn start() -> Self {
        #[derive(serde::Deserialize)]
        struct Part {
            offset: usize,
        }
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let stored = bytes.clone();
        let store = async move |Query(Part { offset }), headers: HeaderMap, part: bytes::Bytes| {
            assert_eq!(headers["authorization"], "Bearer sesame");
            let mut stored = stored.lock().unwrap();
            let known = stored.len() - offset;
            stored.extend(part.iter().skip(known));
        };
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap();
        runtime.spawn(axum::serve(listener, axum::Router::new().route("/v1/journals/{id}", post(store))).into_future());
        Self { address, bytes, _runtime: runtime }
    }

    fn events(&self) -> Vec<Event> {
        Journal::parse(&self.bytes.lock().unwrap()).entries.into_iter().map(|entry| entry.event).collect()
    }

    fn story(&self) -> Vec<String> {
        self.events().into_iter().filter_map(tell).collect()
    }
}

fn pushing(arguments: &[&str], hub: SocketAddr) -> std::process::Command {
    let mut command = subject(arguments);
    command.env("LASTGASP_PUSH", format!("http://{hub}")).env("LASTGASP_TOKEN", "sesame");
    command
}

#[test]
fn with_only_a_hub_the_whole_journal_arrives_even_at_the_deadline_and_no_file_is_left() {
    let (hub, directory) = (Receiver::start(), TempDir::new().unwrap());
    let mut command = pushing(&["current-thread", "blocks-the-runtime", "1000"], hub.address);
    let mut process = Running::start(command.current_dir(&directory).env("TMPDIR", directory.path()));
    process.wait_for("ready");

    assert_eq!(process.terminate().status, 1);
    assert!(matches!(hub.events()[0], Event::Launch(_)));
    assert_eq!(hub.story(), ["begin SIGTERM", "start culprit", "skip database", "deadline", "exit 1"]);
    assert_eq!(directory.path().read_dir().unwrap().count(), 0);
}

#[test]
fn the_culprit_reaches_the_hub_while_it_still_blocks() {
    let hub = Receiver::start();
    let process = Running::start(&mut pushing(&["multi-thread", "holds-stderr", "600000"], hub.address));
    process.wait_for("ready");
    process.signal(Signal::SIGTERM);
    eventually("the culprit's start", || (hub.story() == ["begin SIGTERM", "start culprit"]).then_some(()));
}

#[test]
fn only_this_run_of_a_reused_file_is_sent_and_nothing_under_a_supervisor() {
    let (hub, journal) = (Receiver::start(), tempfile::NamedTempFile::new().unwrap());
    let run = |fault, owner| {
        let mut command = pushing(&["current-thread", fault, "60000"], hub.address);
        Running::start(command.env("LASTGASP_JOURNAL", journal.path()).env("LASTGASP_JOURNAL_OWNER", owner)).wait()
    };
    run("returns-early", "1");
    assert_eq!(hub.events(), []);
    run("calls-shutdown", "");
    assert_eq!(hub.story(), ["begin", "start culprit", "Ok culprit", "start database", "Ok database", "exit 0"]);
}

#[test]
fn a_hub_that_never_answers_or_a_bad_url_is_mentioned_and_changes_no_status() {
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    let command = || pushing(&["current-thread", "calls-shutdown", "600000"], mute.local_addr().unwrap());
    for (mut service, words) in [
        (Service::start(&mut command()), "did not take the whole journal"),
        (Service::start(command().env("LASTGASP_PUSH", "no url")), "LASTGASP_PUSH is ignored"),
    ] {
        let ended = service.process.wait();
        assert!(ended.status == 0 && ended.stderr.contains(words), "{ended:?}");
    }
}

fn scrape(registry: &Registry, metric: &str, labels: &[&str]) -> f64 {
    let body = TextEncoder::new().encode_to_string(&registry.gather()).unwrap();
    crate::support::Reply { status: 200, headers: HeaderMap::new(), body }.metric(metric, labels)
}

#[tokio::test]
async fn the_apps_registry_has_the_start_then_each_dispose_and_last_the_shutdown() {
    let registry = Registry::new();
    let runner = embedded().service("api").metrics(&registry).start().unwrap();
    assert!(matches!(embedded().metrics(&registry).start(), Err(Error::Metrics(_))));
    assert_eq!(scrape(&registry, "lastgasp_starts_total", &[r#"service_name="api""#]), 1.0);

    runner.step(Phase::RESOURCES, "database").dispose(async || Err::<(), _>("gone")).unwrap();
    let midway = registry.clone();
    let pushes = async move || {
        assert_eq!(scrape(&midway, "lastgasp_disposes_total", &[r#"component="database""#, r#"outcome="error""#]), 1.0);
        assert_eq!(scrape(&midway, "lastgasp_disposes_total", &[]), 1.0);
        assert_eq!(scrape(&midway, "lastgasp_shutdowns_total", &[]), 0.0);
    };
    runner.step(Phase::TELEMETRY, "metrics").dispose(pushes).unwrap();

    assert_eq!(runner.shutdown().await.failures().count(), 1);
    assert_eq!(scrape(&registry, "lastgasp_disposes_total", &[]), 2.0);
    assert_eq!(scrape(&registry, "lastgasp_findings_total", &[r#"code="dispose-failed""#]), 1.0);
    assert_eq!(scrape(&registry, "lastgasp_shutdowns_total", &[r#"outcome="faulty""#]), 1.0);
}

#[test]
fn the_registry_of_a_process_has_its_signal_owners_and_the_shutdown_before_it_exits() {
    let mut process = Running::start(&mut subject(&["current-thread", "calls-shutdown", "60000", "metrics"]));
    let scrape = crate::support::Reply { status: 200, headers: HeaderMap::new(), body: process.wait().stdout };
    assert_eq!(
        scrape.metric("lastgasp_signal_owners", &[r#"signal="SIGTERM""#, r#"service_name="runner-subject""#]),
        1.0
    );
    assert_eq!(scrape.metric("lastgasp_shutdowns_total", &[r#"outcome="clean""#]), 1.0);
}

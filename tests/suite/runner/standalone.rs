//! A runner with no supervisor: shipping to a hub, and metrics in the app's registry.

use std::net::TcpListener;
use std::process::Command;

use axum::http::HeaderMap;
use lastgasp::{Error, Phase};
use nix::sys::signal::Signal;
use prometheus::{Registry, TextEncoder};
use tempfile::TempDir;

use super::embedded;
use super::service::{Service, only_report, steps_in, subject};
use crate::support::{Hub, Running, assert_named_by_variables, eventually};

fn pushing(arguments: &[&str], url: &str) -> Command {
    let mut command = subject(arguments);
    command.env("LASTGASP_PUSH", url);
    command
}

#[test]
fn with_only_a_hub_the_whole_journal_arrives_even_at_the_deadline_and_no_file_is_left() {
    let (hub, directory) = (Hub::start(), TempDir::new().unwrap());
    let mut command = pushing(&["current-thread", "blocks-the-runtime", "1000"], &hub.url);
    let mut process = Running::start(command.current_dir(&directory).env("TMPDIR", directory.path()));
    process.wait_for("ready");

    assert_eq!(process.terminate().status, 1);
    let report = only_report(&hub);
    assert_eq!((&report["outcome"], &report["exit_code"]), (&"deadline".into(), &1.into()));
    assert_eq!(steps_in(&report), ["culprit timeout", "database skipped"]);
    assert_eq!(directory.path().read_dir().unwrap().count(), 0);
}

#[test]
fn the_culprit_reaches_the_hub_while_it_still_blocks() {
    let hub = Hub::start();
    let service = Service::start(&mut pushing(&["multi-thread", "holds-stderr", "600000"], &hub.url));
    service.process.wait_for("ready");
    service.process.signal(Signal::SIGTERM);
    let path = format!("/v1/shutdowns/{}", service.events()[0]["id"].as_str().unwrap());
    eventually("the culprit's start", || {
        Some(hub.get(&path)).filter(|reply| reply.status == 200 && steps_in(&reply.json()) == ["culprit unfinished"])
    });
}

#[test]
fn only_this_run_of_a_reused_file_is_sent_with_the_token_and_nothing_under_a_supervisor() {
    let hub = Hub::start_with(|hub| hub.env("LASTGASP_TOKEN", "sesame"));
    let journal = tempfile::NamedTempFile::new().unwrap();
    for owner in [std::process::id().to_string(), String::new()] {
        let mut command = pushing(&["current-thread", "calls-shutdown", "60000"], &hub.url);
        command.env("LASTGASP_TOKEN", "sesame").env("LASTGASP_JOURNAL", journal.path());
        assert_eq!(Running::start(command.env("LASTGASP_JOURNAL_OWNER", owner)).wait().status, 0);
    }
    eventually("the shutdown", || (hub.metric("lastgasp_shutdowns_total", &[]) > 0.0).then_some(()));
    assert_eq!(hub.metric("lastgasp_shutdowns_total", &[]), 1.0);
    assert_eq!(hub.metric("lastgasp_disposes_total", &[]), 2.0);
}

#[test]
fn a_hub_that_never_answers_or_a_bad_url_is_mentioned_and_changes_no_status() {
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", mute.local_addr().unwrap());
    let command = || pushing(&["current-thread", "calls-shutdown", "600000"], &url);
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

#[test]
fn the_usual_variables_name_the_service() {
    assert_named_by_variables(|variables| {
        let mut command = subject(&["current-thread", "calls-shutdown", "60000"]);
        let mut service = Service::start(command.envs(variables.iter().copied()));
        service.process.wait();
        service.events().remove(0)
    });
}

#[test]
fn the_registry_counts_no_clean_shutdown_from_a_journal_that_lost_the_failure() {
    for (fault, unverified) in [("hangs-the-disk", 0.0), ("fills-the-disk", 1.0)] {
        let mut service = Service::subject(&["current-thread", fault, "60000", "metrics"]);
        let body = service.process.terminate().stdout;
        let scrape = crate::support::Reply { status: 200, headers: HeaderMap::new(), body };
        assert_eq!(scrape.metric("lastgasp_shutdowns_total", &[r#"outcome="clean""#]), 0.0, "{fault}");
        assert_eq!(scrape.metric("lastgasp_shutdowns_total", &[r#"outcome="unverified""#]), unverified, "{fault}");
    }
}

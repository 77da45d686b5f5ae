//! The app's own OpenTelemetry trace.

use std::sync::{Arc, Mutex, OnceLock};

use lastgasp::{Builder, Phase, Runner};
use opentelemetry::trace::{SpanId, Status, TracerProvider};
use opentelemetry_sdk::error::{OTelSdkError, OTelSdkResult};
use opentelemetry_sdk::trace::{SdkTracerProvider, SpanData, SpanExporter};
use tempfile::NamedTempFile;
use tracing::{Dispatch, Instrument};
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::layer::SubscriberExt;

use super::service::story_of;
use super::{block, embedded, ms};
use crate::hub::collector::{Collector, Mood};
use crate::support::{Hub, events_in, eventually};

#[derive(Clone, Debug, Default)]
struct Backend {
    spans: Arc<Mutex<Vec<SpanData>>>,
    is_down: bool,
}

impl SpanExporter for Backend {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        if self.is_down {
            return Err(OTelSdkError::InternalFailure("down".into()));
        }
        self.spans.lock().unwrap().extend(batch);
        Ok(())
    }
}

/// A runner whose spans go to `backend`, and its journal.
fn traced(builder: Builder, backend: &Backend) -> (Runner, NamedTempFile) {
    // With one subscriber in a process, `tracing` lets whichever thread reaches a span first decide for all of them.
    static SECOND: OnceLock<Dispatch> = OnceLock::new();
    SECOND.get_or_init(|| Dispatch::new(tracing_subscriber::registry()));

    let journal = NamedTempFile::new().unwrap();
    let provider = SdkTracerProvider::builder().with_batch_exporter(backend.clone()).build();
    let subscriber =
        tracing_subscriber::registry().with(tracing_opentelemetry::layer().with_tracer(provider.tracer("app")));
    let runner = tracing::subscriber::with_default(subscriber, || builder.journal(journal.path()).start().unwrap());
    runner.flush_traces(provider).unwrap();
    (runner, journal)
}

/// Shuts down a service with a healthy, a failing and a blocked step, and gives its journal.
async fn shut_down(backend: &Backend) -> NamedTempFile {
    let (runner, journal) = traced(embedded(), backend);
    let leaves_a_task = async || {
        tracing::info!("closing");
        tokio::time::sleep(ms(1)).await;
        tracing::info_span!("flush").in_scope(|| {});
        tokio::spawn(std::future::pending::<()>().in_current_span());
    };
    runner.step(Phase::TELEMETRY, "cache").dispose(leaves_a_task).unwrap();
    runner.step(Phase::WORKERS, "fails").dispose(async || Err::<(), _>("gone")).unwrap();
    runner.step(Phase::WORKERS, "blocks").timeout(ms(300)).dispose_blocking(block).unwrap();
    assert_eq!(runner.shutdown().await.steps().count(), 3);
    journal
}

#[tokio::test]
async fn the_apps_backend_gets_one_trace_with_each_dispose_once_and_the_apps_spans_and_logs_under_it() {
    let backend = Backend::default();
    let journal = shut_down(&backend).await;
    let spans = backend.spans.lock().unwrap().clone();
    let mut names: Vec<&str> = spans.iter().map(|span| &*span.name).collect();
    names.sort_unstable();
    assert_eq!(names, ["blocks", "cache", "fails", "flush", "shutdown"]);

    let span = |name: &str| spans.iter().find(|span| span.name == name).unwrap();
    let id = |name: &str| span(name).span_context.span_id();
    assert_eq!(span("shutdown").parent_span_id, SpanId::INVALID);
    assert_eq!(["blocks", "cache", "fails"].map(|name| span(name).parent_span_id), [id("shutdown"); 3]);
    assert_eq!(span("flush").parent_span_id, id("cache"));
    assert_eq!(span("cache").events[0].name, "closing");
    assert_eq!(span("fails").status, Status::error("gone"));
    assert_eq!(span("blocks").status, Status::error("its 300ms ran out"));

    let (events, mut ids_seen) = (events_in(journal.path()), 0);
    for event in &events {
        match event["event"].as_str().unwrap() {
            "trace" => {
                assert!(spans.iter().all(|span| event["trace_id"] == span.span_context.trace_id().to_string()));
                assert_eq!(event["span_id"], id("shutdown").to_string());
            }
            "start" => assert_eq!(event["span"], id(event["component"].as_str().unwrap()).to_string()),
            _ => continue,
        }
        ids_seen += 1;
    }
    assert_eq!(ids_seen, 4);
    let flushed = &events[events.len() - 2];
    assert!(flushed["event"] == "flushed" && flushed["root"] == true, "{flushed}");
    assert_eq!(rebuilt(&journal), ["verdict"]);
}

#[tokio::test]
async fn a_flush_that_fails_is_not_recorded_as_one_and_is_no_fault_of_the_service() {
    let journal = shut_down(&Backend { is_down: true, ..Backend::default() }).await;
    assert!(!events_in(journal.path()).iter().any(|event| event["event"] == "flushed"));
    assert_eq!(story_of(journal.path())[5..], ["start cache", "Ok cache", "exit 0"]);
    assert_eq!(rebuilt(&journal), ["blocks", "cache", "fails", "shutdown"]);
}

#[tokio::test]
async fn with_more_steps_than_the_apps_queue_holds_each_span_still_comes_from_exactly_one_side() {
    let backend = Backend::default();
    let (runner, journal) = traced(embedded(), &backend);
    let mut expected: Vec<String> = (0..3000).map(|index| index.to_string()).collect();
    for name in &expected {
        runner.step(Phase::WORKERS, name).dispose(async || {}).unwrap();
    }
    // The exporter is stalled for as long as the steps run.
    let (stall, (stalled, is_stalled)) = (backend.spans.clone(), std::sync::mpsc::channel());
    let (resume, may_resume) = std::sync::mpsc::channel();
    std::thread::spawn(move || stall.lock().map(|_held| (stalled.send(()), may_resume.recv())).is_ok());
    is_stalled.recv().unwrap();
    runner.step(Phase::TELEMETRY, "resume").dispose(async move || resume.send(())).unwrap();
    runner.shutdown().await;

    let mut names = rebuilt(&journal);
    names.extend(backend.spans.lock().unwrap().iter().map(|span| span.name.to_string()));
    expected.extend(["resume", "shutdown", "verdict"].map(str::to_owned));
    names.sort_unstable();
    expected.sort_unstable();
    assert!(names == expected, "{} spans for {}", names.len(), expected.len());
}

#[tokio::test]
async fn a_tracer_of_any_version_gets_each_steps_name_and_status_from_the_spans_fields() {
    let log = NamedTempFile::new().unwrap();
    let writer = Mutex::new(log.reopen().unwrap());
    let subscriber = tracing_subscriber::fmt().with_span_events(FmtSpan::CLOSE).with_writer(writer).finish();
    // See `traced`.
    let _second = Dispatch::new(tracing_subscriber::registry());
    let runner = tracing::subscriber::with_default(subscriber, || embedded().start().unwrap());
    runner.step(Phase::WORKERS, "cache").dispose(async || Err::<(), _>("gone")).unwrap();
    runner.shutdown().await;

    let log = std::fs::read_to_string(log.path()).unwrap();
    assert!(log.contains(r#"otel.name="cache""#) && log.contains(r#"otel.status_code="ERROR""#), "{log}");
}

/// The names of the spans that a hub would add, sorted.
fn rebuilt(journal: &NamedTempFile) -> Vec<String> {
    let bytes = std::fs::read(journal.path()).unwrap();
    // The collector has a runtime of its own, which cannot start inside the test's.
    let export = std::thread::spawn(move || {
        let collector = Collector::start(Mood::Accepts);
        let hub = Hub::start_with(|hub| hub.envs(collector.variables("http/protobuf")));
        hub.post("id", bytes);
        collector.await_spans(1);
        eventually("the whole trace", || (hub.metric("lastgasp_pending_traces", &[]) == 0.0).then_some(()));
        collector.await_spans(1)
    });
    let mut names: Vec<String> = export.join().unwrap().into_iter().map(|span| span.name).collect();
    names.sort_unstable();
    names
}

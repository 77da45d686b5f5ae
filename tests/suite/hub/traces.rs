//! One trace for each shutdown, as a backend receives it.

use std::collections::HashSet;

use lastgasp::{Phase, Runner};
use nix::sys::signal::Signal;
use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::WithExportConfig;
use opentelemetry_proto::tonic::trace::v1::Span;
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use tracing_subscriber::layer::SubscriberExt;

use super::collector::{Collector, Mood, PROTOCOLS, text};
use super::*;
use crate::support::{example, lastgasp};

const NESTED: &str = r#"{"t":1798883000,"event":"launch","service":"api","instance":"api-0","version":"1.2"}
{"t":1798884000.000,"event":"begin","signal":"SIGTERM"}
{"t":1798884000.100,"event":"start","component":"plugins","id":1}
{"t":1798884000.125,"event":"start","component":"cache","id":2,"parent":1}
{"t":1798884000.350,"event":"end","id":2,"outcome":"error","error":"no redis://app:hunter2@cache"}
{"t":1798884000.400,"event":"end","id":1,"outcome":"ok"}
{"t":1798884000.500,"event":"start","component":"database"}
{"t":1798884002.000,"event":"exit","code":137}
"#;

fn exporting_hub(collector: &Collector, protocol: &str) -> Hub {
    Hub::start_with(|command| command.envs(collector.variables(protocol)))
}

fn many_steps(count: u32) -> String {
    shutdown("api", (0..count).flat_map(|number| step(&number.to_string())))
}

fn names(spans: &[Span]) -> Vec<&str> {
    let mut names: Vec<_> = spans.iter().map(|span| &*span.name).collect();
    names.sort_unstable();
    names
}

#[test]
fn a_trace_has_true_times_nesting_errors_findings_and_steps_that_never_ended() {
    for protocol in PROTOCOLS.into_iter().chain(["http/json"]) {
        let collector = Collector::start(Mood::Accepts);
        let own = [("OTEL_EXPORTER_OTLP_HEADERS", "x-key=open"), ("OTEL_SERVICE_NAME", "the hub")];
        let hub = Hub::start_with(|command| command.envs(collector.variables(protocol)).envs(own));
        (0..2).for_each(|_| hub.store("a", NESTED));
        await_metric(&hub.url, "pending_traces", &[], 0);
        let spans = collector.await_spans(4);
        assert_eq!(names(&spans), ["cache", "database", "plugins", "shutdown"]);

        let span = |name: &str| spans.iter().find(|span| span.name == name).unwrap();
        let expected = [
            ("shutdown", None, 0, 2000, StatusCode::Error, None),
            ("plugins", Some("shutdown"), 100, 400, StatusCode::Unset, None),
            ("cache", Some("plugins"), 125, 350, StatusCode::Error, Some("dispose-failed")),
            ("database", Some("shutdown"), 500, 2000, StatusCode::Error, Some("dispose-unfinished")),
        ];
        for (name, parent, start, end, status, finding) in expected {
            let (found, nanos) = (span(name), |millis: u64| (1_798_884_000_000 + millis) * 1_000_000);
            assert_eq!(found.parent_span_id, parent.map(|name| span(name).span_id.clone()).unwrap_or_default());
            assert_eq!((found.start_time_unix_nano, found.end_time_unix_nano), (nanos(start), nanos(end)), "{name}");
            assert_eq!(found.status.as_ref().unwrap().code(), status, "{name}");
            assert!(finding.is_none_or(|code| found.events.iter().any(|event| event.name == code)), "{found:?}");
            let trace_id: String = found.trace_id.iter().map(|byte| format!("{byte:02x}")).collect();
            assert_eq!(hub.report("a")["trace_id"], trace_id);
        }
        assert_eq!(text(&span("shutdown").attributes, "lastgasp.outcome"), Some("killed"));
        assert!(
            text(&span("cache").events[0].attributes, "fix").is_some() && !format!("{spans:?}").contains("hunter2")
        );
        assert_eq!(hub.metric("lastgasp_dropped_traces_total", &[]), 0.0);
        let seen = collector.seen();
        let resource = ["service.name", "service.instance.id", "service.version"].map(|key| text(&seen.resource, key));
        assert_eq!((resource, seen.headers["x-key"].as_bytes()), (["api", "api-0", "1.2"].map(Some), &b"open"[..]));
    }
}

#[test]
fn a_findings_stack_is_on_its_span_with_the_apps_frames_first() {
    let collector = Collector::start(Mood::Accepts);
    let hub = exporting_hub(&collector, "grpc");
    let [start, mut end] = step("cache");
    end["outcome"] = json!("error");
    end["stack"] =
        json!([{"function": "send", "at": "redis/io.js:9", "library": true}, {"function": "flush", "at": "app.js:4"}]);
    hub.store("a", &shutdown("api", [start, end]));
    let spans = collector.await_spans(2);
    let stack = text(&spans[1].events[0].attributes, "code.stacktrace");
    assert_eq!(stack, Some("flush app.js:4\nlibrary frames:\n  send redis/io.js:9"));
}

#[test]
fn ten_thousand_spans_arrive_once_each_though_the_backend_fails_midway() {
    for protocol in PROTOCOLS {
        let collector = Collector::start(Mood::Fading);
        let hub = exporting_hub(&collector, protocol);
        hub.store("a", &many_steps(10_000));
        collector.await_requests(2);
        collector.seen().mood = Mood::Accepts;
        await_metric(&hub.url, "pending_traces", &[], 0);
        let spans = collector.await_spans(10_001);
        assert_eq!(
            (spans.len(), spans.iter().map(|span| &span.span_id).collect::<HashSet<_>>().len()),
            (10_001, 10_001)
        );
    }
}

#[test]
fn a_backend_that_is_down_or_silent_delays_no_metric_and_gets_its_traces_after_a_restart() {
    for (protocol, mood) in PROTOCOLS.into_iter().flat_map(|it| [(it, Mood::Unavailable), (it, Mood::Silent)]) {
        let collector = Collector::start(mood);
        let patient = ("OTEL_EXPORTER_OTLP_TIMEOUT", "3600000");
        let mut hub = Hub::start_with(|command| command.envs(collector.variables(protocol)).envs([patient]));
        hub.store("a", CLEAN);
        collector.await_requests(1);
        hub.store("b", CLEAN);
        assert_eq!((hub.shutdowns(), hub.metric("lastgasp_pending_traces", &[])), (2.0, 2.0));
        hub.process.signal(Signal::SIGSTOP);
        collector.seen().mood = Mood::Accepts;
        hub.restart(Signal::SIGKILL);
        await_metric(&hub.url, "pending_traces", &[], 0);
        assert_eq!(collector.await_spans(4).iter().map(|span| &span.span_id).collect::<HashSet<_>>().len(), 4);
    }
}

#[test]
fn a_request_that_gets_no_answer_is_given_up_said_and_made_again() {
    for protocol in PROTOCOLS {
        let collector = Collector::start(Mood::Silent);
        let hasty = ("OTEL_EXPORTER_OTLP_TIMEOUT", "300");
        let hub = Hub::start_with(|command| command.envs(collector.variables(protocol)).envs([hasty]));
        hub.store("a", CLEAN);
        hub.process.wait_for("an OTLP export failed");
        collector.seen().mood = Mood::Accepts;
        collector.await_spans(2);
        assert!(hub.metric("lastgasp_trace_export_failures_total", &[]) >= 1.0);
    }
}

#[test]
fn a_backend_that_cannot_be_reached_is_said_with_the_cause() {
    // A port that is bound and does not listen refuses connections, and no other test can take it.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let endpoint = ("OTEL_EXPORTER_OTLP_ENDPOINT", &*format!("http://{}", closed.local_addr().unwrap()));
    for protocol in PROTOCOLS {
        let mut hub = Hub::start_with(|command| command.envs([endpoint, ("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)]));
        hub.store("a", CLEAN);
        assert!(hub.process.wait_for("waits in the store").contains("Connection refused"));
        assert_eq!(hub.process.terminate().status, 0);
    }
}

#[test]
fn spans_that_the_backend_rejects_are_counted_and_said_and_not_sent_again() {
    for protocol in PROTOCOLS.into_iter().chain(["http/json"]) {
        for (mood, words) in [
            (Mood::RejectsOneSpan, "1 of its items: too old"),
            (Mood::Answers(400, tonic::Code::InvalidArgument), "status"),
        ] {
            let collector = Collector::start(mood);
            let hub = exporting_hub(&collector, protocol);
            hub.store("a", &many_steps(600));
            assert!(hub.process.wait_for("rejected the traces of a").contains(words));
            await_metric(&hub.url, "pending_traces", &[], 0);
            assert_eq!((hub.metric("lastgasp_dropped_traces_total", &[]), collector.seen().requests), (1.0, 2));
        }
    }
}

#[test]
fn nothing_is_queued_or_sent_with_no_endpoint_or_with_traces_switched_off() {
    let collector = Collector::start(Mood::Accepts);
    for off in [("OTEL_EXPORTER_OTLP_ENDPOINT", ""), ("OTEL_SDK_DISABLED", "TRUE"), ("OTEL_TRACES_EXPORTER", "none")] {
        let mut hub = Hub::start_with(|command| command.envs(collector.variables("grpc")).envs([off]));
        hub.store("a", CLEAN);
        let traced = ["pending_traces", "trace_export_failures_total"];
        assert_eq!(traced.map(|name| hub.metric(&format!("lastgasp_{name}"), &[])), [0.0; 2]);
        assert_eq!(hub.report("a").get("trace_id"), None);
        assert_eq!(hub.process.terminate().stderr.lines().count(), 1);
        assert_eq!(collector.seen().requests, 0);
    }
}

#[test]
fn run_exports_the_trace_itself_unless_it_pushes_to_a_hub() {
    let (own, hubs) = (Collector::start(Mood::Accepts), Collector::start(Mood::Accepts));
    let hub = exporting_hub(&hubs, "grpc");
    for push in [&[][..], &["--push", &hub.url]] {
        let mut run = lastgasp(&["run"]);
        run.envs(own.variables("http/protobuf")).args(push).arg("--").arg(example("runner-subject"));
        let mut app = Running::start(run.args(["multi-thread", "none", "10000"]));
        app.wait_for("ready");
        assert_eq!(app.terminate().status, 0);
    }
    for collector in [hubs, own] {
        assert_eq!(names(&collector.await_spans(3)), ["culprit", "database", "shutdown"]);
    }
}

#[test]
fn an_app_with_its_own_tracer_and_the_hub_make_one_trace_with_each_dispose_once() {
    // With one subscriber in a process, `tracing` lets whichever thread reaches a span first decide for all of them.
    let _second = tracing::Dispatch::new(tracing_subscriber::registry());
    let (collector, runtime) = (Collector::start(Mood::Accepts), tokio::runtime::Runtime::new().unwrap());
    let (journal, _inside) = (tempfile::NamedTempFile::new().unwrap(), runtime.enter());
    let exporter = opentelemetry_otlp::SpanExporter::builder().with_tonic();
    let exporter = exporter.with_endpoint(&collector.variables("grpc")[0].1).build().unwrap();
    let provider = opentelemetry_sdk::trace::SdkTracerProvider::builder().with_batch_exporter(exporter).build();
    let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("app"));
    let builder = Runner::builder().embedded().deadline(PATIENCE).journal(journal.path());
    let runner =
        tracing::subscriber::with_default(tracing_subscriber::registry().with(layer), || builder.start().unwrap());
    runner.flush_traces(provider).unwrap();
    runner.step(Phase::WORKERS, "queue").dispose(async || Err::<(), _>("gone")).unwrap();
    runner.step(Phase::RESOURCES, "database").dispose(async || {}).unwrap();
    runtime.block_on(runner.shutdown());
    assert_eq!(names(&collector.await_spans(3)), ["database", "queue", "shutdown"]);

    let hub = exporting_hub(&collector, "http/protobuf");
    hub.store("a", &std::fs::read_to_string(journal.path()).unwrap());
    await_metric(&hub.url, "pending_traces", &[], 0);
    let spans = collector.await_spans(4);
    assert_eq!(names(&spans), ["database", "queue", "shutdown", "verdict"]);
    let root = spans.iter().find(|span| span.name == "shutdown").unwrap();
    assert!(
        spans
            .iter()
            .all(|span| span.trace_id == root.trace_id && (span == root || span.parent_span_id == root.span_id))
    );
    assert_eq!(spans[3].events[0].name, "dispose-failed");
}

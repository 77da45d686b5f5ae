//! OTLP metrics and logs, beside the traces.

use std::time::Instant;

use opentelemetry_proto::tonic::common::v1::any_value::Value as Any;
use opentelemetry_proto::tonic::metrics::v1::metric::Data;
use opentelemetry_proto::tonic::metrics::v1::number_data_point::Value as Number;
use opentelemetry_proto::tonic::metrics::v1::{AggregationTemporality, Sum};
use tonic::Code;

use super::collector::{Collector, Mood, PROTOCOLS, text};
use super::*;
use crate::support::{Prometheus, Sample, lastgasp};

fn timed_out() -> String {
    Sample::of("api").step("queue", 0.0, 2.5, 2.0).exit(2.5)
}

/// Stops a shell under `run`, and gives what `run` said and how long it took to leave.
fn stop_under_run(variables: impl IntoIterator<Item = (&'static str, String)>, flags: &[&str]) -> (String, f64) {
    let script = "trap 'exit 0' TERM; echo up; while :; do sleep 0.01; done";
    let mut run = lastgasp(&["run", "--service", "api"]);
    let mut app = Running::start(run.envs(variables).args(flags).args(["--", "sh", "-c", script]));
    app.wait_for("up");
    let signalled = Instant::now();
    let ended = app.terminate();
    assert_eq!(ended.status, 0);
    (ended.stderr, signalled.elapsed().as_secs_f64())
}

/// Each export of `lastgasp_shutdowns_total`.
fn shutdown_sums(collector: &Collector) -> Vec<Sum> {
    let metrics = collector.seen().metrics.clone().into_iter();
    let sums = metrics.filter(|metric| metric.name == "lastgasp_shutdowns_total").map(|metric| match metric.data {
        Some(Data::Sum(sum)) => sum,
        other => panic!("{other:?}"),
    });
    sums.collect()
}

fn values(sums: &[Sum]) -> Vec<Number> {
    sums.iter().flat_map(|sum| &sum.data_points).map(|point| point.value.unwrap()).collect()
}

#[test]
fn a_shutdown_gives_one_log_record_with_its_verdict_findings_and_trace() {
    for protocol in PROTOCOLS.into_iter().chain(["http/json"]) {
        let collector = Collector::start(Mood::Accepts);
        let hub = Hub::start_with(|command| command.envs(collector.for_every_signal(protocol)));
        (0..2).for_each(|_| hub.store("a", &timed_out()));
        ["traces", "metrics", "logs"]
            .iter()
            .for_each(|name| await_metric(&hub.url, &format!("pending_{name}"), &[], 0));
        let sums = shutdown_sums(&collector);
        assert_eq!(values(&sums), [0.0, 1.0].map(Number::AsDouble), "{protocol}");
        // Prometheus takes only cumulative values, and one for each millisecond.
        let millis = |position: usize| sums[position].data_points[0].time_unix_nano / 1_000_000;
        assert!(millis(0) < millis(1) && sums[1].aggregation_temporality() == AggregationTemporality::Cumulative);

        let seen = collector.seen();
        let [record] = &seen.logs[..] else { panic!("{:?}", seen.logs) };
        assert_eq!((&*record.severity_text, text(&record.attributes, "lastgasp.outcome")), ("ERROR", Some("faulty")));
        assert_eq!((&record.trace_id, &record.span_id), (&seen.spans[0].trace_id, &seen.spans[0].span_id));
        assert_eq!(record.time_unix_nano, 1_798_884_002_500_000_000);
        let Some(Any::StringValue(body)) = record.body.clone().unwrap().value else { panic!("{record:?}") };
        assert!(body.starts_with("api: faulty") && body.contains("\nerror dispose-timeout: queue"), "{body}");
        assert!(format!("{:?}", record.attributes).contains("dispose-timeout"));
    }
}

#[test]
fn with_a_preference_for_deltas_each_shutdown_is_sent_by_itself() {
    let collector = Collector::start(Mood::Accepts);
    let delta = ("OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE", "Delta");
    let hub = Hub::start_with(|command| command.envs(collector.for_every_signal("grpc")).envs([delta]));
    ["a", "b", "a"].iter().for_each(|id| hub.store(id, CLEAN));
    await_metric(&hub.url, "pending_metrics", &[], 0);
    let sums = shutdown_sums(&collector);
    assert_eq!(values(&sums), [1.0, 1.0].map(Number::AsDouble));
    assert_eq!(sums[0].aggregation_temporality(), AggregationTemporality::Delta);
}

#[test]
fn a_backend_for_traces_alone_costs_one_line_and_one_that_is_down_or_silent_holds_nothing_up() {
    for protocol in PROTOCOLS {
        let collector = Collector::start(Mood::Accepts);
        collector.seen().takes_only_traces = true;
        let (said, _) = stop_under_run(collector.for_every_signal(protocol), &[]);
        let lines: Vec<_> = said.lines().filter(|line| line.contains("OTLP")).collect();
        assert!(lines.len() == 1 && lines[0].contains("does not take metrics and logs"), "{said}");
        // Nothing was tried twice, or waited for.
        let seen = collector.seen();
        assert_eq!((seen.spans.len(), seen.requests), (1, 3));
    }
    for mood in [Mood::Answers(503, Code::Unavailable), Mood::Silent] {
        let collector = Collector::start(mood);
        let (said, seconds) = stop_under_run(collector.for_every_signal("http/protobuf"), &[]);
        assert!(seconds < 1.5 && said.contains("did not take the traces, metrics and logs"), "{seconds} s: {said}");
    }
}

#[test]
fn one_signal_that_waits_for_its_backend_holds_up_no_other_and_keeps_no_thread_busy() {
    let collector = Collector::start(Mood::Accepts);
    let down = Collector::start(Mood::Unavailable);
    let logs = ("OTEL_EXPORTER_OTLP_LOGS_ENDPOINT", down.for_every_signal("grpc")[0].1.clone());
    let hub = Hub::start_with(|command| command.envs(collector.for_every_signal("grpc")).envs([logs]));
    hub.store("a", CLEAN);
    down.await_requests(4);
    let pending = ["traces", "metrics", "logs"].map(|name| hub.metric(&format!("lastgasp_pending_{name}"), &[]));
    assert_eq!(pending, [0.0, 0.0, 1.0]);
    let threads = procfs::process::Process::new(hub.process.pid().as_raw()).unwrap().tasks().unwrap().flatten();
    let wake_ups: u64 = threads.filter_map(|thread| thread.status().ok()?.voluntary_ctxt_switches).sum();
    assert!(wake_ups < 600, "{wake_ups}");
}

#[test]
fn a_real_receiver_counts_each_shutdown_once_from_run_alone_and_from_a_hub_that_repeats_its_totals() {
    let (receiver, endpoint) = Prometheus::receiving_otlp();
    let namespace = ("OTEL_RESOURCE_ATTRIBUTES", "k8s.namespace.name=shop".to_owned());
    let variables = [("OTEL_EXPORTER_OTLP_METRICS_ENDPOINT", endpoint), namespace];
    let await_value = |query: &str, is_right: &dyn Fn(f64) -> bool| {
        eventually(query, || {
            // VictoriaMetrics shows new samples only after a flush.
            get(&format!("{}/internal/force_flush", receiver.url));
            receiver.query(query).pop().filter(|(_, value)| is_right(*value))
        })
    };
    // The manual's way to count a series that is new in the range.
    let await_count = |name: &str, service: &str, expected: f64| {
        let highest = |suffix: &str| {
            format!(
                r#"max by (store, outcome, code) (max_over_time(lastgasp_{name}_{suffix}{{service_name="{service}"}}[1h]))"#
            )
        };
        let query =
            format!("sum({} - 0 * ({} > time() - 3600))", highest("total"), highest("first_seen_timestamp_seconds"));
        assert_eq!(await_value(&query, &|count| count >= expected).1, expected, "{query}");
    };

    let state = tempfile::tempdir().unwrap();
    let kept = ["--state-dir", state.path().to_str().unwrap()];
    for flags in [&[][..], &[], &kept, &kept] {
        let (said, seconds) = stop_under_run(variables.clone(), flags);
        assert!(seconds < 1.5 && !said.contains("backend"), "{seconds} s: {said}");
    }
    await_count("shutdowns", "api", 4.0);
    await_count("starts", "api", 4.0);
    // Prometheus extrapolates by up to half.
    let increase = receiver.query("sum(increase(lastgasp_shutdowns_total[1h]))")[0].1;
    assert!((4.0..=6.0).contains(&increase), "{increase}");

    let mut hub = Hub::start_with(|command| command.envs(variables).env("OTEL_METRIC_EXPORT_INTERVAL", "100"));
    let journal = timed_out().replace("api", "orders");
    hub.store("a", &journal);
    await_value(r#"count_over_time(lastgasp_shutdowns_total{service_name="orders"}[1h])"#, &|samples| samples >= 4.0);
    hub.restart(nix::sys::signal::Signal::SIGKILL);
    ["a", "b"].iter().for_each(|id| hub.store(id, &journal));
    await_count("shutdowns", "orders", 2.0);
    await_count("findings", "orders", 2.0);
    assert_eq!(receiver.query("resets(lastgasp_shutdowns_total[1h]) > 0"), []);
    let bucket = |le: &str| receiver.query(&format!(r#"lastgasp_dispose_duration_seconds_bucket{{le="{le}"}}"#))[0].1;
    assert_eq!([bucket("1"), bucket("2.5"), bucket("+Inf")], [0.0, 2.0, 2.0]);
    let recent = r#"time() - lastgasp_last_finding_timestamp_seconds{code="dispose-timeout", component="queue"} < 600"#;
    let namespaces: Vec<_> = receiver.query(recent).iter().map(|(labels, _)| labels["namespace"].clone()).collect();
    assert_eq!(namespaces, ["shop"]);
}

//! The protocol's answers and the standard's variables.

use tonic::Code;

use super::collector::{Collector, Mood, PAUSE, PROTOCOLS, text};
use super::*;

#[test]
fn only_the_answers_that_the_protocol_calls_passing_are_retried() {
    let passing = [(429, Code::OutOfRange), (502, Code::Aborted), (504, Code::DataLoss)];
    let lasting = [(500, Code::ResourceExhausted), (401, Code::FailedPrecondition), (413, Code::Internal)];
    for protocol in PROTOCOLS {
        let collector = Collector::start(Mood::Accepts);
        let hub = Hub::start_with(|command| command.envs(collector.variables(protocol)));
        for (number, (status, code)) in (1..).zip(lasting) {
            collector.seen().mood = Mood::Answers(status, code);
            hub.store(&status.to_string(), CLEAN);
            await_metric(&hub.url, "dropped_traces_total", &[], number);
        }
        assert_eq!(collector.seen().requests, lasting.len());
        for (status, code) in passing {
            let requests = collector.seen().requests;
            collector.seen().mood = Mood::Answers(status, code);
            hub.store(&status.to_string(), CLEAN);
            collector.await_requests(requests + 1);
            collector.seen().mood = Mood::Accepts;
            await_metric(&hub.url, "pending_traces", &[], 0);
        }
        assert_eq!(collector.seen().spans.len(), 2 * passing.len());
    }
}

#[test]
fn a_backend_that_asks_for_a_pause_gets_it() {
    for protocol in PROTOCOLS {
        let collector = Collector::start(Mood::Throttles);
        let hub = Hub::start_with(|command| command.envs(collector.variables(protocol)));
        hub.store("a", CLEAN);
        collector.await_spans(2);
        let times = collector.seen().times.clone();
        assert!(times.len() == 2 && times[1] - times[0] >= PAUSE, "{protocol}: {times:?}");
    }
}

#[test]
fn names_have_no_case_an_empty_variable_is_unset_and_a_timeout_of_0_is_no_limit() {
    for (protocol, encoding) in [("GRPC", "grpc-encoding"), ("Http/Json", "content-encoding")] {
        let collector = Collector::start(Mood::Accepts);
        let variables = [
            ("OTEL_TRACES_EXPORTER", "console, OTLP"),
            ("OTEL_EXPORTER_OTLP_TIMEOUT", "0"),
            ("OTEL_EXPORTER_OTLP_COMPRESSION", "GZip"),
            ("OTEL_EXPORTER_OTLP_HEADERS", "authorization=Basic%20YTpi==, x-team = a"),
            ("OTEL_EXPORTER_OTLP_TRACES_HEADERS", ""),
        ];
        let mut hub = Hub::start_with(|command| command.envs(collector.variables(protocol)).envs(variables));
        hub.store("a", CLEAN);
        collector.await_spans(2);
        let headers = collector.seen().headers.clone();
        assert_eq!(["authorization", "x-team", encoding].map(|name| &headers[name]), ["Basic YTpi==", "a", "gzip"]);
        let log = hub.process.terminate().stderr;
        assert_eq!((log.lines().count(), collector.seen().requests), (1, 1), "{log}");
    }
}

#[test]
fn a_value_that_is_not_known_is_one_warning_and_the_default_holds() {
    let collector = Collector::start(Mood::Accepts);
    let names = ["EXPORTER_OTLP_PROTOCOL", "EXPORTER_OTLP_TIMEOUT", "EXPORTER_OTLP_HEADERS", "TRACES_EXPORTER"];
    let unknown = names.map(|name| (format!("OTEL_{name}"), "hunter2"));
    let hub = Hub::start_with(|command| command.envs(collector.variables("grpc")).envs(unknown));
    hub.store("a", CLEAN);
    collector.await_spans(2);
    let log = hub.process.stderr();
    let warnings = |name| log.lines().filter(|line| line.contains("WARN") && line.contains(name)).count();
    assert_eq!((names.map(warnings), log.contains("hunter2")), ([1; 4], false), "{log}");
}

#[test]
fn the_resource_says_nothing_of_the_hubs_own_identity_or_language() {
    let collector = Collector::start(Mood::Accepts);
    let own = ("OTEL_RESOURCE_ATTRIBUTES", "service.version=9,service.instance.id=hub-0,cloud.region=eu%20west");
    let hub = Hub::start_with(|command| command.envs(collector.variables("grpc")).envs([own]));
    hub.store("a", CLEAN);
    collector.await_spans(2);
    let resource = collector.seen().resource.clone();
    let attributes: Vec<_> = resource.iter().map(|pair| (&*pair.key, text(&resource, &pair.key).unwrap())).collect();
    assert_eq!(attributes, [("service.name", "api"), ("cloud.region", "eu west")]);
}

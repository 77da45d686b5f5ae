//! A shutdown as OpenTelemetry spans, made after the fact with their true times.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use opentelemetry::trace::{Event, SpanContext, SpanId, SpanKind, Status, TraceFlags, TraceId, TraceState};
use opentelemetry::{InstrumentationScope, KeyValue};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::{SpanData, SpanEvents, SpanLinks};

use super::{Outcome, Report, ReportStep};
use crate::findings::Finding;
use crate::journal::{Journal, derived_id};
use crate::timeline::{StepOutcome, Timeline};

/// OpenTelemetry's usual limit for one span. Without it, a span could outgrow what a backend takes.
const MAX_EVENTS: usize = 128;

/// One shutdown's trace.
pub struct Trace {
    /// The service, instance and version.
    pub resource: Resource,
    /// Those that the app has not exported itself. Their ids depend on the journal and its id alone.
    pub spans: Vec<SpanData>,
}

/// The trace id of the shutdown `id`, unless the app chose its own.
pub fn trace_id(id: &str) -> String {
    derived_id(id.as_bytes())
}

impl Trace {
    /// The trace of the journal's shutdown. None if none has begun.
    pub fn of(id: &str, journal: &Journal) -> Option<Self> {
        let timeline = Timeline::of(&journal.entries)?;
        let report = Report::of_timeline(&timeline, journal.unreadable_lines);
        let derived = TraceId::from_hex(&trace_id(id)).ok()?;
        let chosen = timeline.trace.and_then(|trace| TraceId::from_hex(&trace.trace_id).ok());
        let builder =
            Builder { trace: chosen.filter(|&id| id != TraceId::INVALID).unwrap_or(derived), began: report.began_at };
        // Ids count up from a number of this shutdown's own: 0 is the root, then the steps, then the verdict.
        let span_id = |chosen: Option<&str>, number: usize| {
            let chosen = chosen.and_then(|hex| SpanId::from_hex(hex).ok()).filter(|&id| id != SpanId::INVALID);
            chosen.unwrap_or_else(|| {
                SpanId::from((u128::from_be_bytes(derived.to_bytes()) as u64 >> 1) + number as u64 + 1)
            })
        };
        let step_id = |position: usize| span_id(timeline.steps[position].span, position + 1);
        let root_id = span_id(timeline.trace.map(|trace| trace.span_id.as_str()), 0);

        let mut root = if timeline.root_exported {
            builder.span("verdict".into(), span_id(None, report.steps.len() + 1), root_id, report.duration_seconds, 0.0)
        } else {
            builder.span("shutdown".into(), root_id, SpanId::INVALID, 0.0, report.duration_seconds)
        };
        describe_shutdown(&mut root, id, &report);
        let rebuild = |(position, step): (usize, &ReportStep)| {
            (step.outcome != StepOutcome::Skipped && !timeline.steps[position].exported).then(|| {
                let parent = step.parent.map_or(root_id, step_id);
                let mut span =
                    builder.span(step.label(), step_id(position), parent, step.start_seconds, step.duration_seconds);
                describe_step(&mut span, step);
                span
            })
        };
        let mut steps: Vec<_> = report.steps.iter().enumerate().map(rebuild).collect();
        for finding in &report.findings {
            let span = finding.step.and_then(|position| steps[position].as_mut()).unwrap_or(&mut root);
            if span.events.len() < MAX_EVENTS {
                span.events.events.push(event(finding, span.end_time));
            } else {
                span.events.dropped_count += 1;
            }
        }
        Some(Self {
            resource: resource(&report),
            spans: [root].into_iter().chain(steps.into_iter().flatten()).collect(),
        })
    }
}

struct Builder {
    trace: TraceId,
    began: f64,
}

impl Builder {
    fn span(&self, name: String, id: SpanId, parent_span_id: SpanId, start: f64, duration: f64) -> SpanData {
        let micros = |seconds: f64| Duration::from_micros((seconds * 1e6).round() as u64);
        let start_time = UNIX_EPOCH + micros(self.began) + micros(start);
        SpanData {
            span_context: SpanContext::new(self.trace, id, TraceFlags::SAMPLED, false, TraceState::NONE),
            parent_span_id,
            parent_span_is_remote: false,
            span_kind: SpanKind::Internal,
            name: name.into(),
            start_time,
            end_time: start_time + micros(duration),
            attributes: Vec::new(),
            dropped_attributes_count: 0,
            events: SpanEvents::default(),
            links: SpanLinks::default(),
            status: Status::Unset,
            instrumentation_scope: InstrumentationScope::builder("lastgasp")
                .with_version(env!("CARGO_PKG_VERSION"))
                .build(),
        }
    }
}

fn describe_shutdown(span: &mut SpanData, id: &str, report: &Report) {
    span.attributes =
        vec![KeyValue::new("lastgasp.id", id.to_owned()), KeyValue::new("lastgasp.outcome", report.outcome.as_str())];
    span.attributes.extend(report.signal.clone().map(|signal| KeyValue::new("lastgasp.signal", signal)));
    span.attributes.extend(report.exit_code.map(|code| KeyValue::new("process.exit.code", i64::from(code))));
    if report.outcome != Outcome::Clean {
        span.status = Status::error(report.outcome.as_str());
    }
}

fn describe_step(span: &mut SpanData, step: &ReportStep) {
    span.attributes = vec![
        KeyValue::new("lastgasp.component", step.component.clone()),
        KeyValue::new("lastgasp.outcome", step.outcome.as_str()),
    ];
    span.attributes.extend(step.timeout_seconds.map(|timeout| KeyValue::new("lastgasp.timeout_seconds", timeout)));
    span.attributes.extend(step.owner.clone().map(|owner| KeyValue::new("lastgasp.owner", owner)));
    if step.outcome != StepOutcome::Ok {
        span.status = Status::error(step.error.clone().unwrap_or_else(|| step.outcome.as_str().to_owned()));
    }
}

fn event(finding: &Finding, time: SystemTime) -> Event {
    let attributes = vec![
        KeyValue::new("severity", finding.severity.as_str()),
        KeyValue::new("message", finding.message.clone()),
        KeyValue::new("fix", finding.fix.clone()),
    ];
    Event::new(finding.code, time, attributes, 0)
}

/// `OTEL_RESOURCE_ATTRIBUTES` adds to the resource, but cannot rename the service: on a hub it describes the hub.
fn resource(report: &Report) -> Resource {
    let known = [("service.instance.id", &report.instance), ("service.version", &report.version)];
    let known = known.into_iter().filter_map(|(key, value)| Some(KeyValue::new(key, value.clone()?)));
    Resource::builder().with_service_name(report.service.clone()).with_attributes(known).build()
}

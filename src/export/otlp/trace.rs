//! A shutdown as spans, made after the fact with their true times.

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::resource::v1::Resource;
use opentelemetry_proto::tonic::trace::v1::span::{Event, SpanKind};
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, ScopeSpans, Span, Status};

use super::{attribute, finding_attributes, nanos, resource, scope, shutdown_attributes, text};
use crate::export::{Outcome, Report, ReportStep};
use crate::findings::Finding;
use crate::journal::{Journal, derived_id};
use crate::timeline::{StepOutcome, Timeline};

/// OpenTelemetry's usual limit for one span. Without it, a span could outgrow what a backend takes.
const MAX_EVENTS: usize = 128;

/// W3C's flag.
const SAMPLED: u32 = 1;

/// One shutdown's trace.
pub struct Trace {
    resource: Resource,
    /// Those that the app has not exported itself. Their ids depend on the journal and its id alone.
    spans: Vec<Span>,
}

/// The trace id of the shutdown `id`, unless the app chose its own.
pub fn trace_id(id: &str) -> String {
    derived_id(id.as_bytes())
}

/// The ids in a shutdown's trace: the app's own where it gave valid ones, and else ours.
pub(super) struct Ids<'a> {
    timeline: &'a Timeline<'a>,
    derived: u128,
}

impl<'a> Ids<'a> {
    pub(super) fn of(id: &str, timeline: &'a Timeline) -> Self {
        Self { timeline, derived: u128::from_str_radix(&trace_id(id), 16).unwrap_or_default() }
    }

    pub(super) fn trace(&self) -> Vec<u8> {
        let chosen = self.timeline.trace.and_then(|trace| u128::from_str_radix(&trace.trace_id, 16).ok());
        chosen.filter(|&id| id != 0).unwrap_or(self.derived).to_be_bytes().to_vec()
    }

    pub(super) fn root(&self) -> Vec<u8> {
        self.span(self.timeline.trace.map(|trace| trace.span_id.as_str()), 0)
    }

    fn step(&self, position: usize) -> Vec<u8> {
        self.span(self.timeline.steps[position].span, position + 1)
    }

    /// Ours count up from a number of this shutdown's own: 0 is the root, then the steps, then the verdict.
    fn span(&self, chosen: Option<&str>, number: usize) -> Vec<u8> {
        let chosen = chosen.and_then(|hex| u64::from_str_radix(hex, 16).ok()).filter(|&id| id != 0);
        chosen.unwrap_or((self.derived as u64 >> 1) + number as u64 + 1).to_be_bytes().to_vec()
    }
}

impl Trace {
    /// The trace of the journal's shutdown, with the `extra` attributes on its resource. None if none has begun.
    pub fn of(id: &str, journal: &Journal, extra: &[(String, String)]) -> Option<Self> {
        let timeline = Timeline::of(&journal.entries)?;
        let report = Report::of_timeline(&timeline, journal.unreadable_lines);
        let ids = Ids::of(id, &timeline);
        let span = |name, span_id, parent_span_id, start, duration| Span {
            trace_id: ids.trace(),
            span_id,
            parent_span_id,
            flags: SAMPLED,
            name,
            kind: SpanKind::Internal.into(),
            start_time_unix_nano: nanos(report.began_at) + nanos(start),
            end_time_unix_nano: nanos(report.began_at) + nanos(start) + nanos(duration),
            status: Some(Status::default()),
            ..Span::default()
        };
        let mut root = if timeline.root_exported {
            span("verdict".into(), ids.span(None, report.steps.len() + 1), ids.root(), report.duration_seconds, 0.0)
        } else {
            span("shutdown".into(), ids.root(), Vec::new(), 0.0, report.duration_seconds)
        };
        describe_shutdown(&mut root, id, &report);
        let rebuild = |(position, step): (usize, &ReportStep)| {
            if step.outcome == StepOutcome::Skipped || timeline.steps[position].exported {
                return None;
            }
            let parent = step.parent.map_or_else(|| ids.root(), |parent| ids.step(parent));
            let mut span = span(step.label(), ids.step(position), parent, step.start_seconds, step.duration_seconds);
            describe_step(&mut span, step);
            Some(span)
        };
        let mut steps: Vec<_> = report.steps.iter().enumerate().map(rebuild).collect();
        for finding in &report.findings {
            let span = finding.step.and_then(|position| steps[position].as_mut()).unwrap_or(&mut root);
            if span.events.len() < MAX_EVENTS {
                span.events.push(event(finding, span.end_time_unix_nano));
            } else {
                span.dropped_events_count += 1;
            }
        }
        let spans = [root].into_iter().chain(steps.into_iter().flatten()).collect();
        Some(Self { resource: resource(&report, extra), spans })
    }

    /// The spans after the first `sent`, `size` in each request.
    pub fn requests(self, sent: usize, size: usize) -> impl Iterator<Item = ExportTraceServiceRequest> {
        let mut spans = self.spans.into_iter().skip(sent).peekable();
        std::iter::from_fn(move || {
            spans.peek()?;
            let spans = spans.by_ref().take(size).collect();
            let scope_spans = vec![ScopeSpans { scope: scope(), spans, ..ScopeSpans::default() }];
            let spans = ResourceSpans { resource: Some(self.resource.clone()), scope_spans, ..Default::default() };
            Some(ExportTraceServiceRequest { resource_spans: vec![spans] })
        })
    }
}

fn error(message: &str) -> Option<Status> {
    Some(Status { message: message.to_owned(), code: StatusCode::Error.into() })
}

fn describe_shutdown(span: &mut Span, id: &str, report: &Report) {
    span.attributes = shutdown_attributes(id, report);
    if !matches!(report.outcome, Outcome::Clean | Outcome::Unverified) {
        span.status = error(report.outcome.as_str());
    }
}

fn describe_step(span: &mut Span, step: &ReportStep) {
    span.attributes =
        vec![text("lastgasp.component", &step.component), text("lastgasp.outcome", step.outcome.as_str())];
    let timeout = step.timeout_seconds.map(Value::DoubleValue);
    span.attributes.extend(timeout.map(|seconds| attribute("lastgasp.timeout_seconds", seconds)));
    span.attributes.extend(step.owner.as_ref().map(|owner| text("lastgasp.owner", owner)));
    span.attributes.extend(step.instance.as_ref().map(|instance| text("lastgasp.instance", instance)));
    if step.outcome != StepOutcome::Ok {
        span.status = error(step.error.as_deref().unwrap_or(step.outcome.as_str()));
    }
}

fn event(finding: &Finding, time_unix_nano: u64) -> Event {
    let attributes = finding_attributes(finding);
    Event { time_unix_nano, name: finding.code.to_owned(), attributes, dropped_attributes_count: 0 }
}

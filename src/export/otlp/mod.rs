//! A shutdown as OTLP messages.

pub mod log;
pub mod metrics;
pub mod trace;

use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::common::v1::{AnyValue, InstrumentationScope, KeyValue};
use opentelemetry_proto::tonic::resource::v1::Resource;

use super::Report;
use crate::findings::Finding;
use crate::journal::Frame;

fn attribute(key: &str, value: Value) -> KeyValue {
    KeyValue { key: key.to_owned(), value: Some(AnyValue { value: Some(value) }), ..KeyValue::default() }
}

fn text(key: &str, value: impl Into<String>) -> KeyValue {
    attribute(key, Value::StringValue(value.into()))
}

/// Seconds in nanoseconds, rounded to the microsecond, which is all that a Unix time in a float holds.
fn nanos(seconds: f64) -> u64 {
    ((seconds * 1e6).round() as u64).saturating_mul(1000)
}

fn scope() -> Option<InstrumentationScope> {
    let version = env!("CARGO_PKG_VERSION").to_owned();
    Some(InstrumentationScope { name: "lastgasp".to_owned(), version, ..InstrumentationScope::default() })
}

/// The service of `report`, with the user's `extra` attributes.
fn resource(report: &Report, extra: &[(String, String)]) -> Resource {
    resource_of(&report.service, report.instance.as_deref(), report.version.as_deref(), extra)
}

fn resource_of(service: &str, instance: Option<&str>, version: Option<&str>, extra: &[(String, String)]) -> Resource {
    let own = [("service.name", Some(service)), ("service.instance.id", instance), ("service.version", version)];
    // On a hub these would describe the hub, so they do not fill in for what the journal lacks either.
    let extra = extra.iter().filter(|(key, _)| own.iter().all(|(name, _)| name != key));
    let known = own.iter().filter_map(|&(key, value)| Some(text(key, value?)));
    Resource { attributes: known.chain(extra.map(|(key, value)| text(key, value))).collect(), ..Resource::default() }
}

fn shutdown_attributes(id: &str, report: &Report) -> Vec<KeyValue> {
    let mut attributes = vec![text("lastgasp.id", id), text("lastgasp.outcome", report.outcome.as_str())];
    attributes.extend(report.signal.as_ref().map(|signal| text("lastgasp.signal", signal)));
    attributes.extend(report.exit_code.map(|code| attribute("process.exit.code", Value::IntValue(code.into()))));
    for (state, number) in report.requests.by_state().into_iter().filter(|(_, number)| *number > 0) {
        attributes.push(attribute(&format!("lastgasp.requests.{state}"), Value::IntValue(number as i64)));
    }
    attributes
}

fn finding_attributes(finding: &Finding) -> Vec<KeyValue> {
    let mut attributes =
        vec![text("severity", finding.severity.as_str()), text("message", &finding.message), text("fix", &finding.fix)];
    attributes.extend(finding.component.as_ref().map(|component| text("component", component)));
    attributes.extend(finding.instance.as_ref().map(|instance| text("instance", instance)));
    if !finding.stack.is_empty() {
        attributes.push(text("code.stacktrace", stack(&finding.stack)));
    }
    attributes
}

/// The app's own frames, and below them the libraries'.
fn stack(frames: &[Frame]) -> String {
    let line =
        |frame: &Frame| format!("{} {}", frame.function, frame.at.as_deref().unwrap_or_default()).trim().to_owned();
    let mut lines: Vec<_> = frames.iter().filter(|frame| !frame.library).map(line).collect();
    if lines.len() < frames.len() {
        lines.push("library frames:".to_owned());
        lines.extend(frames.iter().filter(|frame| frame.library).map(|frame| format!("  {}", line(frame))));
    }
    lines.join("\n")
}

//! A shutdown as OTLP messages.

pub mod trace;

use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::common::v1::{AnyValue, InstrumentationScope, KeyValue};
use opentelemetry_proto::tonic::resource::v1::Resource;

use super::Report;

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
    let own = [
        ("service.name", Some(&report.service)),
        ("service.instance.id", report.instance.as_ref()),
        ("service.version", report.version.as_ref()),
    ];
    // On a hub these would describe the hub, so they do not fill in for what the journal lacks either.
    let extra = extra.iter().filter(|(key, _)| own.iter().all(|(name, _)| name != key));
    let known = own.iter().filter_map(|&(key, value)| Some(text(key, value?)));
    Resource { attributes: known.chain(extra.map(|(key, value)| text(key, value))).collect(), ..Resource::default() }
}

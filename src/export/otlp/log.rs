//! A shutdown as one log record, with its verdict and findings.

use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceRequest;
use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::common::v1::{AnyValue, ArrayValue, KeyValueList};
use opentelemetry_proto::tonic::logs::v1::{LogRecord, ResourceLogs, ScopeLogs, SeverityNumber};

use super::trace::Ids;
use super::{attribute, finding_attributes, nanos, resource, scope, shutdown_attributes, text};
use crate::export::text::Summary;
use crate::export::{Outcome, Report};
use crate::findings::Finding;
use crate::journal::Journal;
use crate::timeline::Timeline;

/// Backends limit a record's size. The report has the rest.
const MAX_FINDINGS: usize = 16;

/// The record of the journal's shutdown, with the `extra` attributes on its resource. None if none has begun.
/// It points at the shutdown's trace if that `is_traced`, by us or by the app.
pub fn request(
    id: &str,
    journal: &Journal,
    extra: &[(String, String)],
    is_traced: bool,
) -> Option<ExportLogsServiceRequest> {
    let timeline = Timeline::of(&journal.entries)?;
    let report = Report::of_timeline(&timeline, journal.unreadable_lines);
    let (severity, severity_text) = match report.outcome {
        Outcome::Clean if report.findings.is_empty() => (SeverityNumber::Info, "INFO"),
        Outcome::Clean | Outcome::Unverified | Outcome::Running => (SeverityNumber::Warn, "WARN"),
        Outcome::Faulty | Outcome::Deadline | Outcome::Killed | Outcome::Lost => (SeverityNumber::Error, "ERROR"),
    };
    let summary = anstream::adapter::strip_str(&Summary(&report).to_string()).to_string();
    let body: Vec<_> = summary.lines().map(|line| line.strip_prefix("lastgasp: ").unwrap_or(line)).collect();
    let findings = report.findings.iter().take(MAX_FINDINGS).map(finding).collect();
    let mut attributes = shutdown_attributes(id, &report);
    attributes.push(attribute("lastgasp.duration_seconds", Value::DoubleValue(report.duration_seconds)));
    attributes.push(attribute("lastgasp.findings", Value::ArrayValue(ArrayValue { values: findings })));
    let mut record = LogRecord {
        time_unix_nano: nanos(report.began_at + report.duration_seconds),
        observed_time_unix_nano: nanos(report.began_at + report.duration_seconds),
        event_name: "lastgasp.shutdown".to_owned(),
        severity_number: severity.into(),
        severity_text: severity_text.to_owned(),
        body: Some(AnyValue { value: Some(Value::StringValue(body.join("\n"))) }),
        attributes,
        ..LogRecord::default()
    };
    if is_traced || timeline.trace.is_some() {
        let ids = Ids::of(id, &timeline);
        record.trace_id = ids.trace();
        record.span_id = ids.root();
    }
    let scope_logs = vec![ScopeLogs { scope: scope(), log_records: vec![record], ..ScopeLogs::default() }];
    let logs = ResourceLogs { resource: Some(resource(&report, extra)), scope_logs, ..ResourceLogs::default() };
    Some(ExportLogsServiceRequest { resource_logs: vec![logs] })
}

fn finding(finding: &Finding) -> AnyValue {
    let values = [text("code", finding.code)].into_iter().chain(finding_attributes(finding)).collect();
    AnyValue { value: Some(Value::KvlistValue(KeyValueList { values })) }
}

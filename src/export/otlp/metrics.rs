//! A service's totals as OTLP metrics, with the names and labels that `/metrics` gives them.

use std::collections::HashMap;
use std::ops::Range;

use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest as Request;
use opentelemetry_proto::tonic::common::v1::KeyValue;
use opentelemetry_proto::tonic::metrics::v1::metric::Data;
use opentelemetry_proto::tonic::metrics::v1::number_data_point::Value;
use opentelemetry_proto::tonic::metrics::v1::{
    AggregationTemporality, Gauge, Histogram, HistogramDataPoint, Metric, NumberDataPoint, ResourceMetrics,
    ScopeMetrics, Sum,
};
use opentelemetry_proto::tonic::resource::v1::Resource;
use prometheus::proto::{Metric as Sample, MetricFamily, MetricType};

use super::{nanos, resource, resource_of, scope, text};
use crate::export::Report;
use crate::export::metrics::{BUCKETS, ServiceTotals, Totals};

/// The totals of one service in one store.
pub struct Cumulative<'a> {
    pub store: &'a str,
    pub service: &'a str,
    pub totals: &'a ServiceTotals,
    /// The user's attributes for the resource.
    pub extra: &'a [(String, String)],
}

/// What all points of a request share.
struct Shared {
    /// Alerts are grouped by this label, and Prometheus does not copy a resource's attributes to its series.
    namespace: Option<KeyValue>,
    start: u64,
    end: u64,
    temporality: AggregationTemporality,
}

impl Cumulative<'_> {
    /// Every series, as of the Unix time `now`.
    pub fn current(&self, now: f64) -> Request {
        self.request(&self.totals.families(self.store, self.service), now)
    }

    /// The counters and histograms at the values that they had in `earlier`, or else at 0. A backend that gets this
    /// before [`Self::current`] sees the rise, even if the process never exports again.
    pub fn baseline(&self, earlier: &ServiceTotals, now: f64) -> Request {
        let key = |family: &str, sample: &Sample| {
            let labels = sample.get_label().iter().map(|label| label.value().to_owned());
            (family.to_owned(), labels.collect::<Vec<_>>())
        };
        let mut before = HashMap::new();
        for mut family in earlier.families(self.store, self.service) {
            let samples = family.take_metric();
            before.extend(samples.into_iter().map(|sample| (key(family.name(), &sample), sample)));
        }
        let mut families = self.totals.families(self.store, self.service);
        families.retain(|family| family.get_field_type() != MetricType::GAUGE);
        for family in &mut families {
            let name = family.name().to_owned();
            for sample in family.mut_metric() {
                *sample = before.remove(&key(&name, sample)).unwrap_or_else(|| Sample::from_label(sample.take_label()));
            }
        }
        self.request(&families, now)
    }

    fn request(&self, families: &[MetricFamily], now: f64) -> Request {
        let start = nanos(self.totals.first_seen().min(now));
        // A series has one writer. With the pod as the instance, a store that serves many pods would have none.
        let resource = resource_of(self.service, Some(self.store), None, self.extra);
        request(resource, families, start..nanos(now), AggregationTemporality::Cumulative)
    }
}

/// What one shutdown adds to its service's totals.
pub fn delta(report: &Report, extra: &[(String, String)]) -> Request {
    let ended = report.began_at + report.duration_seconds;
    let mut totals = Totals::default();
    totals.service(&report.service).count_shutdown(report, ended);
    let time = nanos(report.began_at)..nanos(ended);
    request(resource(report, extra), &totals.families(), time, AggregationTemporality::Delta)
}

fn request(
    resource: Resource,
    families: &[MetricFamily],
    time: Range<u64>,
    temporality: AggregationTemporality,
) -> Request {
    let namespace = resource.attributes.iter().find(|attribute| attribute.key == "k8s.namespace.name");
    let namespace = namespace.map(|attribute| KeyValue { key: "namespace".to_owned(), ..attribute.clone() });
    let shared = &Shared { namespace, start: time.start, end: time.end, temporality };
    let metrics = families.iter().map(|family| metric(family, shared)).collect();
    let scope_metrics = vec![ScopeMetrics { scope: scope(), metrics, ..ScopeMetrics::default() }];
    Request {
        resource_metrics: vec![ResourceMetrics { resource: Some(resource), scope_metrics, ..Default::default() }],
    }
}

/// It has no unit, since its name has one and Prometheus would add another.
fn metric(family: &MetricFamily, shared: &Shared) -> Metric {
    let samples = family.get_metric().iter();
    let aggregation_temporality = shared.temporality.into();
    let data = match family.get_field_type() {
        MetricType::COUNTER => {
            let data_points = samples.map(|sample| number(sample, sample.get_counter().get_value(), shared)).collect();
            Data::Sum(Sum { data_points, aggregation_temporality, is_monotonic: true })
        }
        MetricType::HISTOGRAM => {
            let data_points = samples.map(|sample| histogram(sample, shared)).collect();
            Data::Histogram(Histogram { data_points, aggregation_temporality })
        }
        _ => Data::Gauge(Gauge {
            data_points: samples.map(|sample| number(sample, sample.get_gauge().get_value(), shared)).collect(),
        }),
    };
    Metric {
        name: family.name().to_owned(),
        description: family.help().to_owned(),
        data: Some(data),
        ..Metric::default()
    }
}

/// To Prometheus an empty label is none.
fn attributes(sample: &Sample, shared: &Shared) -> Vec<KeyValue> {
    let labels = sample.get_label().iter().filter(|label| !label.value().is_empty());
    labels.map(|label| text(label.name(), label.value())).chain(shared.namespace.clone()).collect()
}

fn number(sample: &Sample, value: f64, shared: &Shared) -> NumberDataPoint {
    NumberDataPoint {
        attributes: attributes(sample, shared),
        start_time_unix_nano: shared.start,
        time_unix_nano: shared.end,
        value: Some(Value::AsDouble(value)),
        ..NumberDataPoint::default()
    }
}

/// OTLP counts each bucket by itself, where Prometheus counts all up to its bound.
fn histogram(sample: &Sample, shared: &Shared) -> HistogramDataPoint {
    let histogram = sample.get_histogram();
    let count = histogram.get_sample_count();
    let mut bucket_counts = Vec::new();
    let mut below = 0;
    for position in 0..=BUCKETS.len() {
        let up_to = histogram.get_bucket().get(position).map_or(count, |bucket| bucket.cumulative_count());
        bucket_counts.push(up_to - below);
        below = up_to;
    }
    HistogramDataPoint {
        attributes: attributes(sample, shared),
        start_time_unix_nano: shared.start,
        time_unix_nano: shared.end,
        count,
        sum: Some(histogram.get_sample_sum()),
        bucket_counts,
        explicit_bounds: BUCKETS.to_vec(),
        ..HistogramDataPoint::default()
    }
}

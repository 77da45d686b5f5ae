//! Each metric's name, help text and samples.

use prometheus::proto::{self, LabelPair, Metric, MetricFamily, MetricType};

use super::service::{BUCKETS, Component, Count, Histogram, ServiceTotals};

type Labels<'a> = &'a [(&'a str, &'a str)];

/// Gives each of a service's counters of one kind, with its labels.
type Counts = fn(&ServiceTotals, &mut dyn FnMut(Labels, &Count));

/// Where a metric's samples come from.
enum Source {
    Total(Counts),
    FirstSeen(Counts),
    LastSeen(Counts),
    PerComponent(fn(&Component) -> Option<f64>),
    DisposeDuration,
    ShutdownDuration,
    SignalOwners,
}

pub(super) struct MetricKind(&'static str, Source, &'static str);

const FIRST_SEEN: &str = "When the counter with these labels first rose, so that its first rise can be counted.";

pub(super) static FAMILIES: [MetricKind; 19] = [
    MetricKind("starts_total", Source::Total(starts), "Starts of the service."),
    MetricKind("starts_first_seen_timestamp_seconds", Source::FirstSeen(starts), FIRST_SEEN),
    MetricKind("shutdowns_total", Source::Total(shutdowns), "Shutdowns, by outcome."),
    MetricKind("shutdowns_first_seen_timestamp_seconds", Source::FirstSeen(shutdowns), FIRST_SEEN),
    MetricKind(
        "last_shutdown_timestamp_seconds",
        Source::LastSeen(shutdowns),
        "When the latest such shutdown was received.",
    ),
    MetricKind("shutdown_duration_seconds", Source::ShutdownDuration, "Time from the signal to the exit."),
    MetricKind("requests_total", Source::Total(requests), "Requests that were in flight during a shutdown, by state."),
    MetricKind("requests_first_seen_timestamp_seconds", Source::FirstSeen(requests), FIRST_SEEN),
    MetricKind("disposes_total", Source::Total(disposes), "Disposes, by component and outcome."),
    MetricKind("disposes_first_seen_timestamp_seconds", Source::FirstSeen(disposes), FIRST_SEEN),
    MetricKind(
        "dispose_duration_seconds",
        Source::DisposeDuration,
        "Time that a dispose ran, whether it finished or not.",
    ),
    MetricKind(
        "last_dispose_duration_seconds",
        Source::PerComponent(|component| component.last_seconds),
        "The component's longest dispose in its latest shutdown.",
    ),
    MetricKind(
        "dispose_budget_seconds",
        Source::PerComponent(|component| component.budget_seconds),
        "That dispose's timeout.",
    ),
    MetricKind("findings_total", Source::Total(findings), "Findings, by code and component."),
    MetricKind("findings_first_seen_timestamp_seconds", Source::FirstSeen(findings), FIRST_SEEN),
    MetricKind(
        "last_finding_timestamp_seconds",
        Source::LastSeen(findings),
        "When the latest such finding was received.",
    ),
    MetricKind(
        "dropped_events_total",
        Source::Total(dropped),
        "Events that were left out or lost their label, by reason.",
    ),
    MetricKind("dropped_events_first_seen_timestamp_seconds", Source::FirstSeen(dropped), FIRST_SEEN),
    MetricKind(
        "signal_owners",
        Source::SignalOwners,
        "Listeners and runners that claim the signal in the newest instance.",
    ),
];

fn starts(service: &ServiceTotals, each: &mut dyn FnMut(Labels, &Count)) {
    service.starts.iter().for_each(|count| each(&[], count));
}

fn shutdowns(service: &ServiceTotals, each: &mut dyn FnMut(Labels, &Count)) {
    service.shutdowns.iter().for_each(|(outcome, count)| each(&[("outcome", outcome.as_str())], count));
}

fn requests(service: &ServiceTotals, each: &mut dyn FnMut(Labels, &Count)) {
    service.requests.iter().for_each(|(state, count)| each(&[("state", state)], count));
}

fn disposes(service: &ServiceTotals, each: &mut dyn FnMut(Labels, &Count)) {
    for (name, component) in &service.components {
        component
            .disposes
            .iter()
            .for_each(|(outcome, count)| each(&[("component", name), ("outcome", outcome.as_str())], count));
    }
}

fn findings(service: &ServiceTotals, each: &mut dyn FnMut(Labels, &Count)) {
    let components = service.components.iter().map(|(name, component)| (name.as_str(), &component.findings));
    for (name, findings) in [("", &service.findings)].into_iter().chain(components) {
        findings.iter().for_each(|(code, count)| each(&[("code", code), ("component", name)], count));
    }
}

fn dropped(service: &ServiceTotals, each: &mut dyn FnMut(Labels, &Count)) {
    service.dropped.iter().for_each(|(reason, count)| each(&[("reason", reason)], count));
}

impl MetricKind {
    pub(super) fn of<'a>(
        &self,
        store: &str,
        services: impl IntoIterator<Item = (&'a str, &'a ServiceTotals)>,
    ) -> MetricFamily {
        let Self(name, source, help) = self;
        let mut samples = Vec::new();
        for (service_name, service) in services {
            let stored = [("service_name", service_name), ("store", store)];
            let live = |labels: Labels| sample(&[labels, &stored[..1]]);
            let accumulated = |labels: Labels| sample(&[labels, &stored]);
            let components = service.components.iter();
            match source {
                Source::Total(counts) => {
                    counts(service, &mut |labels, count| samples.push(total(accumulated(labels), count)))
                }
                Source::FirstSeen(counts) => {
                    counts(service, &mut |labels, count| samples.push(level(accumulated(labels), count.first)));
                }
                Source::LastSeen(counts) => {
                    counts(service, &mut |labels, count| samples.push(level(live(labels), count.last)))
                }
                Source::PerComponent(value) => samples.extend(
                    components
                        .filter_map(|(name, component)| Some(level(live(&[("component", name)]), value(component)?))),
                ),
                Source::DisposeDuration => {
                    samples.extend(components.filter_map(|(name, component)| {
                        spread(accumulated(&[("component", name)]), &component.duration)
                    }))
                }
                Source::ShutdownDuration => samples.extend(spread(accumulated(&[]), &service.duration)),
                Source::SignalOwners => samples.extend(
                    service
                        .signal_owners
                        .iter()
                        .map(|(signal, count)| level(live(&[("signal", signal)]), *count as f64)),
                ),
            }
        }
        let kind = match source {
            Source::Total(_) => MetricType::COUNTER,
            Source::DisposeDuration | Source::ShutdownDuration => MetricType::HISTOGRAM,
            _ => MetricType::GAUGE,
        };
        family(name, help, kind, samples)
    }
}

/// The gauge `lastgasp_<name>`, from values that were read just now.
pub fn gauge(name: &str, help: &str, values: &[(Labels, f64)]) -> MetricFamily {
    family(
        name,
        help,
        MetricType::GAUGE,
        values.iter().map(|(labels, value)| level(sample(&[labels]), *value)).collect(),
    )
}

fn family(name: &str, help: &str, kind: MetricType, samples: Vec<Metric>) -> MetricFamily {
    let mut family = MetricFamily::default();
    family.set_name(format!("lastgasp_{name}"));
    family.set_help(help.to_owned());
    family.set_field_type(kind);
    family.set_metric(samples);
    family
}

fn sample(labels: &[Labels]) -> Metric {
    let pair = |(name, value): &(&str, &str)| {
        let mut pair = LabelPair::default();
        pair.set_name((*name).to_owned());
        pair.set_value((*value).to_owned());
        pair
    };
    Metric::from_label(labels.iter().copied().flatten().map(pair).collect())
}

fn total(mut sample: Metric, count: &Count) -> Metric {
    let mut counter = proto::Counter::default();
    counter.set_value(count.value as f64);
    sample.set_counter(counter);
    sample
}

fn level(mut sample: Metric, value: f64) -> Metric {
    let mut gauge = proto::Gauge::default();
    gauge.set_value(value);
    sample.set_gauge(gauge);
    sample
}

fn spread(mut sample: Metric, Histogram { counts, sum }: &Histogram) -> Option<Metric> {
    let mut so_far = 0;
    let bucket = |(bound, count): (&f64, &u64)| {
        so_far += count;
        let mut bucket = proto::Bucket::default();
        bucket.set_upper_bound(*bound);
        bucket.set_cumulative_count(so_far);
        bucket
    };
    let mut histogram = proto::Histogram::default();
    histogram.set_sample_count(Some(counts.iter().sum()).filter(|&count| count > 0)?);
    histogram.set_sample_sum(*sum);
    histogram.set_bucket(BUCKETS.iter().zip(counts).map(bucket).collect());
    sample.set_histogram(histogram);
    Some(sample)
}

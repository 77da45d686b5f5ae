//! One service's running totals. A hub stores them as JSON, and a field that an older store lacks reads as its default.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::export::{Outcome, Report, ReportStep};
use crate::timeline::StepOutcome;

/// Upper bounds in seconds, around the usual timeouts and grace periods.
pub const BUCKETS: [f64; 13] = [0.005, 0.025, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 8.0, 10.0, 30.0, 60.0, 120.0];

/// A service's further components share one label, so that generated names cannot flood Prometheus.
const MAX_COMPONENTS: usize = 200;
pub const OTHER_COMPONENTS: &str = "_other";

/// What one service's journals add up to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ServiceTotals {
    pub(super) starts: Option<Count>,
    pub(super) shutdowns: BTreeMap<Outcome, Count>,
    pub(super) duration: Histogram,
    /// By state.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) requests: BTreeMap<String, Count>,
    pub(super) components: BTreeMap<String, Component>,
    /// Those about the whole process, by code.
    pub(super) findings: BTreeMap<String, Count>,
    pub(super) dropped: BTreeMap<String, Count>,
    pub(super) signal_owners: BTreeMap<String, usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Component {
    pub(super) disposes: BTreeMap<StepOutcome, Count>,
    pub(super) duration: Histogram,
    pub(super) last_seconds: Option<f64>,
    pub(super) budget_seconds: Option<f64>,
    pub(super) findings: BTreeMap<String, Count>,
}

/// A counter, with the Unix times of its first and its latest rise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Count {
    pub(super) value: u64,
    pub(super) first: f64,
    pub(super) last: f64,
}

impl Count {
    fn add(&mut self, amount: u64, now: f64) {
        // Journals that are replayed need not come in order.
        self.first = if self.value == 0 { now } else { self.first.min(now) };
        self.last = self.last.max(now);
        self.value += amount;
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Histogram {
    /// Not cumulative. The last is for values above every bound.
    pub(super) counts: [u64; BUCKETS.len() + 1],
    pub(super) sum: f64,
}

impl Histogram {
    fn observe(&mut self, seconds: f64) {
        self.counts[BUCKETS.partition_point(|&bound| bound < seconds)] += 1;
        self.sum += seconds;
    }
}

impl ServiceTotals {
    /// Counts a start at the Unix time `now`. The last instance's signal owners no longer hold.
    pub fn count_start(&mut self, now: f64) {
        self.starts.get_or_insert_default().add(1, now);
        self.signal_owners.clear();
    }

    /// The Unix time from which the totals count.
    pub fn first_seen(&self) -> f64 {
        self.starts.iter().chain(self.shutdowns.values()).map(|count| count.first).fold(f64::MAX, f64::min)
    }

    /// Sets how many owners each signal has in the newest instance.
    pub fn set_signal_owners(&mut self, counts: &BTreeMap<&str, usize>) {
        self.signal_owners = counts.iter().map(|(signal, count)| ((*signal).to_owned(), *count)).collect();
    }

    /// Counts a closed shutdown that was received at the Unix time `now`.
    pub fn count_shutdown(&mut self, report: &Report, now: f64) {
        self.shutdowns.entry(report.outcome).or_default().add(1, now);
        self.duration.observe(report.duration_seconds);
        self.count_steps(report, now);
    }

    /// Counts a shutdown's steps and findings alone.
    pub fn count_steps(&mut self, report: &Report, now: f64) {
        for (state, amount) in report.requests.by_state().into_iter().filter(|(_, amount)| *amount > 0) {
            self.requests.entry(state.to_owned()).or_default().add(amount, now);
        }
        // Findings go first, so that a component at fault gets one of the last free labels.
        for finding in &report.findings {
            let findings = match &finding.component {
                Some(name) => &mut self.component(name).findings,
                None => &mut self.findings,
            };
            findings.entry(finding.code.to_owned()).or_default().add(1, now);
        }
        let mut longest = BTreeMap::<&str, &ReportStep>::new();
        let mut unlabelled = 0;
        for steps in report.steps.chunk_by(|one, next| one.component == next.component) {
            let label = self.label(&steps[0].component);
            if label != steps[0].component {
                unlabelled += steps.len() as u64;
            }
            let component = self.component(label);
            for step in steps {
                component.disposes.entry(step.outcome).or_default().add(1, now);
                if step.outcome != StepOutcome::Skipped {
                    component.duration.observe(step.duration_seconds);
                    let longest = longest.entry(label).or_insert(step);
                    if step.duration_seconds >= longest.duration_seconds {
                        *longest = step;
                        component.last_seconds = Some(step.duration_seconds);
                        component.budget_seconds = step.timeout_seconds;
                    }
                }
            }
        }
        let dropped = [
            ("journal_full", report.dropped_events),
            ("unreadable", report.unreadable_lines as u64),
            ("component_limit", unlabelled),
        ];
        for (reason, amount) in dropped.into_iter().filter(|(_, amount)| *amount > 0) {
            self.dropped.entry(reason.to_owned()).or_default().add(amount, now);
        }
    }

    fn label<'a>(&self, name: &'a str) -> &'a str {
        let labelled = self.components.len() - usize::from(self.components.contains_key(OTHER_COMPONENTS));
        if labelled < MAX_COMPONENTS || self.components.contains_key(name) { name } else { OTHER_COMPONENTS }
    }

    fn component(&mut self, name: &str) -> &mut Component {
        self.components.entry(self.label(name).to_owned()).or_default()
    }

    /// Forgets the series that have not moved since the Unix time `cutoff`. Returns whether any is left.
    pub fn expire(&mut self, cutoff: f64) -> bool {
        fn keep<Key: Ord>(counts: &mut BTreeMap<Key, Count>, cutoff: f64) -> bool {
            counts.retain(|_, count| count.last >= cutoff);
            !counts.is_empty()
        }
        self.components
            .retain(|_, component| keep(&mut component.disposes, cutoff) | keep(&mut component.findings, cutoff));
        keep(&mut self.findings, cutoff);
        keep(&mut self.dropped, cutoff);
        keep(&mut self.requests, cutoff);
        self.starts = self.starts.filter(|starts| starts.last >= cutoff);
        keep(&mut self.shutdowns, cutoff) || self.starts.is_some()
    }
}

//! The little that a hub keeps of each shutdown for its lists.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::export::{Outcome, Report};
use crate::findings::{Finding, Severity};
use crate::timeline::{RequestCounts, StepOutcome, seconds};

/// More than a service has labels for, so that an alert's link finds its shutdown.
const MAX_FINDINGS: usize = 256;

const MAX_COMPONENTS: usize = 50;

/// It is stored as JSON. A field that an older store lacks reads as its default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub id: String,
    pub service: String,
    pub instance: Option<String>,
    pub version: Option<String>,
    pub outcome: Outcome,
    /// In Unix seconds, on the sender's clock.
    pub began_at: Option<f64>,
    pub duration_seconds: f64,
    /// When the hub listed it, in Unix seconds.
    pub received_at: f64,
    #[serde(default)]
    pub requests: RequestCounts,
    pub findings: Vec<ListedFinding>,
    /// How many findings follow those.
    pub more_findings: usize,
    /// The slowest components, each with its longest step, less the time of the steps inside that.
    #[serde(default)]
    pub component_seconds: BTreeMap<String, f64>,
    /// What the metrics and alerts saw, if late data has corrected it since.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counted_as: Option<CountedAs>,
}

/// A finding without its sentences.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListedFinding {
    pub code: String,
    pub severity: Severity,
    pub component: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CountedAs {
    pub outcome: Outcome,
    pub findings: Vec<ListedFinding>,
}

impl Listing {
    pub(super) fn of(id: &str, report: &Report, received_at: f64) -> Self {
        let listed = |finding: &Finding| ListedFinding {
            code: finding.code.to_owned(),
            severity: finding.severity,
            component: finding.component.clone(),
        };
        Self {
            id: id.to_owned(),
            service: report.service.clone(),
            instance: report.instance.clone(),
            version: report.version.clone(),
            outcome: report.outcome,
            began_at: Some(report.began_at),
            duration_seconds: report.duration_seconds,
            received_at,
            requests: report.requests,
            findings: report.findings.iter().take(MAX_FINDINGS).map(listed).collect(),
            more_findings: report.findings.len().saturating_sub(MAX_FINDINGS),
            component_seconds: component_seconds(report),
            counted_as: None,
        }
    }

    /// This listing in the place of an `earlier` one that has been counted.
    pub(super) fn correcting(self, earlier: Self) -> Self {
        let counted = earlier.counted_as.unwrap_or(CountedAs { outcome: earlier.outcome, findings: earlier.findings });
        let differs = counted.outcome != self.outcome || counted.findings != self.findings;
        Self { counted_as: differs.then_some(counted), ..self }
    }

    /// In Unix seconds. None while it is running. A store of schema 1 knows only when it arrived.
    pub fn ended_at(&self) -> Option<f64> {
        let ended = self.began_at.map_or(self.received_at, |began| began + self.duration_seconds);
        (self.outcome != Outcome::Running).then_some(ended)
    }
}

/// A step's own time, so that a slower release is blamed on the step inside and not on the one around it.
fn component_seconds(report: &Report) -> BTreeMap<String, f64> {
    let mut children = vec![(f64::INFINITY, 0.0_f64); report.steps.len()];
    let mut longest = BTreeMap::<&str, f64>::new();
    // A child comes after its parent.
    for (position, step) in report.steps.iter().enumerate().rev() {
        if step.outcome == StepOutcome::Skipped {
            continue;
        }
        let (first_start, last_end) = children[position];
        let own = longest.entry(&step.component).or_default();
        *own = own.max(step.duration_seconds - (last_end - first_start).max(0.0));
        if let Some((first_start, last_end)) = step.parent.map(|parent| &mut children[parent]) {
            *first_start = first_start.min(step.start_seconds);
            *last_end = last_end.max(step.start_seconds + step.duration_seconds);
        }
    }
    let mut slowest = Vec::from_iter(longest);
    if slowest.len() > MAX_COMPONENTS {
        slowest.select_nth_unstable_by(MAX_COMPONENTS, |one, other| other.1.total_cmp(&one.1));
    }
    slowest.into_iter().take(MAX_COMPONENTS).map(|(name, time)| (name.to_owned(), seconds(time))).collect()
}

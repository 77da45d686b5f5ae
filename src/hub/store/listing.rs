//! The little that a hub keeps of each shutdown for its list.

use serde::{Deserialize, Serialize};

use crate::export::{Outcome, Report};
use crate::findings::{Finding, Severity};

/// Root causes come first, so these are the ones to act on.
const MAX_FINDINGS: usize = 3;

/// What a hub's list shows of one shutdown. A hub stores it as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    /// The journal's id.
    pub id: String,
    /// The service's name.
    pub service: String,
    /// The host or pod.
    pub instance: Option<String>,
    /// The service's version.
    pub version: Option<String>,
    /// The verdict.
    pub outcome: Outcome,
    /// From the signal to the exit.
    pub duration_seconds: f64,
    /// When the hub closed it, in Unix seconds.
    pub received_at: f64,
    /// The first few findings.
    pub findings: Vec<ListedFinding>,
    /// How many findings follow those.
    pub more_findings: usize,
}

/// A finding without its sentences.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListedFinding {
    /// The kind of fault.
    pub code: String,
    /// How bad it is.
    pub severity: Severity,
    /// The component at fault.
    pub component: Option<String>,
}

impl Listing {
    /// The listing of `report`.
    pub fn of(id: &str, report: &Report) -> Self {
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
            duration_seconds: report.duration_seconds,
            received_at: 0.0,
            findings: report.findings.iter().take(MAX_FINDINGS).map(listed).collect(),
            more_findings: report.findings.len().saturating_sub(MAX_FINDINGS),
        }
    }
}

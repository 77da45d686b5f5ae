//! The rows of a waterfall, for the terminal and the page alike.

use std::cmp::Reverse;

use super::{Outcome, Report, ReportStep};
use crate::findings::{Finding, Severity};
use crate::timeline::StepOutcome;

/// A longer waterfall would bury the steps that matter.
const MAX_NOTABLE: usize = 60;

/// One step of a waterfall.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    /// Its position in [`Report::steps`].
    pub position: usize,
    /// How many of the rows above it are its ancestors.
    pub depth: usize,
    pub step: &'a ReportStep,
    /// The first finding that points at it.
    pub finding: Option<&'a Finding>,
}

/// How a step or a shutdown is coloured.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Good,
    Idle,
    Risky,
    Bad,
}

impl Tone {
    pub fn of_shutdown(outcome: Outcome, findings: usize) -> Self {
        match outcome {
            Outcome::Clean if findings == 0 => Self::Good,
            Outcome::Clean | Outcome::Unverified | Outcome::Running => Self::Risky,
            Outcome::Faulty | Outcome::Deadline | Outcome::Killed | Outcome::Lost => Self::Bad,
        }
    }
}

impl From<Severity> for Tone {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Warning => Self::Risky,
            Severity::Error => Self::Bad,
        }
    }
}

impl Row<'_> {
    pub fn tone(&self) -> Tone {
        match self.step.outcome {
            StepOutcome::Ok => self.finding.map_or(Tone::Good, |finding| finding.severity.into()),
            StepOutcome::Skipped => Tone::Idle,
            StepOutcome::Error | StepOutcome::Timeout | StepOutcome::Unfinished => Tone::Bad,
        }
    }

    /// The step's outcome. For one that ended well and is still at fault, the finding's code.
    pub fn verdict(&self) -> &'static str {
        match (self.step.outcome, self.finding) {
            (StepOutcome::Ok, Some(finding)) => finding.code,
            (outcome, _) => outcome.as_str(),
        }
    }
}

/// Every step, with children straight after their parent.
pub(super) fn all(report: &Report) -> Vec<Row<'_>> {
    let mut findings = vec![None; report.steps.len()];
    for finding in &report.findings {
        for &position in &finding.steps {
            findings[position].get_or_insert(finding);
        }
    }
    let row = |(position, depth)| Row { position, depth, step: &report.steps[position], finding: findings[position] };
    report.tree().into_iter().map(row).collect()
}

/// As many of [`all`] the rows as can be taken in, in the same order: those at fault, then the longest.
pub(super) fn notable<'a>(all: &[Row<'a>]) -> Vec<Row<'a>> {
    if all.len() <= MAX_NOTABLE {
        return all.to_vec();
    }
    let mut ranked: Vec<_> = all.iter().collect();
    ranked.select_nth_unstable_by_key(MAX_NOTABLE, |row| {
        let fault = Some(row.tone()).filter(|&tone| tone >= Tone::Risky);
        (Reverse((fault, row.finding.is_some(), row.step.duration_seconds.to_bits())), row.position)
    });
    let mut shown = vec![false; all.len()];
    ranked[..MAX_NOTABLE].iter().for_each(|row| shown[row.position] = true);
    // Indenting under a parent that is left out would give the step to whichever row stands above it.
    let mut depths = vec![0; all.len()];
    let kept = |row: &Row<'a>| {
        let depth = row.step.parent.map_or(0, |parent| depths[parent] + usize::from(shown[parent]));
        depths[row.position] = depth;
        shown[row.position].then_some(Row { depth, ..*row })
    };
    all.iter().filter_map(kept).collect()
}

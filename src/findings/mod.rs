//! The rules. Each is a pure function of a [`Timeline`], in a file of its own.

mod abnormal_exit;
mod budget_exceeds_grace;
mod culprits;
mod dispose_failed;
mod dispose_timeout;
mod dispose_unfinished;
mod duplicate_hook;
mod limits_of_view;
mod multiple_owners;
mod slow_dispose;
#[cfg(test)]
mod testing;

use std::collections::{HashMap, HashSet};

pub use budget_exceeds_grace::LONGEST_HOLD;
pub use limits_of_view::LimitsOfView;
use serde::Serialize;

use crate::timeline::Timeline;

/// Root causes come first, and their consequences after.
const RULES: &[Rule] = &[
    multiple_owners::RULE,
    duplicate_hook::RULE,
    dispose_timeout::RULE,
    dispose_failed::RULE,
    dispose_unfinished::RULE,
    abnormal_exit::RULE,
    slow_dispose::RULE,
    budget_exceeds_grace::RULE,
];

struct Rule {
    code: &'static str,
    severity: Severity,
    /// Gets the findings of the rules before it, so that it can leave out what they already explain.
    check: fn(&Timeline, &[Finding]) -> Vec<Fault>,
}

/// What a rule found.
struct Fault {
    component: Option<String>,
    step: Option<usize>,
    message: String,
    fix: String,
}

impl Fault {
    fn new(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { component: None, step: None, message: message.into(), fix: fix.into() }
    }

    fn in_step(self, timeline: &Timeline, step: usize) -> Self {
        Self { component: Some(timeline.steps[step].name().to_owned()), step: Some(step), ..self }
    }
}

/// How bad a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// The shutdown worked, but is at risk.
    Warning,
    /// The shutdown went wrong.
    Error,
}

impl Severity {
    /// The severity as reports spell it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// One fault, with its fix.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// A stable name for the kind of fault, such as `duplicate-hook`.
    pub code: &'static str,
    /// How bad it is.
    pub severity: Severity,
    /// The component at fault. None when it is the whole process.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub component: Option<String>,
    /// What happened, where, and the measured figure.
    pub message: String,
    /// What to do about it.
    pub fix: String,
    /// How many times it happened.
    pub count: usize,
    /// The position in the timeline of the first step that it happened in.
    #[serde(skip)]
    pub step: Option<usize>,
}

/// The code of every finding that there is.
pub fn codes() -> impl Iterator<Item = &'static str> {
    RULES.iter().map(|rule| rule.code)
}

/// The findings of a shutdown: root causes first, repeats folded, ignored ones left out.
pub fn of(timeline: &Timeline) -> Vec<Finding> {
    let mut findings = Vec::new();
    for rule in RULES {
        let faults = (rule.check)(timeline, &findings);
        findings.extend(fold(rule, faults));
    }
    let ignores = timeline.settings.iter().flat_map(|settings| &settings.ignore);
    let ignored: HashSet<_> = ignores.map(|ignore| (ignore.code.as_str(), ignore.component.as_deref())).collect();
    findings.retain(|finding| {
        !ignored.contains(&(finding.code, None)) && !ignored.contains(&(finding.code, finding.component.as_deref()))
    });
    mention_abandoned_step(timeline, &mut findings);
    findings
}

/// One finding for each component, however many of its instances are at fault.
fn fold(rule: &Rule, faults: Vec<Fault>) -> Vec<Finding> {
    let (mut findings, mut positions) = (Vec::<Finding>::new(), HashMap::new());
    for Fault { component, step, message, fix } in faults {
        let position = *positions.entry(component.clone()).or_insert_with(|| {
            findings.push(Finding {
                code: rule.code,
                severity: rule.severity,
                component,
                message,
                fix,
                count: 0,
                step,
            });
            findings.len() - 1
        });
        findings[position].count += 1;
    }
    for finding in findings.iter_mut().filter(|finding| finding.count > 1) {
        finding.message += &format!(" {} more like it.", finding.count - 1);
    }
    findings
}

/// A step that was left running may be why a later one went wrong.
fn mention_abandoned_step(timeline: &Timeline, findings: &mut [Finding]) {
    let Some(position) = timeline.steps.iter().position(|step| step.abandoned) else { return };
    let abandoned = &timeline.steps[position];
    for finding in findings {
        if finding.step.is_some_and(|step| step != position && timeline.steps[step].end() >= abandoned.end()) {
            finding.message += &format!(" {} was abandoned earlier and may still be running.", abandoned.label());
        }
    }
}

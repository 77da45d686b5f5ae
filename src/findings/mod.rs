//! The rules. Each is a pure function of a [`Timeline`], in a file of its own.

mod abnormal_exit;
mod budget_exceeds_grace;
mod closed_while_in_use;
mod connection_holds_drain;
mod culprits;
mod dispose_failed;
mod dispose_timeout;
mod dispose_unfinished;
mod duplicate_hook;
mod exit_blocked;
mod graceful_path_skipped;
mod hook_before_drain;
mod limits_of_view;
mod loop_blocked;
mod multiple_owners;
mod no_handler;
mod signal_not_forwarded;
mod signal_repeated;
mod slow_dispose;
mod slow_handlers;
#[cfg(test)]
mod testing;
mod work_abandoned;

use std::collections::{HashMap, HashSet};

pub use budget_exceeds_grace::LONGEST_HOLD;
pub use limits_of_view::{LimitsOfView, leftovers};
use serde::{Deserialize, Serialize};

use crate::timeline::Timeline;

/// Root causes come first, and their consequences after.
const RULES: &[Rule] = &[
    signal_not_forwarded::RULE,
    signal_repeated::RULE,
    loop_blocked::RULE,
    no_handler::RULE,
    multiple_owners::RULE,
    graceful_path_skipped::RULE,
    duplicate_hook::RULE,
    closed_while_in_use::RULE,
    hook_before_drain::RULE,
    connection_holds_drain::RULE,
    dispose_timeout::RULE,
    dispose_failed::RULE,
    exit_blocked::RULE,
    dispose_unfinished::RULE,
    work_abandoned::RULE,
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

    fn about(self, component: &str) -> Self {
        Self { component: Some(component.to_owned()), ..self }
    }

    fn in_step(self, timeline: &Timeline, step: usize) -> Self {
        Self { component: Some(timeline.steps[step].name().to_owned()), step: Some(step), ..self }
    }
}

fn has(findings: &[Finding], rule: &Rule) -> bool {
    findings.iter().any(|finding| finding.code == rule.code)
}

/// The findings that `--ignore` leaves out.
struct Ignored<'a>(HashSet<(&'a str, Option<&'a str>)>);

impl<'a> Ignored<'a> {
    fn of(timeline: &Timeline<'a>) -> Self {
        let ignores = timeline.settings.iter().flat_map(|settings| &settings.ignore);
        Self(ignores.map(|ignore| (ignore.code.as_str(), ignore.component.as_deref())).collect())
    }

    fn covers(&self, code: &str, component: Option<&str>) -> bool {
        self.0.contains(&(code, None)) || self.0.contains(&(code, component))
    }
}

/// How bad a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
    let ignored = Ignored::of(timeline);
    findings.retain(|finding| !ignored.covers(finding.code, finding.component.as_deref()));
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

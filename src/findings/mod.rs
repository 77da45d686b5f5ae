//! The rules. Each is a pure function of a [`Timeline`], in a file of its own.

mod abnormal_exit;
mod budget_exceeds_grace;
mod child_orphaned;
mod cleanup_skipped;
mod closed_while_in_use;
mod connection_holds_drain;
mod connections_dropped;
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
mod prelude;
mod process_end;
mod rehearsal;
mod rule;
mod second_listener;
mod signal_not_forwarded;
mod signal_repeated;
mod slow_dispose;
mod slow_handlers;
mod task_failed;
mod telemetry_unflushed;
#[cfg(test)]
mod testing;
mod whereabouts;
mod work_abandoned;
mod work_failed;

use std::collections::{HashMap, HashSet};

pub use budget_exceeds_grace::LONGEST_HOLD;
pub use limits_of_view::{LimitsOfView, leftovers};
use rule::{Basis, Earlier, Rule, Sighting};
use serde::{Deserialize, Serialize};

use crate::journal::Frame;
use crate::timeline::{Conclusion, Timeline, clip};

const MAX_FRAMES: usize = 32;

/// Root causes come first, and their consequences after.
const RULES: &[Rule] = &[
    task_failed::RULE,
    signal_not_forwarded::RULE,
    signal_repeated::RULE,
    loop_blocked::RULE,
    no_handler::RULE,
    multiple_owners::RULE,
    graceful_path_skipped::RULE,
    cleanup_skipped::RULE,
    duplicate_hook::RULE,
    closed_while_in_use::RULE,
    hook_before_drain::RULE,
    connection_holds_drain::RULE,
    dispose_timeout::RULE,
    dispose_failed::RULE,
    exit_blocked::RULE,
    dispose_unfinished::RULE,
    work_abandoned::RULE,
    work_failed::RULE,
    abnormal_exit::RULE,
    connections_dropped::RULE,
    child_orphaned::RULE,
    second_listener::RULE,
    telemetry_unflushed::RULE,
    slow_dispose::RULE,
    budget_exceeds_grace::RULE,
];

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
    /// Which object of the component the message is about, when it happened in several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance: Option<String>,
    /// Where it happened, innermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stack: Vec<Frame>,
    /// The position in the timeline of the step that the message is about.
    #[serde(skip)]
    pub step: Option<usize>,
    /// The positions of all the steps that it happened in.
    #[serde(skip)]
    pub steps: Vec<usize>,
    /// It is what kept the process from ending until it was cut off.
    #[serde(skip)]
    held_the_exit: bool,
}

/// The code of every finding that there is.
pub fn codes() -> impl Iterator<Item = &'static str> {
    RULES.iter().map(|rule| rule.code)
}

/// The findings of a shutdown: what held the exit and then root causes first, repeats folded, ignored ones left out.
pub fn of(timeline: &Timeline) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut earlier = Earlier::default();
    for rule in RULES {
        let mut sightings = (rule.find)(timeline, &earlier);
        sightings.retain(|sighting| has_evidence(timeline, sighting.basis.unwrap_or(rule.basis)));
        if !sightings.is_empty() {
            earlier.codes.push(rule.code);
            earlier.has_error |= rule.severity == Severity::Error;
        }
        findings.extend(by_component(sightings).iter().map(|alike| word(timeline, rule, alike)));
    }

    let ignored = Ignored::of(timeline);
    findings.retain(|finding| !ignored.covers(finding.code, finding.component.as_deref()));
    mention_abandoned_step(timeline, &mut findings);
    findings.sort_by_key(|finding| !finding.held_the_exit);
    findings
}

/// Whether requests were lost, and the user has not asked to ignore that.
pub fn lost_requests(timeline: &Timeline) -> bool {
    let ignored = Ignored::of(timeline);
    let is_ignored = |rule: &Rule| ignored.covers(rule.code, Some("http"));
    let cut =
        timeline.requests.cut > 0 && !is_ignored(&work_abandoned::RULE) && !is_ignored(&connection_holds_drain::RULE);
    // Closes that were missed from outside hide nothing where the app's own side counts the requests.
    let is_counted_inside = timeline.inside.apps_and_runners().any(|process| process.tally.is_some());
    cut || (timeline.requests.unanswered > 0 || timeline.requests.at_least && !is_counted_inside)
        && !is_ignored(&connections_dropped::RULE)
        && !is_ignored(&work_abandoned::RULE)
}

/// The one place that decides what may be concluded from an event that is not there.
fn has_evidence(timeline: &Timeline, basis: Basis) -> bool {
    match basis {
        Basis::Seen => true,
        Basis::NotYet => !timeline.incomplete,
        Basis::Never => !timeline.incomplete && timeline.conclusion != Conclusion::Open,
    }
}

/// One group for each component, however many of its instances are at fault.
fn by_component(sightings: Vec<Sighting>) -> Vec<Vec<Sighting>> {
    let mut groups: Vec<Vec<Sighting>> = Vec::new();
    let mut positions = HashMap::new();
    for sighting in sightings {
        let position = *positions.entry(sighting.component).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(sighting);
    }
    groups
}

/// One finding for sightings that are alike. It quotes the worst: one that held the exit, and else the longest.
fn word(timeline: &Timeline, rule: &Rule, alike: &[Sighting]) -> Finding {
    let badness = |sighting: &&Sighting| {
        (sighting.fault.held_the_exit(), sighting.step.map(|step| timeline.steps[step].duration.to_bits()))
    };
    let Sighting { fault, pid, component, step, .. } = alike.iter().rev().max_by_key(badness).unwrap_or(&alike[0]);
    let mut message = fault.message(timeline);
    let mut instance = None;
    if alike.len() > 1 {
        instance =
            step.and_then(|step| timeline.steps[step].instance).map(|instance| clip(instance.as_str()).to_owned());
        if let Some(instance) = instance.as_ref().filter(|instance| !instance.is_empty()) {
            message += &format!(" That was instance {instance}.");
        }
        message += &format!(" {} more like it.", alike.len() - 1);
    }
    let runtime = Some(timeline.runtime_of(*pid)).filter(|runtime| runtime.is_known()).unwrap_or(timeline.runtime);
    let mut stack = fault.stack(timeline);
    stack.truncate(MAX_FRAMES);
    Finding {
        code: rule.code,
        severity: rule.severity,
        component: component.map(str::to_owned),
        message,
        fix: runtime.advise(fault.advice()).replace("{}", &fault.advice_detail(timeline)),
        count: alike.len(),
        instance,
        stack,
        step: *step,
        steps: alike.iter().filter_map(|sighting| sighting.step).collect(),
        held_the_exit: fault.held_the_exit() && timeline.was_cut_off(),
    }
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

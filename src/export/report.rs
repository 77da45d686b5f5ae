//! The report of one shutdown. Serialized, it is the JSON report.

use serde::{Deserialize, Serialize};

use super::ReportWork;
use crate::findings::{self, Finding, LimitsOfView, Severity};
use crate::journal::{Journal, derived_id};
use crate::timeline::{Conclusion, Owner, RequestCounts, StepOutcome, TimedStep, Timeline, clip};

/// What happened in one shutdown, and what to do about it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Report {
    /// Names the shutdown on a hub.
    pub id: String,
    /// The service's name.
    pub service: String,
    /// The host or pod.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance: Option<String>,
    /// The service's version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The id of the shutdown's trace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace_id: Option<String>,
    /// The verdict.
    pub outcome: Outcome,
    /// The signal that began it.
    pub signal: Option<String>,
    /// When it began, in Unix seconds.
    pub began_at: f64,
    /// From the signal to the exit.
    pub duration_seconds: f64,
    /// The exit status, where it is known.
    pub exit_code: Option<i32>,
    /// What became of the requests in flight.
    pub requests: RequestCounts,
    /// The requests, jobs and exercises that were seen one by one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub work: Vec<ReportWork>,
    /// What the other runs of `check --repeat` came to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeats: Option<Repeats>,
    /// In the order that they started.
    pub steps: Vec<ReportStep>,
    /// Who was listening for signals.
    pub owners: Vec<ReportOwner>,
    /// Root causes first.
    pub findings: Vec<Finding>,
    /// What the report cannot vouch for.
    #[serde(flatten)]
    pub limits: LimitsOfView,
    /// Events that a full journal left out.
    pub dropped_events: u64,
    /// Lines of the journal that could not be read.
    pub unreadable_lines: usize,
    /// The first of those, and what is wrong with it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_unreadable: Option<String>,
}

/// How many runs there were, and how many of them were not clean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Repeats {
    pub runs: usize,
    pub faulty: usize,
    pub unverified: usize,
}

/// A shutdown's verdict. The first that applies holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It has not ended yet. Only a hub says this, and never counts it.
    Running,
    /// One of our deadlines ended it.
    Deadline,
    /// The process died of SIGKILL.
    Killed,
    /// Reports stopped midway.
    Lost,
    /// It has an error finding.
    Faulty,
    /// No error was found, but one could be hidden.
    Unverified,
    /// None of those.
    Clean,
}

impl Outcome {
    /// The outcomes of a shutdown that has ended.
    pub const CLOSED: [Self; 6] =
        [Self::Clean, Self::Unverified, Self::Faulty, Self::Deadline, Self::Killed, Self::Lost];

    /// The outcome as reports and labels spell it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Deadline => "deadline",
            Self::Killed => "killed",
            Self::Lost => "lost",
            Self::Faulty => "faulty",
            Self::Unverified => "unverified",
            Self::Clean => "clean",
        }
    }

    fn of(timeline: &Timeline, findings: &[Finding]) -> Self {
        match timeline.conclusion {
            Conclusion::Open => Self::Running,
            _ if timeline.deadline.is_some() => Self::Deadline,
            _ if timeline.killed() => Self::Killed,
            Conclusion::Lost => Self::Lost,
            Conclusion::Unheard => Self::of_findings(findings, true),
            Conclusion::Exited(_) => {
                let has_gaps =
                    timeline.dropped_events > 0 || timeline.probe_failed || timeline.outside.rehearsal.has_misfired();
                Self::of_findings(findings, has_gaps || findings::lost_requests(timeline))
            }
        }
    }

    /// The verdict on a shutdown that ran to its end.
    pub fn of_findings(findings: &[Finding], may_hide_errors: bool) -> Self {
        if findings.iter().any(|finding| finding.severity == Severity::Error) {
            Self::Faulty
        } else if may_hide_errors {
            Self::Unverified
        } else {
            Self::Clean
        }
    }
}

/// One dispose.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ReportStep {
    /// What was disposed.
    pub component: String,
    /// Which of its hooks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hook: Option<String>,
    /// Which object of that component.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance: Option<String>,
    /// How it ended.
    pub outcome: StepOutcome,
    /// When it started, from the signal.
    pub start_seconds: f64,
    /// How long it ran.
    pub duration_seconds: f64,
    /// How long it was allowed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_seconds: Option<f64>,
    /// The position in `steps` of the step that it ran inside.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<usize>,
    /// The listener that started it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// What went wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// What it had to say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl ReportStep {
    fn of(step: &TimedStep, timeline: &Timeline) -> Self {
        Self {
            component: step.name().to_owned(),
            hook: step.hook.map(short),
            instance: step.instance.map(|instance| short(instance.as_str())).filter(|instance| !instance.is_empty()),
            outcome: step.outcome,
            start_seconds: step.start,
            duration_seconds: step.duration,
            timeout_seconds: step.timeout,
            parent: step.parent,
            owner: step.owner.and_then(|owner| timeline.owners.get(step.pid, owner)).map(|owner| owner.describe()),
            error: step.error.map(str::to_owned),
            note: step.note.map(short),
        }
    }

    /// `Component.hook`, or the component alone.
    pub fn label(&self) -> String {
        self.hook.as_ref().map_or_else(|| self.component.clone(), |hook| format!("{}.{hook}", self.component))
    }
}

/// A listener or runner that was in place when the shutdown began.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct ReportOwner {
    /// The signal.
    pub signal: String,
    /// The package that added it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// Where it was added.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
    /// The app's own line that caused that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
}

impl ReportOwner {
    fn of(Owner { listener, .. }: &Owner) -> Self {
        let [package, at, via] =
            [&listener.package, &listener.at, &listener.via].map(|text| text.as_deref().map(short));
        Self { signal: short(&listener.signal), package, at, via }
    }
}

impl Report {
    /// The report of the journal's shutdown. None if none has begun.
    pub fn of(journal: &Journal) -> Option<Self> {
        let report = Self::of_timeline(&Timeline::of(&journal.entries)?, journal.unreadable_lines);
        Some(Self { first_unreadable: journal.first_problem.clone(), ..report })
    }

    pub(super) fn of_timeline(timeline: &Timeline, unreadable_lines: usize) -> Self {
        let findings = findings::of(timeline);
        let launch = timeline.launch;
        let id = launch.and_then(|launch| launch.id.as_deref()).map(short);
        let mut owners: Vec<_> =
            timeline.owners.all.iter().filter(|owner| owner.standing).map(ReportOwner::of).collect();
        // Cluster workers all have the same ones.
        owners.sort();
        owners.dedup();
        Self {
            id: id.unwrap_or_else(|| derived_id(format!("{} {}", timeline.service, timeline.began).as_bytes())),
            service: timeline.service.to_owned(),
            instance: launch.and_then(|launch| launch.instance.as_deref()).map(short),
            version: launch.and_then(|launch| launch.version.as_deref()).map(short),
            trace_id: timeline.trace.map(|trace| short(&trace.trace_id)),
            outcome: Outcome::of(timeline, &findings),
            signal: timeline.signal.map(short),
            began_at: timeline.began,
            duration_seconds: timeline.duration,
            exit_code: timeline.exit_code(),
            steps: timeline.steps.iter().map(|step| ReportStep::of(step, timeline)).collect(),
            requests: timeline.requests,
            work: ReportWork::all(timeline),
            repeats: None,
            owners,
            findings,
            limits: LimitsOfView::of(timeline),
            dropped_events: timeline.dropped_events,
            unreadable_lines,
            first_unreadable: None,
        }
    }

    /// Whether any finding is at least as bad as `severity`.
    pub fn has(&self, severity: Severity) -> bool {
        self.findings.iter().any(|finding| finding.severity >= severity)
    }

    /// The report as one line of JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a report has string keys") + "\n"
    }

    /// Each step's position and depth, with children straight after their parent.
    pub fn tree(&self) -> Vec<(usize, usize)> {
        let mut children = vec![Vec::new(); self.steps.len()];
        let mut pending = Vec::new();
        for (position, step) in self.steps.iter().enumerate().rev() {
            match step.parent {
                Some(parent) => children[parent].push(position),
                None => pending.push((position, 0)),
            }
        }
        let next = || {
            let (position, depth) = pending.pop()?;
            pending.extend(children[position].iter().map(|&child| (child, depth + 1)));
            Some((position, depth))
        };
        std::iter::from_fn(next).collect()
    }

    /// The length of a time axis that holds the shutdown and every step.
    pub fn extent(&self) -> f64 {
        let ends = self.steps.iter().map(|step| step.start_seconds + step.duration_seconds);
        ends.fold(self.duration_seconds, f64::max).max(1e-6)
    }
}

fn short(text: &str) -> String {
    clip(text).to_owned()
}

//! The requests, jobs and exercises that a report lists one by one.

use std::collections::HashSet;

use serde::Serialize;

use super::rows::Tone;
use crate::journal::{WorkKind, WorkState};
use crate::timeline::{Conclusion, Exercised, Timeline, WorkItem};

/// The report's counts cover any more than these.
const MAX_LISTED: usize = 200;

/// One request, job or exercise.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ReportWork {
    /// Such as `GET /slow`.
    pub name: String,
    pub fate: Fate,
    /// The status of its response, or an exercise's exit status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<i32>,
    /// When it was sent, or first seen, from the signal. Negative before the signal.
    pub start_seconds: f64,
    pub duration_seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// What became of a piece of work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Finished,
    Failed,
    Cut,
    /// Its client went away.
    Left,
    /// A load balancer would have sent it elsewhere.
    Retried,
    Running,
}

impl ReportWork {
    /// In the order that they started. Of too many, those that went wrong come first.
    pub(super) fn all(timeline: &Timeline) -> Vec<Self> {
        let outside = &timeline.outside;
        let rehearsal = &outside.rehearsal;
        let is_over = !matches!(timeline.conclusion, Conclusion::Open | Conclusion::Unheard);
        let mut all = Vec::new();
        // Of a load, those that were answered well before the signal are of no interest.
        let settled = rehearsal
            .settled
            .iter()
            .filter(|request| !request.is_load || request.state != WorkState::Done || request.status >= Some(400));
        all.extend(settled.chain(&outside.work).map(|request| Self::of(request, timeline, is_over)));
        all.extend(
            rehearsal.retried.iter().map(|request| Self { fate: Fate::Retried, ..Self::of(request, timeline, true) }),
        );
        all.extend(rehearsal.exercises.iter().map(|exercise| Self::of_exercise(exercise, timeline)));

        // A rehearsal's client knows best how its own requests ended.
        let rehearsed: HashSet<_> = all.iter().map(|work| work.name.clone()).collect();
        for process in timeline.inside.apps_and_runners() {
            let is_gone = is_over && timeline.has_gone(process) && !timeline.incomplete;
            let is_listed = |work: &&WorkItem| {
                work.kind == WorkKind::Job || !outside.sent_all_requests() && !rehearsed.contains(work.name)
            };
            all.extend(process.work.iter().filter(is_listed).map(|work| Self::of(work, timeline, is_gone)));
        }
        all.sort_by(|one, other| one.start_seconds.total_cmp(&other.start_seconds));
        Self::notable(&all, MAX_LISTED).into_iter().cloned().collect()
    }

    fn of(work: &WorkItem, timeline: &Timeline, is_gone: bool) -> Self {
        let fate = match work.state {
            WorkState::Done | WorkState::Unknown => Fate::Finished,
            WorkState::Failed => Fate::Failed,
            WorkState::Left => Fate::Left,
            WorkState::Running if !is_gone => Fate::Running,
            WorkState::Running | WorkState::Cut => Fate::Cut,
        };
        Self {
            name: work.name.to_owned(),
            fate,
            status: work.status.map(i32::from),
            start_seconds: work.start,
            duration_seconds: seconds_between(work.start, work.end.unwrap_or(timeline.duration)),
            error: work.error.map(str::to_owned),
        }
    }

    fn of_exercise(exercise: &Exercised, timeline: &Timeline) -> Self {
        let fate = match exercise.end {
            Some((_, 0)) => Fate::Finished,
            Some(_) => Fate::Failed,
            None => Fate::Cut,
        };
        Self {
            name: format!("exercise {}", exercise.program),
            fate,
            status: exercise.end.map(|(_, code)| code),
            start_seconds: exercise.start,
            duration_seconds: seconds_between(exercise.start, exercise.end.map_or(timeline.duration, |(end, _)| end)),
            error: None,
        }
    }

    /// At most `limit` of `all`, in the same order: those that went wrong, then the first.
    pub(super) fn notable(all: &[Self], limit: usize) -> Vec<&Self> {
        let mut positions: Vec<_> = (0..all.len()).collect();
        positions.sort_by_key(|&position| std::cmp::Reverse(all[position].tone()));
        positions.truncate(limit);
        positions.sort_unstable();
        positions.into_iter().map(|position| &all[position]).collect()
    }

    pub(super) fn end_seconds(&self) -> f64 {
        self.start_seconds + self.duration_seconds
    }

    pub(super) fn tone(&self) -> Tone {
        match self.fate {
            Fate::Failed | Fate::Cut => Tone::Bad,
            Fate::Finished if self.status >= Some(400) => Tone::Risky,
            Fate::Finished if self.end_seconds() >= 0.0 => Tone::Good,
            _ => Tone::Idle,
        }
    }

    /// Such as `cut` or `ended before the signal`.
    pub(super) fn verdict(&self) -> String {
        let fate = match self.fate {
            Fate::Finished if self.end_seconds() < 0.0 => "ended",
            Fate::Finished => "finished",
            Fate::Failed => "failed",
            Fate::Cut => "cut",
            Fate::Left => "client left",
            Fate::Retried => "retried",
            Fate::Running => "running",
        };
        let when = if self.end_seconds() < 0.0 { " before the signal" } else { "" };
        format!("{fate}{when}")
    }
}

fn seconds_between(start: f64, end: f64) -> f64 {
    ((end - start).max(0.0) * 1e6).round() / 1e6
}

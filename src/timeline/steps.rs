//! Pairs `start` and `end` events into steps.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::open_steps::OpenSteps;
use super::{Fact, Inside, Timeline, Watched, clip, elapsed, seconds};
use crate::journal::{End, Ending, Event, Frame, Key, Resource, Start};

/// One dispose.
#[derive(Clone, Debug, Default)]
pub struct TimedStep<'a> {
    /// What was disposed.
    pub component: &'a str,
    /// Which of its hooks.
    pub hook: Option<&'a str>,
    /// Which object of that component.
    pub instance: Option<&'a Key>,
    /// The process that it ran in.
    pub pid: Option<u32>,
    /// Its id in the journal.
    pub id: Option<&'a Key>,
    /// The listener or runner that started it.
    pub owner: Option<&'a Key>,
    /// Where it is defined.
    pub at: Option<&'a str>,
    /// The position of the step that it ran inside.
    pub parent: Option<usize>,
    /// What it closes, if it is a library's close and no hook.
    pub closes: Option<Resource>,
    /// The place of its `start` in the journal.
    pub line: usize,
    /// When it started.
    pub start: f64,
    /// How long it ran.
    pub duration: f64,
    /// How long it was allowed.
    pub timeout: Option<f64>,
    /// How it ended.
    pub outcome: StepOutcome,
    /// No `end` was written for it.
    pub open: bool,
    /// It was skipped because the app ended the process without waiting for it.
    pub not_awaited: bool,
    /// It could not be stopped and may have gone on running.
    pub abandoned: bool,
    /// What went wrong.
    pub error: Option<&'a str>,
    /// Where that was raised, or where it was when it timed out.
    pub stack: &'a [Frame],
    /// What it had to say.
    pub note: Option<&'a str>,
    /// The id of the app's own span for it.
    pub span: Option<&'a str>,
    /// The app exported that span.
    pub exported: bool,
}

/// How a step ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepOutcome {
    /// It finished in time.
    Ok,
    /// It threw, panicked or returned an error.
    Error,
    /// It passed its timeout, or was still running at our deadline.
    Timeout,
    /// It never ended.
    #[default]
    Unfinished,
    /// It never started.
    Skipped,
}

impl StepOutcome {
    /// The outcome as reports and labels spell it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Error => "error",
            Self::Timeout => "timeout",
            Self::Unfinished => "unfinished",
            Self::Skipped => "skipped",
        }
    }
}

impl<'a> TimedStep<'a> {
    fn started(start: &'a Start, pid: Option<u32>, at: f64) -> Self {
        Self {
            component: &start.component,
            hook: start.hook.as_deref(),
            instance: start.instance.as_ref(),
            pid,
            id: start.id.as_ref(),
            owner: start.owner.as_ref(),
            at: start.at.as_deref(),
            start: at,
            timeout: start.timeout.map(seconds).filter(|&timeout| timeout > 0.0),
            open: true,
            span: start.span.as_deref(),
            ..Self::default()
        }
    }

    fn of_lone_end(end: &'a End, pid: Option<u32>, at: f64) -> Self {
        let mut step = Self {
            component: &end.component,
            hook: end.hook.as_deref(),
            instance: end.instance.as_ref().or(end.id.as_ref()),
            pid,
            start: elapsed(end.duration.map_or(0.0, seconds), at),
            ..Self::default()
        };
        step.close(end, at);
        step
    }

    fn close(&mut self, end: &'a End, at: f64) {
        self.open = false;
        self.duration = end.duration.filter(|&duration| duration >= 0.0).map_or(elapsed(self.start, at), seconds);
        self.outcome = match end.outcome {
            Ending::Error => StepOutcome::Error,
            Ending::Ok if !self.overran() => StepOutcome::Ok,
            Ending::Ok | Ending::Timeout => StepOutcome::Timeout,
        };
        self.abandoned = end.abandoned;
        self.error = end.error.as_deref();
        self.stack = &end.stack;
        self.note = end.note.as_deref();
    }

    /// The component as labels and findings name it.
    pub fn name(&self) -> &'a str {
        if self.component.trim().is_empty() { "unnamed" } else { clip(self.component) }
    }

    /// `Component.hook`, or the component alone.
    pub fn label(&self) -> String {
        self.hook.map_or_else(|| self.name().to_owned(), |hook| format!("{}.{}", self.name(), clip(hook)))
    }

    /// The label, and where the step is defined.
    pub fn located(&self) -> String {
        self.at.map_or_else(|| self.label(), |at| format!("{} ({})", self.label(), clip(at)))
    }

    /// When it ended, or was last known to be running.
    pub fn end(&self) -> f64 {
        self.start + self.duration
    }

    /// Whether it ran for longer than its timeout.
    pub fn overran(&self) -> bool {
        self.timeout.is_some_and(|timeout| self.duration > timeout)
    }
}

/// The steps that started after line `begin`, and the number of `end` events that matched nothing.
pub(super) fn assemble<'a>(
    facts: &[Fact<'a, Event>],
    begin: usize,
    timeline: &Timeline,
) -> (Vec<TimedStep<'a>>, usize) {
    let mut steps = Vec::<TimedStep>::new();
    let mut open = OpenSteps::default();
    let mut by_id = HashMap::new();
    let mut reloads = 0;
    let mut stray_ends = 0;
    let mut ended_since_flush = Vec::new();
    for &Fact { at, line, pid, what } in facts {
        match what {
            // Reloads are paired too, so that the end of one cannot close a step of the shutdown.
            Event::Begin(_) if line == begin => reloads = steps.len(),
            Event::Start(start) => {
                let parent: Option<usize> =
                    start.parent.as_ref().and_then(|id| by_id.get(&(pid, id.as_str())).copied());
                // A step with no id can be named as a parent only by its component.
                by_id.insert((pid, start.id.as_ref().map_or(start.component.as_str(), Key::as_str)), steps.len());
                let parent = parent.and_then(|parent| parent.checked_sub(reloads));
                steps.push(TimedStep { parent, line, ..TimedStep::started(start, pid, at) });
            }
            Event::Skip(skip) => steps.push(TimedStep {
                component: &skip.component,
                note: skip.note.as_deref(),
                not_awaited: skip.was_not_awaited(),
                pid,
                start: at,
                outcome: StepOutcome::Skipped,
                ..TimedStep::default()
            }),
            Event::End(end) => match open.take(&steps, end, pid) {
                Some(position) => {
                    steps[position].close(end, at);
                    ended_since_flush.push(position);
                }
                // A full journal keeps a failure's `end` without its `start`.
                None if line > begin && timeline.incomplete && end.outcome != Ending::Ok => {
                    steps.push(TimedStep { line, ..TimedStep::of_lone_end(end, pid, at) });
                }
                None => stray_ends += usize::from(line > begin),
            },
            Event::Close(close) => {
                if let Some(&position) = close.step.as_ref().and_then(|id| by_id.get(&(pid, id.as_str()))) {
                    steps[position].closes = Some(close.resource);
                }
            }
            Event::Flushed(_) => {
                for position in ended_since_flush.drain(..) {
                    steps[position].exported = steps[position].span.is_some();
                }
            }
            _ => {}
        }
    }

    steps.drain(..reloads);
    for step in steps.iter_mut().filter(|step| step.open) {
        // One process of several may have ended before the rest.
        let ended = timeline.inside.probed(step.pid).and_then(Watched::ended_at);
        step.duration = elapsed(step.start, ended.unwrap_or(timeline.duration));
        if timeline.deadline.is_some() && ended.is_none() && !timeline.incomplete {
            step.outcome = StepOutcome::Timeout;
        }
    }
    (steps, stray_ends)
}

/// Finds the steps of the processes that a probe watched.
#[derive(Debug, Default)]
pub(super) struct StepIndex<'a> {
    pub(super) by_process: HashMap<u32, Vec<usize>>,
    pub(super) by_id: HashMap<(u32, &'a Key), usize>,
}

impl<'a> StepIndex<'a> {
    pub(super) fn of(steps: &[TimedStep<'a>], inside: &Inside) -> Self {
        let mut index = Self::default();
        for (position, step) in steps.iter().enumerate() {
            let Some(process) = inside.probed(step.pid) else { continue };
            index.by_process.entry(process.pid).or_default().push(position);
            index.by_id.extend(step.id.map(|id| ((process.pid, id), position)));
        }
        index
    }
}

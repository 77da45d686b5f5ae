//! Requests and jobs, whether a probe saw them or a rehearsal sent them.

use super::{Fact, clip, seconds};
use crate::journal::{Frame, Key, Request, RequestState, Work, WorkKind, WorkState};

/// One request or job.
#[derive(Clone, Debug, Default)]
pub struct WorkItem<'a> {
    /// Its id in a probe's events.
    pub id: Option<&'a Key>,
    pub kind: WorkKind,
    /// What it came through, fit for a label.
    pub component: &'a str,
    /// Such as `GET /slow`.
    pub name: &'a str,
    /// It ends only when it is told to.
    pub stream: bool,
    /// It was in flight at the signal.
    pub early: bool,
    /// It is one of a rehearsal's steady stream.
    pub is_load: bool,
    /// If it was cut, the app had probably not begun on it.
    pub seems_unread: bool,
    pub state: WorkState,
    pub status: Option<u16>,
    pub error: Option<&'a str>,
    /// The function that does it, and its `file:line`.
    pub function: Option<(&'a str, Option<&'a str>)>,
    /// Where it failed or was cut.
    pub stack: &'a [Frame],
    /// The journal's line at which it was first seen.
    pub first_line: usize,
    /// The line at which it ended; `usize::MAX` if it never did.
    pub last_line: usize,
    /// When it was first seen, and when it ended.
    pub start: f64,
    pub end: Option<f64>,
}

impl<'a> WorkItem<'a> {
    fn running<T>(kind: WorkKind, component: &'a str, name: &'a str, first: &Fact<T>) -> Self {
        Self {
            kind,
            component: clip(component),
            name: clip(name),
            first_line: first.line,
            last_line: usize::MAX,
            start: first.at,
            ..Self::default()
        }
    }

    pub(super) fn of_work(fact: Fact<'a, Work>) -> Self {
        let work = fact.what;
        let mut item = Self::running(work.kind, &work.component, &work.name, &fact);
        item.id = Some(&work.id);
        // One that is first written as it ends came after the signal.
        item.early = !work.late && work.state == WorkState::Running;
        item.update(fact);
        item
    }

    pub(super) fn update(&mut self, fact: Fact<'a, Work>) {
        let work = fact.what;
        self.stream = work.stream;
        self.status = work.status.or(self.status);
        if let Some(function) = &work.function {
            self.function = Some((function, work.at.as_deref()));
        }
        if !work.stack.is_empty() {
            self.stack = &work.stack;
        }
        self.reach(work.state, work.error.as_deref(), &fact);
    }

    fn reach<T>(&mut self, state: WorkState, error: Option<&'a str>, fact: &Fact<T>) {
        if self.state == WorkState::Running && state != WorkState::Running {
            self.state = state;
            self.error = error;
            self.last_line = fact.line;
            self.end = Some(fact.at);
        }
    }

    /// Whether its client is still waiting, or was never given a whole answer.
    pub fn is_unanswered(&self) -> bool {
        matches!(self.state, WorkState::Running | WorkState::Cut)
    }

    /// A rehearsal's request, as its first event has it, in a shutdown that begins at line `begin`.
    pub(super) fn of_request(first: &Fact<'a, Request>, begin: usize) -> Self {
        Self {
            early: first.line < begin,
            is_load: first.what.load,
            start: ((first.at - seconds(first.what.age.unwrap_or_default())) * 1e6).round() / 1e6,
            ..Self::running(WorkKind::Request, "http", &first.what.name, first)
        }
    }

    pub(super) fn follow(&mut self, fact: &Fact<'a, Request>) {
        let request = fact.what;
        self.stream |= request.stream;
        self.seems_unread |= request.reset;
        self.status = request.status.or(self.status);
        let state = match request.state {
            RequestState::Cut => WorkState::Cut,
            RequestState::Answered | RequestState::Closed if self.status >= Some(500) => WorkState::Failed,
            RequestState::Answered | RequestState::Closed => WorkState::Done,
            _ => WorkState::Running,
        };
        self.reach(state, request.error.as_deref(), fact);
    }
}

/// Answers which item was running at a line, without going through them all.
#[derive(Debug)]
pub struct Overlaps<'t, 'a> {
    /// For each item's first line, the item that ends last among it and those before it.
    longest: Vec<(usize, &'t WorkItem<'a>)>,
}

impl<'t, 'a> Overlaps<'t, 'a> {
    /// An index of `items`.
    pub fn of(items: impl Iterator<Item = &'t WorkItem<'a>>) -> Self {
        let mut longest: Vec<_> = items.map(|item| (item.first_line, item)).collect();
        longest.sort_by_key(|&(line, _)| line);
        for position in 1..longest.len() {
            if longest[position - 1].1.last_line >= longest[position].1.last_line {
                longest[position].1 = longest[position - 1].1;
            }
        }
        Self { longest }
    }

    /// Of the items that were running at `line`, the one that ended last.
    pub fn at(&self, line: usize) -> Option<&'t WorkItem<'a>> {
        let started = self.longest.partition_point(|&(first_line, _)| first_line < line);
        Some(self.longest[..started].last()?.1).filter(|item| item.last_line > line)
    }
}

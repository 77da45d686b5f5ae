//! Requests and jobs, whether a probe saw them or a rehearsal sent them.

use std::collections::BTreeMap;

use super::{Fact, clip};
use crate::journal::{Request, RequestState, Work, WorkKind, WorkState};

/// One request or job.
#[derive(Clone, Debug)]
pub struct WorkItem<'a> {
    /// A request or a job.
    pub kind: WorkKind,
    /// What it came through, fit for a label.
    pub component: &'a str,
    /// Such as `GET /slow`.
    pub name: &'a str,
    /// It is an event stream, which ends only when it is told to.
    pub stream: bool,
    /// How far it came.
    pub state: WorkState,
    /// What went wrong.
    pub error: Option<&'a str>,
    /// The journal's line at which it was first seen.
    pub first_line: usize,
    /// The line at which it ended; `usize::MAX` if it never did.
    pub last_line: usize,
    /// When it ended.
    pub end: Option<f64>,
}

impl<'a> WorkItem<'a> {
    fn running(kind: WorkKind, component: &'a str, name: &'a str, first_line: usize) -> Self {
        let (component, name, state) = (clip(component), clip(name), WorkState::Running);
        Self { kind, component, name, stream: false, state, error: None, first_line, last_line: usize::MAX, end: None }
    }

    pub(super) fn of_work(work: Fact<'a, Work>) -> Self {
        let mut item = Self::running(work.what.kind, &work.what.component, &work.what.name, work.line);
        item.update(work);
        item
    }

    pub(super) fn update(&mut self, work: Fact<'a, Work>) {
        self.stream = work.what.stream;
        self.reach(work.what.state, work.what.error.as_deref(), &work);
    }

    fn reach<T>(&mut self, state: WorkState, error: Option<&'a str>, fact: &Fact<T>) {
        if self.state == WorkState::Running && state != WorkState::Running {
            (self.state, self.error, self.last_line, self.end) = (state, error, fact.line, Some(fact.at));
        }
    }

    /// A rehearsal's requests that were in flight when the shutdown began.
    pub(super) fn of_requests(requests: &[Fact<'a, Request>], begin: usize) -> Vec<Self> {
        let mut items = BTreeMap::new();
        for request in requests {
            let Request { id, name, state, stream, error, .. } = request.what;
            let item = items.entry(id).or_insert_with(|| Self::running(WorkKind::Request, "http", name, request.line));
            item.stream |= stream;
            let state = match state {
                RequestState::Sent | RequestState::Answering | RequestState::Unknown => WorkState::Running,
                RequestState::Answered | RequestState::Closed => WorkState::Done,
                RequestState::Cut => WorkState::Cut,
            };
            item.reach(state, error.as_deref(), request);
        }
        items.into_values().filter(|item| item.last_line > begin).collect()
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

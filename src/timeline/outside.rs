//! What the supervisor saw from outside the app.

use std::collections::HashMap;

use super::{Fact, Task};
use crate::journal::{Entry, Event, Moment, Process, Request, Sent};

/// The supervisor's facts, each kind in the order of the journal.
#[derive(Debug, Default)]
pub struct Outside<'a> {
    /// The process that the supervisor started.
    pub main_pid: Option<u32>,
    /// The stop signals that went to the app.
    pub sent: Vec<Fact<'a, Sent>>,
    /// The processes that it looked at.
    pub processes: Vec<Fact<'a, Process>>,
    /// Each move of a rehearsal's requests.
    pub requests: Vec<Fact<'a, Request>>,
    /// Those of them that were in flight when the shutdown began.
    pub tasks: Vec<Task<'a>>,
    by_moment: HashMap<(Moment, Option<u32>), usize>,
}

impl<'a> Outside<'a> {
    /// The facts in `entries`, timed from the Unix time `began`.
    pub fn of(entries: &'a [Entry], began: f64) -> Self {
        let mut outside = Self::default();
        for (line, entry) in entries.iter().enumerate() {
            let (at, pid) = (entry.t - began, entry.pid);
            match &entry.event {
                Event::Launch(_) if line == 0 => outside.main_pid = pid,
                Event::Sent(what) => {
                    outside.main_pid = outside.main_pid.or(pid);
                    outside.sent.push(Fact { at, line, pid, what });
                }
                Event::Process(what) => outside.processes.push(Fact { at, line, pid, what }),
                Event::Request(what) => outside.requests.push(Fact { at, line, pid, what }),
                _ => {}
            }
        }
        outside.tasks = Task::of_requests(&outside.requests);
        let moments = outside.processes.iter().map(|process| (process.what.when, process.pid));
        outside.by_moment = moments.zip(0..).collect();
        outside
    }

    /// One process as it was in one moment, if it was looked at then.
    pub fn process(&self, when: Moment, pid: Option<u32>) -> Option<&Fact<'a, Process>> {
        self.by_moment.get(&(when, pid)).map(|&position| &self.processes[position])
    }

    /// The processes that were looked at in one moment.
    pub fn processes_at(&self, when: Moment) -> impl Iterator<Item = &Fact<'a, Process>> {
        self.processes.iter().filter(move |process| process.what.when == when)
    }
}

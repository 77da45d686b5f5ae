//! What the supervisor saw from outside the app.

use std::collections::HashMap;

use super::{Fact, Rehearsal, WorkItem};
use crate::journal::{Crash, Event, Moment, Process, Sent, Unanswered};

/// The supervisor's facts, each kind in the order of the journal.
#[derive(Debug, Default)]
pub struct Outside<'a> {
    /// The process that the supervisor started.
    pub main_pid: Option<u32>,
    /// The stop signals that went to the app.
    pub sent: Vec<Fact<'a, Sent>>,
    /// The processes that it looked at.
    pub processes: Vec<Fact<'a, Process>>,
    /// The rest of the work that `check` gave the app.
    pub rehearsal: Rehearsal<'a>,
    /// Its requests that were in flight during the shutdown.
    pub work: Vec<WorkItem<'a>>,
    /// The connections that closed while their clients waited.
    pub unanswered: Vec<&'a Unanswered>,
    pub crash: Option<&'a Crash>,
    by_moment: HashMap<(Moment, Option<u32>), usize>,
}

impl<'a> Outside<'a> {
    pub(super) fn of(facts: &[Fact<'a, Event>], begin: usize) -> Self {
        let mut outside = Self::default();
        for fact in facts {
            match fact.what {
                Event::Launch(_) if fact.line == 0 => outside.main_pid = fact.pid,
                Event::Sent(sent) => {
                    outside.main_pid = outside.main_pid.or(fact.pid);
                    outside.sent.push(fact.of(sent));
                }
                Event::Process(process) => {
                    outside.by_moment.insert((process.when, fact.pid), outside.processes.len());
                    outside.processes.push(fact.of(process));
                }
                Event::Unanswered(closed) if fact.line > begin => outside.unanswered.push(closed),
                Event::Crash(crash) => outside.crash = outside.crash.or(Some(crash)),
                _ => {}
            }
        }
        (outside.rehearsal, outside.work) = Rehearsal::of(facts, begin);
        outside
    }

    /// Whether `check` sent requests, and started no client of the user's that may have sent more.
    pub fn sent_all_requests(&self) -> bool {
        let has_sent = !self.work.is_empty() || !self.rehearsal.loads.is_empty();
        has_sent && self.rehearsal.exercises.is_empty()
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

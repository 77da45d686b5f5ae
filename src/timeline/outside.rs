//! What the supervisor saw from outside the app.

use crate::journal::{Entry, Event, Moment, Process, Request, Sent};

/// Something that happened, when and where.
#[derive(Debug)]
pub struct Fact<'a, T> {
    /// Seconds since the shutdown began; negative before it.
    pub at: f64,
    /// The process.
    pub pid: Option<u32>,
    /// What happened.
    pub what: &'a T,
}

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
}

impl<'a> Outside<'a> {
    pub(super) fn of(entries: &'a [Entry], began: f64) -> Self {
        let mut outside = Self::default();
        for entry in entries {
            let (at, pid) = (entry.t - began, entry.pid);
            match &entry.event {
                Event::Launch(_) => outside.main_pid = pid,
                Event::Sent(what) => {
                    outside.main_pid = outside.main_pid.or(pid);
                    outside.sent.push(Fact { at, pid, what });
                }
                Event::Process(what) => outside.processes.push(Fact { at, pid, what }),
                Event::Request(what) => outside.requests.push(Fact { at, pid, what }),
                _ => {}
            }
        }
        outside
    }

    /// The processes that were looked at in one moment.
    pub fn processes_at(&self, when: Moment) -> impl Iterator<Item = &Fact<'a, Process>> {
        self.processes.iter().filter(move |process| process.what.when == when)
    }
}

//! The processes that we wait for: the app's, and then those that were rescued from it.

use std::collections::HashSet;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use libc::{SIGKILL, SIGTERM};

use super::nesting::is_inner_supervisor;
use super::scribe::Scribe;
use super::signals::send;
use super::sockets::SocketTable;
use super::start::RunningApp;
use super::tree;
use crate::journal::{Entry, Event, Exit, Moment, signal_name};

/// A process that outlasts SIGKILL for this long is stuck in the kernel, or is another user's.
const PATIENCE_AFTER_KILL: Duration = Duration::from_millis(500);

/// More than these would say nothing new.
const MAX_DESCRIBED: usize = 100;

pub(super) struct Family<'a> {
    pub(super) app: &'a RunningApp<'a>,
    pub(super) scribe: Scribe,
    /// None of these has been reaped, so each id still means the same process.
    awaited: HashSet<u32>,
    /// That of the app's own process.
    status: Option<ExitStatus>,
}

/// What a signal did to a process that we wait for.
#[derive(Clone, Copy, Debug)]
pub(super) enum Change {
    DiedOf(i32),
    StoppedBy(i32),
}

impl<'a> Family<'a> {
    pub(super) fn of(app: &'a RunningApp<'a>) -> Self {
        let scribe = Scribe::new(app.prepared.journal.as_ref().ok().cloned());
        Self { app, scribe, awaited: [app.pid].into(), status: None }
    }

    pub(super) fn awaited(&self) -> impl Iterator<Item = u32> {
        self.awaited.iter().copied()
    }

    pub(super) fn adopt(&mut self, orphans: HashSet<u32>) {
        self.awaited.extend(orphans);
    }

    pub(super) fn has_ended(&self) -> bool {
        self.awaited.is_empty()
    }

    pub(super) fn forward(&self, signal: i32) {
        self.awaited().for_each(|pid| send(pid, signal));
    }

    /// Reaps children, whoever started them, up to the next change that matters. None when no more have ended.
    pub(super) fn next_change(&mut self) -> Option<Change> {
        let mut raw = 0;
        // SAFETY: `raw` is a live integer. nix's own call cannot report a death by a real-time signal.
        while let pid @ 1.. = unsafe { libc::waitpid(-1, &mut raw, libc::WNOHANG | libc::WUNTRACED) } {
            let pid = pid as u32;
            let status = ExitStatus::from_raw(raw);
            let change = match status.stopped_signal() {
                Some(signal) => self.awaited.contains(&pid).then_some(Change::StoppedBy(signal)),
                None if self.awaited.remove(&pid) => {
                    self.status.get_or_insert(status);
                    status.signal().map(Change::DiedOf)
                }
                None => None,
            };
            if change.is_some() {
                return change;
            }
        }
        None
    }

    /// Kills every process that the app started, and the app.
    pub(super) fn kill(&mut self) {
        let give_up = Instant::now() + PATIENCE_AFTER_KILL;
        // A process may fork as it is killed, so this goes round until none is left.
        while tree::has_children() && Instant::now() < give_up {
            let mut living: Vec<_> = tree::descendants().iter().map(|stat| stat.pid as u32).collect();
            living.extend(self.awaited());
            living.iter().for_each(|&pid| send(pid, SIGKILL));
            if !living.is_empty() {
                self.app.signals.pause(Instant::now() + PATIENCE_AFTER_KILL / 50);
            }
            while self.next_change().is_some() {}
            if living.is_empty() {
                break;
            }
        }
        self.awaited.clear();
    }

    /// Records those of the app's processes that are `wanted`, and whether each handles `signal`.
    pub(super) fn describe(&self, when: Moment, signal: i32, wanted: impl Fn(u32) -> bool) {
        let sockets =
            if when == Moment::Signal { &self.app.prepared.sockets_before_signal } else { &SocketTable::default() };
        let mut processes = tree::descendants();
        processes.retain(|stat| wanted(stat.pid as u32) && (when == Moment::Orphaned || !is_inner_supervisor(stat)));
        for stat in processes.iter().take(MAX_DESCRIBED) {
            self.record(tree::describe(stat, when, signal, Some(sockets)));
        }
    }

    pub(super) fn record(&self, entry: Entry) {
        self.scribe.record(entry);
    }

    fn status(&self) -> ExitStatus {
        self.status.unwrap_or(ExitStatus::from_raw(SIGKILL))
    }

    /// The app's status, as a shell gives it.
    pub(super) fn code(&self) -> i32 {
        self.status().code().unwrap_or(128 + self.status().signal().unwrap_or_default())
    }

    /// Records who is left and how the app ended.
    pub(super) fn record_exit(&self, stop_signal: Option<i32>) {
        let signal = self.status().signal().map(|signal| signal_name(signal).as_str().into());
        // The time of the exit is now, however long the leftovers take to look at.
        let exit = Entry::now(Event::Exit(Exit { code: Some(self.code()), signal, supervisor: true }));
        if tree::has_children() {
            self.describe(Moment::Leftover, stop_signal.unwrap_or(SIGTERM), |_| true);
        }
        // An outer supervisor's app goes on after a command that merely ran to its end.
        let is_shared = self.app.prepared.journal.as_ref().is_ok_and(|journal| journal.is_shared());
        if stop_signal.is_some() || !is_shared {
            self.record(exit);
        }
        self.scribe.finish();
    }
}

//! The processes that we wait for: the app's, and then those that were rescued from it.

use std::collections::HashSet;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use libc::{SIGKILL, SIGTERM};
use procfs::process::Stat;

use super::loop_writer::LoopWriter;
use super::nesting::is_inner_supervisor;
use super::signals::send;
use super::sockets::SocketTable;
use super::start::RunningApp;
use super::tree;
use crate::journal::{Entry, Event, Exit, Moment, signal_name};
use crate::runtimes::launchers::is_utility;

/// A process that outlasts SIGKILL for this long is stuck in the kernel, or is another user's.
const PATIENCE_AFTER_KILL: Duration = Duration::from_millis(500);

/// A child that ends this soon after the app was not left running.
const PATIENCE_WITH_LEFTOVERS: Duration = Duration::from_millis(300);

/// More than these would say nothing new.
const MAX_DESCRIBED: usize = 100;

pub(super) struct Family<'a> {
    pub(super) app: &'a RunningApp<'a>,
    pub(super) writer: LoopWriter,
    /// None of these has been reaped, so each id still means the same process.
    awaited: HashSet<u32>,
    /// That of the app's own process.
    status: Option<ExitStatus>,
    /// The process that the app has named to systemd as its main one.
    pub(super) successor: Option<u32>,
}

/// What a signal did to a process that we wait for.
#[derive(Clone, Copy, Debug)]
pub(super) enum Change {
    DiedOf(i32),
    StoppedBy(i32),
}

impl<'a> Family<'a> {
    pub(super) fn of(app: &'a RunningApp<'a>) -> Self {
        let writer = LoopWriter::new(app.prepared.journal.as_ref().ok().cloned());
        Self { app, writer, awaited: [app.pid].into(), status: None, successor: None }
    }

    pub(super) fn awaited(&self) -> impl Iterator<Item = u32> {
        self.awaited.iter().copied()
    }

    pub(super) fn adopt(&mut self, orphans: HashSet<u32>) {
        self.awaited.extend(orphans);
    }

    /// A server that upgrades itself starts its successor and exits. The service then goes on, as it would without us.
    pub(super) fn follow_successor(&mut self) {
        if self.has_ended()
            && let Some(pid) = self.successor.take()
            && tree::stat(pid).is_some()
        {
            self.awaited.insert(pid);
            self.status = None;
        }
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

    /// Records `processes`, and whether each handles `signal`.
    pub(super) fn describe(&self, when: Moment, signal: i32, processes: &[Stat]) {
        let sockets =
            if when == Moment::Signal { &self.app.prepared.sockets_before_signal } else { &SocketTable::default() };
        for stat in
            processes.iter().filter(|stat| when == Moment::Orphaned || !is_inner_supervisor(stat)).take(MAX_DESCRIBED)
        {
            self.record(tree::describe(stat, when, signal, Some(sockets)));
        }
    }

    pub(super) fn record(&self, entry: Entry) {
        self.writer.record(entry);
    }

    fn status(&self) -> ExitStatus {
        self.status.unwrap_or(ExitStatus::from_raw(SIGKILL))
    }

    /// The app's status, as a shell gives it.
    pub(super) fn code(&self) -> i32 {
        self.status().code().unwrap_or(128 + self.status().signal().unwrap_or_default())
    }

    /// The `exit` event, as of now.
    pub(super) fn exit(&self) -> Entry {
        let signal = self.status().signal().map(|signal| signal_name(signal).as_str().into());
        Entry::now(Event::Exit(Exit { code: Some(self.code()), signal, supervisor: true }))
    }

    /// Gives the app's children a moment to follow it. A daemon or a `sleep` will not.
    pub(super) fn wait_for_stragglers(&mut self) {
        if !tree::has_children() {
            return;
        }
        let give_up = Instant::now() + PATIENCE_WITH_LEFTOVERS;
        let may_follow =
            |&pid: &u32| tree::stat(pid).is_some_and(|child| !tree::is_detached(&child) && !is_utility(&child.comm));
        self.awaited = tree::children().into_iter().filter(may_follow).collect();
        while self.next_change().is_some() {}
        while !self.has_ended() && Instant::now() < give_up {
            self.app.signals.pause(give_up);
            while self.next_change().is_some() {}
        }
        self.awaited.clear();
    }

    pub(super) fn describe_leftovers(&self, stop_signal: Option<i32>) {
        if tree::has_children() {
            self.describe(Moment::Leftover, stop_signal.unwrap_or(SIGTERM), &tree::descendants());
        }
    }
}

//! Counts from outside the connections that closed while their client waited for an answer.

mod client;
mod count;
mod diag;
mod markers;
mod ports;

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use count::Count;
use diag::{Diagnostics, state};
use nix::errno::Errno;
use ports::Listeners;

use super::signals::readable;
use super::{AppJournal, tree};
use crate::journal::{Entry, Event, Unobserved};

/// Before the signal there is time to look at this many descriptors of a process. Listeners are opened early.
const FIRST_DESCRIPTORS: usize = 64;
const FIRST_WORKERS: usize = 8;

/// Notices are read in batches this far apart, so that a busy host does not wake us for each.
const BATCH: Duration = Duration::from_millis(1);

/// How often a growing count is written, in case we are killed with the app.
const NEWS_INTERVAL: Duration = Duration::from_millis(100);

/// After the exit and the markers, the app's notices are over once none comes for this long.
const QUIET: Duration = Duration::from_millis(1);

/// The longest that the exit waits for them.
const LAST_NOTICES: Duration = Duration::from_millis(150);

/// A watch that has subscribed, and is yet to start reading.
pub(super) struct Subscription {
    notices: Diagnostics,
    listeners: Arc<Listeners>,
    count: Count,
    /// Those whose notices are yet to come.
    markers: Vec<u64>,
}

/// The thread that reads. It ends when this is dropped.
pub(super) struct ConnectionWatch {
    listeners: Arc<Listeners>,
    running: PipeWriter,
    thread: JoinHandle<Vec<Entry>>,
}

impl Subscription {
    /// Call this just before the signal, with the processes that may die of it at once. None if nothing listens.
    pub(super) fn new(pids: &[u32]) -> io::Result<Option<Self>> {
        let mut diagnostics = Diagnostics::open()?;
        let sockets = diagnostics.list(state::LISTEN)?;
        if sockets.is_empty() {
            return Ok(None);
        }
        let listeners = Arc::new(Listeners::new(sockets));
        pids.iter().for_each(|&pid| listeners.claim(pid, FIRST_DESCRIPTORS));
        // A master may leave the listeners to workers, which die as soon as it has the signal.
        if listeners.of_app().next().is_none()
            && let &[master] = pids
        {
            tree::group_of(master).take(FIRST_WORKERS).for_each(|pid| listeners.claim(pid, FIRST_DESCRIPTORS));
        }
        let count = Count::new(diagnostics, Arc::clone(&listeners));
        Ok(Some(Self { notices: Diagnostics::of_freed_sockets()?, listeners, count, markers: Vec::new() }))
    }

    /// Call this after the signal. With a `journal`, the count is written as it grows.
    pub(super) fn watch(self, journal: Option<Arc<AppJournal>>) -> io::Result<ConnectionWatch> {
        let (ended, running) = io::pipe()?;
        let listeners = Arc::clone(&self.listeners);
        let read = move || self.read_until(&ended, journal.as_deref());
        let thread = std::thread::Builder::new().name("connections".to_owned()).spawn(read)?;
        Ok(ConnectionWatch { listeners, running, thread })
    }

    fn read_until(mut self, ended: &PipeReader, journal: Option<&AppJournal>) -> Vec<Entry> {
        if !self.listeners.are_all_claimed() {
            tree::descendants().iter().for_each(|process| self.listeners.claim(process.pid as u32, usize::MAX));
        }
        let mut news_due = None;
        while !readable([Some(ended.as_fd()), Some(self.notices.as_fd())], news_due)[0] {
            if self.read_batch() {
                news_due.get_or_insert_with(|| Instant::now() + NEWS_INTERVAL);
            }
            if news_due.take_if(|due| *due <= Instant::now()).is_some()
                && let Some(journal) = journal
            {
                self.count.news().into_iter().for_each(|entry| journal.record(entry));
            }
            readable([Some(ended.as_fd())], Some(Instant::now() + BATCH));
        }
        if self.listeners.of_app().next().is_none() {
            return Vec::new();
        }
        self.count.add_closing();
        self.read_last_notices();
        self.count.finish()
    }

    fn read_last_notices(&mut self) {
        let give_up = Instant::now() + LAST_NOTICES;
        self.markers = markers::send(give_up);
        let mut quiet = Instant::now() + QUIET;
        loop {
            if self.read_batch() {
                quiet = Instant::now() + QUIET;
            }
            // A marker may be among the lost notices.
            let awaits_markers = !self.markers.is_empty() && !self.count.has_gaps;
            let until = if awaits_markers { give_up } else { quiet.min(give_up) };
            if Instant::now() >= until {
                self.count.has_gaps |= until == give_up;
                return;
            }
            readable([Some(self.notices.as_fd())], Some(until));
        }
    }

    /// Returns whether any notice told of a new socket of the app's.
    fn read_batch(&mut self) -> bool {
        let mut freed = Vec::new();
        let started = Instant::now();
        // On a host that closes sockets without pause the queue is never empty.
        while started.elapsed() < NEWS_INTERVAL {
            match self.notices.receive(&mut freed) {
                Ok(_) => {}
                Err(Errno::ENOBUFS) => self.count.has_gaps = true,
                Err(_) => break,
            }
        }
        let mut has_any = false;
        for socket in &freed {
            self.markers.retain(|&marker| marker != socket.cookie);
            has_any |= self.count.add_freed(socket);
        }
        has_any
    }
}

impl ConnectionWatch {
    /// Call this before a process that was not known at the start gets the signal.
    pub(super) fn include(&self, pid: u32) {
        self.listeners.claim(pid, FIRST_DESCRIPTORS);
    }

    /// Call this when the app has ended. Gives what has not been written yet.
    pub(super) fn finish(self) -> Vec<Entry> {
        drop(self.running);
        self.thread.join().unwrap_or_default()
    }
}

pub(super) fn unobserved(why: String) -> Entry {
    let what = "connections that closed unanswered".to_owned();
    Entry::now(Event::Unobserved(Unobserved { what, why, ..Unobserved::default() }))
}

//! The thread that owns the store. Parts that arrive together share one commit, and so one wait for the disk.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use bytes::Bytes;
use tokio::sync::{Notify, oneshot};

use super::Health;
use super::notices::{Limits, Notice};
use super::store::{Rejection, Store};
use crate::journal::now;

/// How often silence is measured while a shutdown is open.
const TICK: Duration = Duration::from_millis(200);

/// A longer gap between ticks means that the hub was frozen, and could not have heard anybody.
const LONGEST_TICK: Duration = Duration::from_secs(1);

const FIRST_EXPIRY: Duration = Duration::from_secs(60);
const EXPIRY_INTERVAL: Duration = Duration::from_secs(3600);

/// Bounds how long the first part of a batch waits for the last.
const MAX_BATCH: usize = 256;

pub(super) enum Job {
    Append(Part),
    Run(Box<dyn FnOnce(&mut Store) + Send>),
    Close(oneshot::Sender<()>),
}

pub(super) struct Part {
    pub(super) id: String,
    pub(super) offset: usize,
    pub(super) bytes: Bytes,
    pub(super) answer: oneshot::Sender<Result<usize, Rejection>>,
}

pub(super) struct Keeper {
    store: Store,
    lost_after: Duration,
    health: Health,
    traces_queued: Arc<Notify>,
    last_tick: Instant,
    next_expiry: Instant,
    failure: Notice,
    limits: Limits,
}

impl Keeper {
    pub(super) fn new(store: Store, lost_after: Duration, health: Health, traces_queued: Arc<Notify>) -> Self {
        let (last_tick, limits) = (Instant::now(), Limits::new(&health));
        let next_expiry = last_tick + FIRST_EXPIRY;
        Self { store, lost_after, health, traces_queued, last_tick, next_expiry, failure: Notice::default(), limits }
    }

    pub(super) fn run(mut self, queue: &Receiver<Job>) {
        loop {
            let listening = self.store.has_open_shutdowns();
            let wake = if listening { self.next_expiry.min(self.last_tick + TICK) } else { self.next_expiry };
            let first = match queue.recv_timeout(wake.saturating_duration_since(Instant::now())) {
                Err(RecvTimeoutError::Disconnected) => return,
                first => first.ok(),
            };
            if !listening {
                self.last_tick = Instant::now();
            }
            if let Some(closed) = self.work(first.into_iter().chain(queue.try_iter()).take(MAX_BATCH)) {
                drop(self);
                let _ = closed.send(());
                return;
            }
            self.measure_silence();
            self.expire();
            self.limits.say_new();
            if self.health.has_pending_traces() {
                self.traces_queued.notify_one();
            }
        }
    }

    /// Gives whom to tell, if one of the jobs was to close.
    fn work(&mut self, jobs: impl Iterator<Item = Job>) -> Option<oneshot::Sender<()>> {
        let (mut parts, mut closing) = (Vec::new(), None);
        for job in jobs {
            match job {
                Job::Append(part) => parts.push(part),
                Job::Run(work) => work(&mut self.store),
                Job::Close(answer) => closing = Some(answer),
            }
        }
        if !parts.is_empty() {
            self.append(parts);
        }
        closing
    }

    fn append(&mut self, parts: Vec<Part>) {
        let all =
            |store: &mut Store| parts.iter().map(|part| store.append(&part.id, part.offset, &part.bytes)).collect();
        let results: Vec<_> = self.change(all).unwrap_or_else(|error| {
            self.store.excuse_silence();
            vec![Err(Rejection::Failed(error.to_string())); parts.len()]
        });
        parts.into_iter().zip(results).for_each(|(part, result)| _ = part.answer.send(result));
    }

    fn measure_silence(&mut self) {
        let elapsed = self.last_tick.elapsed();
        if elapsed >= TICK {
            self.last_tick += elapsed;
            let (listened, lost_after) = (if elapsed > LONGEST_TICK { TICK } else { elapsed }, self.lost_after);
            let _ = self.change(|store| store.close_silent(listened, lost_after));
        }
    }

    fn expire(&mut self) {
        if self.next_expiry <= Instant::now() {
            let more = self.change(Store::expire).unwrap_or(false);
            self.next_expiry = Instant::now() + if more { TICK } else { EXPIRY_INTERVAL };
        }
    }

    fn change<T>(&mut self, work: impl FnOnce(&mut Store) -> rusqlite::Result<T>) -> rusqlite::Result<T> {
        self.store.change(now(), work).inspect_err(|error| {
            self.failure.say(format_args!("the store failed, and senders are asked to try again: {error}"));
        })
    }
}

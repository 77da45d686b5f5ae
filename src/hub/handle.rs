//! The thread that owns the store. Parts that arrive together share one commit, and so one wait for the disk.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use bytes::Bytes;
use tokio::sync::{Notify, oneshot};

use super::store::{Rejection, Store};
use super::{Health, StateDirectory};
use crate::console::say;
use crate::journal::now;
use crate::ship::{SendError, Sink};

/// How often silence is measured while a shutdown is open.
const TICK: Duration = Duration::from_millis(200);

/// A longer gap between ticks means that the hub was frozen, and could not have heard anybody.
const LONGEST_TICK: Duration = Duration::from_secs(1);

const FIRST_EXPIRY: Duration = Duration::from_secs(60);
const EXPIRY_INTERVAL: Duration = Duration::from_secs(3600);

/// Bounds how long the first part of a batch waits for the last.
const MAX_BATCH: usize = 256;

/// A handle on a running store.
#[derive(Clone, Debug)]
pub struct Hub {
    jobs: mpsc::Sender<Job>,
    pub(super) health: Health,
    /// Told when a trace may be waiting.
    pub(super) traces_queued: Arc<Notify>,
}

enum Job {
    Append(Part),
    Run(Box<dyn FnOnce(&mut Store) + Send>),
    Close(oneshot::Sender<()>),
}

struct Part {
    id: String,
    offset: usize,
    bytes: Bytes,
    answer: oneshot::Sender<Result<usize, Rejection>>,
}

impl Hub {
    /// Opens the store in `state`, or one in memory, and starts its thread.
    pub fn open(
        state: Option<&StateDirectory>,
        lost_after: Duration,
        exports_traces: bool,
        health: Health,
    ) -> Result<Self, String> {
        let path = state.map(StateDirectory::store);
        let mut store = Store::open(path.as_deref(), health.clone(), now())
            .map_err(|error| format!("cannot open the store {}: {error}", path.unwrap_or_default().display()))?;
        store.exports_traces = exports_traces;
        let (jobs, queue) = mpsc::channel();
        let hub = Self { jobs, health: health.clone(), traces_queued: Arc::default() };
        let keeper =
            Keeper { store, lost_after, health, traces_queued: Arc::clone(&hub.traces_queued), failing: false };
        let thread = std::thread::Builder::new().name("store".to_owned()).spawn(move || keeper.run(&queue));
        thread.map(|_| hub).map_err(|error| format!("cannot start the store's thread: {error}"))
    }

    /// Stores a part of a journal, and gives the journal's length once that is on disk.
    pub(super) async fn append(&self, id: &str, offset: usize, bytes: Bytes) -> Result<usize, Rejection> {
        let (answer, answered) = oneshot::channel();
        let _ = self.jobs.send(Job::Append(Part { id: id.to_owned(), offset, bytes, answer }));
        let result = answered.await.unwrap_or_else(|_| Err(Rejection::Failed("it has closed".to_owned())));
        result.inspect_err(|rejection| {
            let reason = match rejection {
                Rejection::Gap { .. } | Rejection::Differs { .. } => "conflict",
                Rejection::TooLarge => "too_large",
                Rejection::TooManyServices => "service_limit",
                Rejection::Failed(_) => "store_failed",
            };
            self.health.refused_journals.with_label_values(&[reason]).inc();
        })
    }

    /// Runs `work` on the store's thread, between commits.
    pub(super) async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Store) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, String> {
        let (answer, answered) = oneshot::channel();
        let _ = self.jobs.send(Job::Run(Box::new(move |store| _ = answer.send(work(store)))));
        answered.await.map_err(|_| "the store has closed")?.map_err(|error| format!("the store failed: {error}"))
    }

    /// Finishes what was asked before, and closes the database.
    pub async fn close(&self) {
        let (answer, answered) = oneshot::channel();
        let _ = self.jobs.send(Job::Close(answer));
        let _ = answered.await;
    }
}

impl Sink for Hub {
    async fn send(&self, id: &str, offset: usize, bytes: Bytes) -> Result<(), SendError> {
        self.append(id, offset, bytes).await.map(drop).map_err(|rejection| match rejection {
            Rejection::Gap { .. } => SendError::Gap,
            Rejection::Failed(_) => SendError::Failed(rejection.to_string()),
            _ => SendError::Refused(rejection.to_string()),
        })
    }
}

struct Keeper {
    store: Store,
    lost_after: Duration,
    health: Health,
    traces_queued: Arc<Notify>,
    failing: bool,
}

impl Keeper {
    fn run(mut self, queue: &mpsc::Receiver<Job>) {
        let (mut last_tick, mut next_expiry) = (Instant::now(), Instant::now() + FIRST_EXPIRY);
        loop {
            let listening = self.store.has_open_shutdowns();
            let wake = if listening { next_expiry.min(last_tick + TICK) } else { next_expiry };
            let first = match queue.recv_timeout(wake.saturating_duration_since(Instant::now())) {
                Err(RecvTimeoutError::Disconnected) => return,
                first => first.ok(),
            };
            let (mut parts, mut closing) = (Vec::new(), None);
            for job in first.into_iter().chain(queue.try_iter()).take(MAX_BATCH) {
                match job {
                    Job::Append(part) => parts.push(part),
                    Job::Run(work) => work(&mut self.store),
                    Job::Close(answer) => closing = Some(answer),
                }
            }
            self.append(parts);
            if let Some(answer) = closing {
                drop(self);
                let _ = answer.send(());
                return;
            }
            if !listening || last_tick.elapsed() >= TICK {
                // A sender whose parts we could not store has not been silent.
                let listened =
                    if listening && !self.failing { last_tick.elapsed().min(LONGEST_TICK) } else { Duration::ZERO };
                let lost_after = self.lost_after;
                last_tick = Instant::now();
                if listening {
                    let _ = self.store.change(now(), |store| store.close_silent(listened, lost_after));
                }
            }
            if next_expiry <= last_tick {
                let more = self.store.change(now(), Store::expire).unwrap_or(false);
                next_expiry = last_tick + if more { TICK } else { EXPIRY_INTERVAL };
            }
            if self.health.has_pending_traces() {
                self.traces_queued.notify_one();
            }
        }
    }

    fn append(&mut self, parts: Vec<Part>) {
        if parts.is_empty() {
            return;
        }
        let all =
            |store: &mut Store| parts.iter().map(|part| store.append(&part.id, part.offset, &part.bytes)).collect();
        let results: Vec<_> = match self.store.change(now(), all) {
            Ok(results) => {
                self.failing = false;
                results
            }
            Err(error) => {
                if !std::mem::replace(&mut self.failing, true) {
                    say(format_args!("the store failed, and senders are asked to try again: {error}"));
                }
                vec![Err(Rejection::Failed(error.to_string())); parts.len()]
            }
        };
        parts.into_iter().zip(results).for_each(|(part, result)| _ = part.answer.send(result));
    }
}

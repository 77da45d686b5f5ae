//! The thread that owns the store. Pieces that arrive together share one commit, and so one wait for the disk.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::{oneshot, watch};

use super::Health;
use super::log::Notice;
use super::store::{Appended, Piece, Rejection, Store, Stored};
use crate::journal::now;

/// How often silence is measured while a shutdown is open.
const TICK: Duration = Duration::from_millis(200);

/// A longer gap between ticks means that the hub was frozen, and could not have heard anybody.
const LONGEST_TICK: Duration = Duration::from_secs(1);

const FIRST_EXPIRY: Duration = Duration::from_secs(60);
const EXPIRY_INTERVAL: Duration = Duration::from_secs(3600);

/// Bounds how long the first piece of a batch waits for the last.
const MAX_BATCH: usize = 256;

type Answer = oneshot::Sender<Result<Appended, Rejection>>;

pub(super) enum Command {
    Append(Piece, Answer),
    Run(Box<dyn FnOnce(&mut Store) + Send>),
    Close(oneshot::Sender<()>),
}

pub(super) struct StoreThread {
    store: Store,
    lost_after: Duration,
    health: Health,
    closings: watch::Sender<u64>,
    /// Takes the silent shutdowns that are too long to be judged here.
    silent: UnboundedSender<Stored>,
    last_tick: Instant,
    next_expiry: Instant,
    failure: Notice,
}

impl StoreThread {
    pub(super) fn new(
        store: Store,
        lost_after: Duration,
        health: Health,
        closings: watch::Sender<u64>,
        silent: UnboundedSender<Stored>,
    ) -> Self {
        let last_tick = Instant::now();
        let next_expiry = last_tick + FIRST_EXPIRY;
        Self { store, lost_after, health, closings, silent, last_tick, next_expiry, failure: Notice::default() }
    }

    pub(super) fn run(mut self, queue: &Receiver<Command>) {
        loop {
            let listening = self.health.has_open_shutdowns();
            let wake = if listening { self.next_expiry.min(self.last_tick + TICK) } else { self.next_expiry };
            let first = match queue.recv_timeout(wake.saturating_duration_since(Instant::now())) {
                Err(RecvTimeoutError::Disconnected) => return,
                first => first.ok(),
            };
            if !listening {
                self.last_tick = Instant::now();
            } else if self.last_tick.elapsed() > LONGEST_TICK {
                self.last_tick = Instant::now();
                self.store.note_freeze();
            }
            if let Some(closed) = self.work(first.into_iter().chain(queue.try_iter()).take(MAX_BATCH)) {
                drop(self);
                let _ = closed.send(());
                return;
            }
            self.measure_silence();
            self.expire();
            self.closings.send_if_modified(|told| std::mem::replace(told, self.store.closings) != self.store.closings);
        }
    }

    /// Gives whom to tell, if one of the commands was to close.
    fn work(&mut self, commands: impl Iterator<Item = Command>) -> Option<oneshot::Sender<()>> {
        let mut pieces = Vec::new();
        let mut closing = None;
        for command in commands {
            match command {
                Command::Append(piece, answer) => pieces.push((piece, answer)),
                Command::Run(work) => work(&mut self.store),
                Command::Close(answer) => closing = Some(answer),
            }
        }
        if !pieces.is_empty() {
            self.append(pieces);
        }
        closing
    }

    fn append(&mut self, pieces: Vec<(Piece, Answer)>) {
        let (pieces, answers): (Vec<_>, Vec<_>) = pieces.into_iter().unzip();
        match self.change(|store| pieces.into_iter().map(|piece| store.append(piece)).collect::<Result<Vec<_>, _>>()) {
            Ok(results) => answers.into_iter().zip(results).for_each(|(answer, result)| _ = answer.send(result)),
            Err(error) => {
                let rejection = Rejection::Failed(format!("the store failed: {error}"));
                answers.into_iter().for_each(|answer| _ = answer.send(Err(rejection.clone())));
            }
        }
    }

    fn measure_silence(&mut self) {
        let elapsed = self.last_tick.elapsed();
        // The next turn of the loop deals with a longer one.
        if (TICK..=LONGEST_TICK).contains(&elapsed) {
            self.last_tick += elapsed;
            let lost_after = self.lost_after;
            for stored in self.change(|store| store.close_silent(elapsed, lost_after)).unwrap_or_default() {
                let _ = self.silent.send(stored);
            }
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
            self.failure.warn(format_args!("the store failed, and senders are asked to try again: {error}"));
        })
    }
}

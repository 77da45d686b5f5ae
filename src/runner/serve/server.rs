//! What all the connections of a server share, and what its step learns of them.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use slab::Slab;

use super::activity::{RequestLine, Requests};
use crate::journal::masking::mask_request;
use crate::journal::{Tally, Work, WorkKind, WorkState};
use crate::runner::drain::{Drain, Headcount, LISTED_NAMES, Ledger};
use crate::runner::strands::Strands;

pub struct Server {
    component: String,
    pub ledger: Arc<Ledger>,
    pub strands: Arc<Strands>,
    /// Each connection has a lock of its own, so that requests do not contend.
    connections: Mutex<Slab<Arc<Mutex<Requests>>>>,
    is_draining: AtomicBool,
    finished_in_drain: AtomicUsize,
    failed_in_drain: AtomicUsize,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Server {
    pub fn new(component: String, ledger: Arc<Ledger>) -> Self {
        Self {
            component,
            ledger,
            strands: Arc::default(),
            connections: Mutex::default(),
            is_draining: false.into(),
            finished_in_drain: 0.into(),
            failed_in_drain: 0.into(),
        }
    }

    pub fn is_draining(&self) -> bool {
        self.is_draining.load(SeqCst)
    }

    pub fn add_connection(&self, requests: Arc<Mutex<Requests>>) -> usize {
        lock(&self.connections).insert(requests)
    }

    pub fn remove_connection(&self, key: usize) {
        lock(&self.connections).remove(key);
    }

    pub fn count_finished(&self, line: &RequestLine) {
        if self.is_draining() {
            self.finished_in_drain.fetch_add(1, Relaxed);
        }
        if self.ledger.is_open() {
            self.ledger.count_finished(line.is_late);
        }
    }

    /// The writer masks the path.
    pub fn record_loss(&self, line: &RequestLine, state: WorkState, status: Option<u16>, error: Option<String>) {
        if state == WorkState::Failed && self.is_draining() {
            self.failed_in_drain.fetch_add(1, Relaxed);
        }
        self.ledger.record_loss(Work {
            kind: WorkKind::Request,
            component: self.component.clone(),
            name: line.text.clone(),
            late: line.is_late,
            state,
            status,
            error,
            ..Work::default()
        });
    }

    fn for_each_request(&self, mut visit: impl FnMut(&mut RequestLine)) {
        for (_, requests) in lock(&self.connections).iter() {
            lock(requests).open_lines().for_each(&mut visit);
        }
    }
}

impl Drain for Server {
    fn strands(&self) -> &Strands {
        &self.strands
    }

    fn begin(&self) {
        self.is_draining.store(true, SeqCst);
        self.strands.wake_all();
    }

    fn note(&self, age: Duration) -> Option<String> {
        let mut names = Vec::new();
        let mut left = 0;
        self.for_each_request(|line| {
            left += 1;
            if names.len() < LISTED_NAMES {
                names.push(line.text.clone());
            }
        });
        let names: Vec<String> = names.iter().map(|name| mask_request(name)).collect();
        let done = self.finished_in_drain.load(Relaxed);
        Some(Headcount { done, failed: self.failed_in_drain.load(Relaxed), left, names }.note(age))
    }

    fn give_up(&self) {
        self.for_each_request(|line| {
            line.is_counted = true;
            self.record_loss(line, WorkState::Cut, None, None);
        });
    }

    fn count_running(&self, tally: &mut Tally) {
        self.for_each_request(|line| {
            tally.running += 1;
            tally.early += u32::from(!line.is_late);
        });
    }
}

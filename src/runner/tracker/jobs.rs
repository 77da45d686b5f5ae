//! Which jobs a tracker accepts, and what becomes of them.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

use crate::journal::{Work, WorkKind, WorkState, mask_own};
use crate::runner::Disposed;
use crate::runner::drain::{Drain, Headcount, LISTED_NAMES, Ledger, listed};
use crate::runner::engine::Engine;
use crate::runner::log::Log;
use crate::runner::strands::Strands;

/// How long into the drain a guard is still given out, if tasks are stopping beside the tracker.
const GUARD_HAND_OVER: Duration = Duration::from_secs(1);

pub struct Jobs {
    component: String,
    in_flight: TaskTracker,
    pub strands: Arc<Strands>,
    pub draining: CancellationToken,
    drain_began: OnceLock<Instant>,
    /// Those in flight when the drain began, and those let in since.
    in_drain: AtomicUsize,
    books: Mutex<Books>,
    ledger: Arc<Ledger>,
    log: Log,
}

#[derive(Default)]
struct Books {
    /// Oldest first.
    names: BTreeMap<u64, String>,
    named: u64,
    /// The first few of the drain's failures, as `name: error`.
    failures: Vec<String>,
    failed: usize,
    refused: usize,
    /// Those of them that count as lost.
    refused_by_name: usize,
}

/// Takes its name off the books when it is dropped.
#[derive(Debug)]
pub struct NamedJob {
    jobs: Arc<Jobs>,
    key: u64,
    pub error: Option<String>,
}

/// Closes the tracker when its step ends in any way, also if it never starts.
pub struct CloseOnDrop(pub Arc<Jobs>);

impl Jobs {
    pub fn new(component: &str, engine: &Engine) -> Self {
        Self {
            component: component.to_owned(),
            in_flight: TaskTracker::new(),
            strands: Arc::default(),
            draining: CancellationToken::new(),
            drain_began: OnceLock::new(),
            in_drain: 0.into(),
            books: Mutex::default(),
            ledger: engine.ledger.clone(),
            log: engine.log.clone(),
        }
    }

    #[inline]
    pub fn admit(&self) -> Option<TaskTrackerToken> {
        let is_draining = self.drain_began.get().is_some();
        if is_draining && self.in_flight.is_closed() {
            return None;
        }
        // The token comes first, so a drain either waits for this job or has already closed the tracker.
        let token = self.in_flight.token();
        if self.in_flight.is_closed() {
            return None;
        }
        if is_draining {
            self.in_drain.fetch_add(1, Relaxed);
        }
        Some(token)
    }

    #[inline]
    pub fn admit_guard(&self) -> Option<TaskTrackerToken> {
        if self.drain_began.get().is_some_and(|began| began.elapsed() > GUARD_HAND_OVER) { None } else { self.admit() }
    }

    pub fn list(self: &Arc<Self>, name: String) -> NamedJob {
        let mut books = self.lock();
        books.named += 1;
        let key = books.named;
        books.names.insert(key, name);
        NamedJob { jobs: self.clone(), key, error: None }
    }

    /// Only a named job counts as lost. A caller with no name is just asking whether it may take more work.
    #[cold]
    pub fn refuse(&self, name: Option<String>) -> Disposed {
        let refusal = Disposed::new(&self.component);
        let mut books = self.lock();
        books.refused += 1;
        if let Some(name) = name.filter(|_| self.ledger.is_open()) {
            self.ledger.count_refused_job();
            books.refused_by_name += 1;
            if books.refused_by_name <= LISTED_NAMES {
                self.log.error(format!("{} refused the job {}: its drain had begun", self.component, mask_own(&name)));
            }
            self.record_loss(name, WorkState::Cut, Some(format!("it was refused, as {refusal}")));
        }
        refusal
    }

    pub fn log_failure(&self, name: &str, error: &str) {
        // In the drain the step's own failure says it.
        if self.drain_began.get().is_none() {
            self.log.error(format!("the job {} of {} failed: {error}", mask_own(name), self.component));
        }
    }

    /// `is_fed` says that tasks may still hand over jobs.
    pub fn begin_drain(&self, is_fed: bool) {
        if !is_fed {
            self.in_flight.close();
        }
        self.in_drain.store(self.in_flight.len(), Relaxed);
        self.drain_began.get_or_init(Instant::now);
        self.draining.cancel();
    }

    pub async fn finish_drain(&self) -> Result<(), String> {
        self.in_flight.close();
        self.in_flight.wait().await;
        let books = self.lock();
        match books.failed {
            0 => Ok(()),
            1 => Err(format!("a job failed: {}", books.failures[0])),
            failed => Err(format!("{failed} jobs failed: {}", listed(&books.failures, failed))),
        }
    }

    fn record_loss(&self, name: String, state: WorkState, error: Option<String>) {
        let component = self.component.clone();
        let name = format!("job {name}");
        self.ledger.record_loss(Work { kind: WorkKind::Job, component, name, state, error, ..Work::default() });
    }

    fn lock(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drain for Jobs {
    fn strands(&self) -> &Strands {
        &self.strands
    }

    fn note(&self, age: Duration) -> Option<String> {
        let books = self.lock();
        let left = self.in_flight.len();
        let done = self.in_drain.load(Relaxed).saturating_sub(left + books.failed);
        let names = books.names.values().take(LISTED_NAMES).map(|name| mask_own(name)).collect();
        let mut note = Headcount { done, failed: books.failed, left, names }.note(age);
        if books.refused > 0 {
            note += &format!("; {} refused", books.refused);
        }
        Some(note)
    }

    fn give_up(&self) {
        for name in std::mem::take(&mut self.lock().names).into_values() {
            self.record_loss(name, WorkState::Cut, None);
        }
    }
}

impl Drop for NamedJob {
    fn drop(&mut self) {
        let jobs = &self.jobs;
        let mut books = jobs.lock();
        let Some(name) = books.names.remove(&self.key) else { return };
        if jobs.strands.is_cut() {
            return jobs.record_loss(name, WorkState::Cut, None);
        }
        let error = self.error.take().or_else(|| std::thread::panicking().then(|| "panicked".to_owned()));
        if let Some(error) = error
            && jobs.drain_began.get().is_some()
        {
            books.failed += 1;
            if books.failures.len() < LISTED_NAMES {
                books.failures.push(format!("{}: {error}", mask_own(&name)));
            }
            jobs.record_loss(name, WorkState::Failed, Some(error));
        }
    }
}

impl Drop for CloseOnDrop {
    fn drop(&mut self) {
        self.0.in_flight.close();
        self.0.draining.cancel();
    }
}

impl fmt::Debug for Jobs {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Jobs").field("in_flight", &self.in_flight.len()).finish_non_exhaustive()
    }
}

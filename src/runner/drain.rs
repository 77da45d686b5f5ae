//! What the steps that wait for tasks, jobs or requests have in common.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::recorder::Recorder;
use super::strands::Strands;
use crate::journal::{Event, Tally, Work, WorkKind, WorkState};

/// A note lists this many names, and counts the rest.
pub(super) const LISTED_NAMES: usize = 10;

/// For each way of being lost, so that failed requests cannot crowd out a job that was cut. The rest are only counted.
const MAX_WORK_EVENTS: u32 = 1000;

/// A step whose work runs on the app's runtime. This is the runner's own code, so the watchdog may call it.
pub(super) trait Drain: Send + Sync {
    fn strands(&self) -> &Strands;

    /// The step starts.
    fn begin(&self) {}

    /// Says how far it has come.
    fn note(&self, _age: Duration) -> Option<String> {
        None
    }

    /// Records what is still in flight as cut, because the step or the process ends.
    fn give_up(&self) {}

    /// Adds its requests in flight.
    fn count_running(&self, _tally: &mut Tally) {}
}

/// How far a drain has come.
pub(super) struct Headcount {
    pub done: usize,
    pub failed: usize,
    pub left: usize,
    /// The first few of those that are left.
    pub names: Vec<String>,
}

impl Headcount {
    /// "53 of 56 in 211 ms; left: a, b; 1 failed"
    pub fn note(&self, age: Duration) -> String {
        let mut note = format!("{} of {} in {} ms", self.done, self.done + self.failed + self.left, age.as_millis());
        if !self.names.is_empty() {
            note += &format!("; left: {}", listed(&self.names, self.left));
        }
        if self.failed > 0 {
            note += &format!("; {} failed", self.failed);
        }
        note
    }
}

/// "a, b, 3 more"
pub(super) fn listed(names: &[String], count: usize) -> String {
    let more = count.saturating_sub(names.len());
    if more == 0 { names.join(", ") } else { format!("{}, {more} more", names.join(", ")) }
}

/// What became of the requests and jobs of a shutdown.
pub(super) struct Ledger {
    recorder: Recorder,
    is_open: AtomicBool,
    counts: Mutex<Counts>,
}

#[derive(Default)]
struct Counts {
    ended: Tally,
    written: Option<Tally>,
    refused_jobs: usize,
    failed_jobs: u32,
    cut_jobs: u32,
    events: u64,
}

impl Ledger {
    pub fn new(recorder: Recorder) -> Self {
        Self { recorder, is_open: false.into(), counts: Mutex::default() }
    }

    /// The shutdown begins.
    pub fn open(&self) {
        self.is_open.store(true, Release);
    }

    pub fn is_open(&self) -> bool {
        self.is_open.load(Acquire)
    }

    /// Counts a request that was answered well.
    pub fn count_finished(&self, is_late: bool) {
        let ended = &mut self.lock().ended;
        ended.finished += 1;
        ended.early += u32::from(!is_late);
    }

    /// Records a request or job that failed or was cut, if that happened in the shutdown.
    pub fn record_loss(&self, work: Work) {
        if !self.is_open() {
            return;
        }
        let mut counts = self.lock();
        let has_failed = work.state == WorkState::Failed;
        if work.kind == WorkKind::Request {
            counts.ended.early += u32::from(!work.late);
            counts.ended.early_failed += u32::from(has_failed && !work.late);
        }
        let alike = match (work.kind, has_failed) {
            (WorkKind::Request, true) => &mut counts.ended.failed,
            (WorkKind::Request, false) => &mut counts.ended.cut,
            (WorkKind::Job, true) => &mut counts.failed_jobs,
            (WorkKind::Job, false) => &mut counts.cut_jobs,
        };
        *alike += 1;
        if *alike <= MAX_WORK_EVENTS {
            self.recorder.write(Event::Work(Work { id: counts.events.into(), ..work }));
            counts.events += 1;
        }
    }

    /// Writes the tally of the ended requests and those of `running`, if it has changed.
    pub fn write_tally(&self, running: Tally) {
        let mut counts = self.lock();
        let tally = Tally { running: running.running, early: counts.ended.early + running.early, ..counts.ended };
        if counts.written.replace(tally) != Some(tally) {
            self.recorder.write(Event::Tally(tally));
        }
    }

    pub fn count_refused_job(&self) {
        self.lock().refused_jobs += 1;
    }

    pub fn refused_jobs(&self) -> usize {
        self.lock().refused_jobs
    }

    fn lock(&self) -> MutexGuard<'_, Counts> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

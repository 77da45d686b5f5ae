//! Runs the plan on threads of its own, so that nothing the app does to its runtime can stop the clock.
//!
//! One worker polls every dispose in turn, inside the app's runtime context. When a poll blocks, the watchdog starts
//! another worker. Nothing of the app's runs under the state's lock: no dispose, drop, waker or subscriber.
//! Nor does any write.

mod alarms;
mod last_resort;
mod lifecycle;
mod plan;
mod planned;
mod schedule;
mod uses;
mod watchdog;
mod worker;

use std::collections::{BTreeSet, VecDeque};
use std::io;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::sync::SetOnce;
use tokio_util::sync::CancellationToken;

use self::alarms::Alarm;
pub(super) use self::alarms::bounded;
use self::last_resort::LastResort;
use self::lifecycle::Lifecycle;
pub(super) use self::plan::Parent;
use self::plan::{Plan, ROOT};
use self::planned::PlannedStep;
pub(super) use self::planned::{Cell, DisposeFuture, DrainNote, Ended, Id, Recipe};
use super::phase::Phases;
use super::recorder::{JOURNAL_PATIENCE, Recorder};
use super::spans::{Spans, StepSpan};
use super::{Error, Summary};
use crate::journal::SkipReason;

#[derive(Clone, Copy, Debug)]
pub(super) struct Timing {
    pub deadline: Duration,
    pub drain_delay: Duration,
    pub deadline_status: u8,
    pub owns_process: bool,
}

enum Errand {
    Poll(Id),
    /// Work that may run the app's code.
    Chore(Box<dyn FnOnce() + Send>),
    CloseAbandonedSpans,
    Finish(Box<Summary>),
}

pub(super) struct State {
    pub plan: Plan,
    pub lifecycle: Lifecycle,
    recorder: Recorder,
    timing: Timing,
    errands: VecDeque<Errand>,
    alarms: BTreeSet<(Instant, Alarm)>,
    /// For steps that were registered outside any runtime.
    runtime: Option<Handle>,
    abandoned_spans: Vec<(Arc<StepSpan>, Arc<Cell>)>,
    began: Option<Instant>,
    /// How much longer steps may wait, in all, for their `start` to be on disk before they run.
    write_through: Duration,
    crew: worker::Crew,
}

pub(super) struct Engine {
    state: Mutex<State>,
    wake_worker: Condvar,
    wake_watchdog: Condvar,
    pub recorder: Recorder,
    pub stopping: CancellationToken,
    pub summary: SetOnce<Summary>,
    pub spans: Spans,
    last_resort: Option<Arc<LastResort>>,
}

/// Up to this many steps a write for each costs too little to matter, and even an abort leaves the culprit's name.
const UNBATCHED_STEPS: usize = 200;

/// The most that a slow disk may delay the steps.
const WRITE_THROUGH: Duration = Duration::from_millis(250);

impl Engine {
    pub fn start(timing: Timing, phases: &Phases, recorder: Recorder) -> io::Result<Arc<Self>> {
        let state = State {
            plan: Plan::new(phases),
            lifecycle: Lifecycle::Starting,
            recorder: recorder.clone(),
            timing,
            errands: VecDeque::new(),
            alarms: BTreeSet::new(),
            runtime: Handle::try_current().ok(),
            abandoned_spans: Vec::new(),
            began: None,
            write_through: Duration::ZERO,
            crew: worker::Crew::default(),
        };
        let engine = Arc::new(Self {
            state: Mutex::new(state),
            wake_worker: Condvar::new(),
            wake_watchdog: Condvar::new(),
            stopping: CancellationToken::new(),
            summary: SetOnce::new(),
            spans: Spans::new(&recorder.identity.service),
            last_resort: timing.owns_process.then(|| LastResort::start(&timing, recorder.ships())).transpose()?,
            recorder,
        });
        // A process that is in trouble may be refused a thread when it needs one.
        if timing.owns_process {
            let mut state = engine.lock();
            engine.rouse_watchdog(&mut state)?;
            engine.hire(&mut state)?;
        }
        Ok(engine)
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes the state from outside, and wakes the threads that the change concerns.
    pub fn change<T>(self: &Arc<Self>, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.lock();
        let result = change(&mut state);
        if !state.errands.is_empty() && !state.crew.is_all_busy() {
            self.call_worker(&mut state);
        }
        if !state.errands.is_empty() || !state.alarms.is_empty() {
            // The next change tries again.
            let _ = self.rouse_watchdog(&mut state);
        }
        result
    }

    pub fn add_step(
        self: &Arc<Self>,
        parent: Parent,
        recipe: Recipe,
        future: DisposeFuture,
    ) -> Result<Arc<Cell>, Error> {
        let mut state = self.lock();
        // On its own line, so that a refused future is dropped after the lock is released.
        let placed = state.plan.place_step(parent)?;
        let step = PlannedStep::new(recipe, future, placed, Arc::downgrade(self));
        let cell = step.cell.clone();
        state.plan.steps.insert(step);
        Ok(cell)
    }

    /// Begins the shutdown, unless it has begun.
    pub fn begin(self: &Arc<Self>, signal: Option<&str>) {
        if let Some(last_resort) = &self.last_resort {
            last_resort.arm();
        }
        self.change(|state| {
            state.lifecycle = match state.lifecycle {
                Lifecycle::Starting => Lifecycle::Interrupted,
                Lifecycle::Serving => Lifecycle::Stopping,
                _ => return,
            };
            let now = Instant::now();
            state.began = Some(now);
            if state.plan.steps.len() <= UNBATCHED_STEPS && state.recorder.has_journal() {
                state.write_through = WRITE_THROUGH;
            }
            state.recorder.begin(signal);
            state.arm_shutdown(now);
            let reloading: Vec<usize> =
                state.plan.steps.iter().filter(|(_, step)| step.started.is_some()).map(|(index, _)| index).collect();
            reloading.into_iter().for_each(|index| state.announce(index));
            let stopping = self.stopping.clone();
            state.defer(move || stopping.cancel());
            if state.lifecycle == Lifecycle::Stopping {
                state.open(ROOT, now);
            }
        });
    }

    /// The app has finished starting.
    pub fn expect_shutdown(self: &Arc<Self>) {
        self.change(|state| {
            state.runtime = state.runtime.take().or_else(|| Handle::try_current().ok());
            state.end_start_up(Instant::now());
        });
    }

    /// Writes the journal's last line as the process ends, and waits up to `patience` for it to be shipped.
    pub fn close(&self, status: Option<i32>, why: &str, reason: Option<SkipReason>, patience: Duration) {
        let mut state = self.lock();
        if !matches!(state.lifecycle, Lifecycle::Exiting(_)) {
            state.lifecycle = Lifecycle::Exiting(status);
            if let Some(last_resort) = &self.last_resort
                && let Some(status) = status
            {
                last_resort.set_status(status);
            }
            state.record_skips(why, reason);
            state.recorder.exit(status);
        }
        drop(state);
        self.recorder.close(JOURNAL_PATIENCE, patience);
    }

    /// Ends the spans that blocked workers still hold. Returns only when they have all been handed on.
    pub fn close_abandoned_spans(&self) {
        self.spans.close_abandoned(|| std::mem::take(&mut self.lock().abandoned_spans));
    }
}

impl State {
    fn end_start_up(&mut self, now: Instant) {
        match self.lifecycle {
            Lifecycle::Starting => self.lifecycle = Lifecycle::Serving,
            Lifecycle::Interrupted => {
                self.lifecycle = Lifecycle::Stopping;
                self.open(ROOT, now);
            }
            _ => {}
        }
    }

    fn defer(&mut self, chore: impl FnOnce() + Send + 'static) {
        self.errands.push_back(Errand::Chore(Box::new(chore)));
    }

    fn abandon_span(&mut self, span: Arc<StepSpan>, cell: Arc<Cell>) {
        self.abandoned_spans.push((span, cell));
        self.errands.push_back(Errand::CloseAbandonedSpans);
    }
}

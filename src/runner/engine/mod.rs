//! Runs the plan on threads of its own, so that nothing the app does to its runtime can stop the clock.
//!
//! One worker polls every dispose in turn, inside the app's runtime context. When a poll blocks, the watchdog starts
//! another worker. Nothing of the app's runs under the state's lock: no dispose, drop, waker or subscriber.
//! Nor does any write.

mod alarms;
mod deadline;
mod last_resort;
mod lifecycle;
mod lookout;
mod paused;
mod plan;
mod planned;
mod reserves;
mod schedule;
mod turn;
mod uses;
mod watchdog;
mod worker;

use std::collections::{BTreeSet, VecDeque};
use std::io;
use std::panic::Location;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::sync::SetOnce;
use tokio_util::sync::CancellationToken;

use self::alarms::Alarm;
pub(super) use self::alarms::bounded;
use self::last_resort::LastResort;
use self::lifecycle::Lifecycle;
use self::lookout::Lookout;
use self::paused::PausedClock;
pub(super) use self::plan::Parent;
use self::plan::{Plan, ROOT};
use self::planned::PlannedStep;
pub(super) use self::planned::{Cell, DisposeFuture, Ended, Id, Recipe, StepKind};
use super::drain::Ledger;
use super::log::Log;
use super::phase::Phases;
use super::process::SHIPPING_TIME;
use super::recorder::{JOURNAL_PATIENCE, Recorder};
use super::spans::{Spans, StepSpan};
use super::stack::Stack;
use super::{Cause, Error, Phase, Summary};
use crate::journal::{End, Event, SkipReason, Start, Tally};

#[derive(Clone, Copy, Debug)]
pub(super) struct Timing {
    pub deadline: Duration,
    pub drain_delay: Duration,
    pub deadline_status: u8,
    pub owns_process: bool,
    /// A shutdown drops the start-up, and no step runs before that.
    pub cancels_start_up: bool,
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
    log: Log,
    ledger: Arc<Ledger>,
    lookout: Lookout,
    timing: Timing,
    paused_clock: Option<PausedClock>,
    cause: Cause,
    /// The tasks that have been told to stop and have not ended, and the trackers that wait for them.
    stopping_tasks: BTreeSet<usize>,
    fed_trackers: Vec<Id>,
    errands: VecDeque<Errand>,
    alarms: BTreeSet<(Instant, Alarm)>,
    /// For steps that were registered outside any runtime.
    runtime: Option<Handle>,
    abandoned_spans: Vec<(Arc<StepSpan>, Arc<Cell>)>,
    began: Option<Instant>,
    /// How much longer steps may wait, in all, for their `start` to be on disk before they run.
    write_through: Duration,
    /// How long the shutdown has waited for the journal and the log so far.
    waited: Duration,
    /// The journal takes no line until this is named.
    awaited_stack: Option<Arc<Stack>>,
    crew: worker::Crew,
}

pub(super) struct Engine {
    state: Mutex<State>,
    wake_worker: Condvar,
    wake_watchdog: Condvar,
    pub recorder: Recorder,
    pub log: Log,
    pub ledger: Arc<Ledger>,
    lookout: Lookout,
    pub stopping: CancellationToken,
    pub summary: SetOnce<Summary>,
    pub spans: Spans,
    last_resort: Option<Arc<LastResort>>,
}

/// Up to this many steps a write for each costs too little to matter, and even an abort leaves the culprit's name.
const UNBATCHED_STEPS: usize = 200;

/// The journal shows the wait for a start-up that is cancelled as a step of this name.
const START_UP: &str = "start-up";

/// How long the exit waits for the log's subscriber.
const LOG_PATIENCE: Duration = Duration::from_millis(250);

/// The most that a slow disk may delay the steps.
const WRITE_THROUGH: Duration = Duration::from_millis(250);

impl Engine {
    pub fn start(timing: Timing, phases: &Phases, recorder: Recorder, log: Log) -> io::Result<Arc<Self>> {
        let ledger = Arc::new(Ledger::new(recorder.clone()));
        let lookout = Lookout::start()?;
        let state = State {
            plan: Plan::new(phases),
            lifecycle: Lifecycle::Starting,
            recorder: recorder.clone(),
            log: log.clone(),
            ledger: ledger.clone(),
            lookout: lookout.clone(),
            paused_clock: None,
            cause: Cause::Requested,
            stopping_tasks: BTreeSet::new(),
            fed_trackers: Vec::new(),
            awaited_stack: None,
            timing,
            errands: VecDeque::new(),
            alarms: BTreeSet::new(),
            runtime: Handle::try_current().ok(),
            abandoned_spans: Vec::new(),
            began: None,
            write_through: Duration::ZERO,
            waited: Duration::ZERO,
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
            log,
            ledger,
            lookout,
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
        self.follow_paused_clock(&mut state);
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
        future: impl FnOnce(Id) -> DisposeFuture,
    ) -> Result<Arc<Cell>, Error> {
        let mut state = self.lock();
        // On its own line, so that a refused future is dropped after the lock is released.
        let placed = state.plan.place_step(parent)?;
        state.plan.declares_time |= recipe.timeout.is_some() && !recipe.is_ours;
        state.plan.has_had_server |= recipe.kind == StepKind::Server;
        let step = PlannedStep::new(recipe, future(placed.0), placed, Arc::downgrade(self));
        let cell = step.cell.clone();
        state.plan.steps.insert(step);
        Ok(cell)
    }

    /// Begins the shutdown, unless it has begun. A failure becomes the cause even then, unless there is an earlier one.
    pub fn begin(self: &Arc<Self>, cause: Cause, at: Option<&Location>) {
        if let Some(last_resort) = &self.last_resort {
            last_resort.arm();
        }
        self.change(|state| {
            if !state.lifecycle.has_begun() {
                let stopping = self.stopping.clone();
                state.defer(move || stopping.cancel());
                return state.begin(cause, at);
            }
            if cause.error().is_some() {
                state.log.error(cause.to_string());
                if state.cause.error().is_none() {
                    state.cause = cause;
                }
            }
        });
    }

    /// The app has finished starting.
    pub fn expect_shutdown(self: &Arc<Self>) {
        self.change(|state| {
            state.runtime = state.runtime.take().or_else(|| Handle::try_current().ok());
            if state.lifecycle == Lifecycle::Starting
                && let Some(warning) = state.plan.overbooking(state.timing.deadline)
            {
                state.log.warn(warning);
            }
            state.end_start_up(state.now());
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
            state.give_up_drains();
            state.record_skips(why, reason, Instant::now());
            state.recorder.exit(status);
        }
        let patience = patience.min(state.shipping_time());
        drop(state);
        let closing = Instant::now();
        self.log.flush_within(patience.min(LOG_PATIENCE));
        self.recorder.close(JOURNAL_PATIENCE, patience.saturating_sub(closing.elapsed()));
    }

    /// Ends the spans that blocked workers still hold. Returns only when they have all been handed on.
    pub fn close_abandoned_spans(&self) {
        self.spans.close_abandoned(|| std::mem::take(&mut self.lock().abandoned_spans));
    }
}

impl State {
    pub fn now(&self) -> Instant {
        self.paused_clock.as_ref().map_or_else(Instant::now, PausedClock::now)
    }

    pub fn cause(&self) -> &Cause {
        &self.cause
    }

    /// What the waits so far have left for the exit. The app's slow callbacks cannot take the last of it.
    fn shipping_time(&self) -> Duration {
        SHIPPING_TIME - self.waited.min(JOURNAL_PATIENCE)
    }

    fn begin(&mut self, cause: Cause, at: Option<&Location>) {
        let is_starting = self.lifecycle == Lifecycle::Starting;
        self.lifecycle = if is_starting { Lifecycle::Interrupted } else { Lifecycle::Stopping };
        // No load balancer needs time to forget a service that has never served.
        let has_never_served = is_starting && self.timing.cancels_start_up && !self.plan.has_steps_in(Phase::TRAFFIC);
        if has_never_served || matches!(cause, Cause::StartUpFailed(_)) {
            self.timing.drain_delay = Duration::ZERO;
        }
        // One that has failed is over already.
        self.timing.cancels_start_up &= !matches!(cause, Cause::StartUpFailed(_));
        if self.plan.steps.len() <= UNBATCHED_STEPS && self.recorder.has_journal() {
            self.write_through = WRITE_THROUGH.min(self.timing.deadline / 5);
        }

        let now = self.now();
        self.began = Some(now);
        self.recorder.begin(&cause, at, now);
        self.log.began(&cause);
        self.cause = cause;
        self.ledger.open();
        self.record_tally();
        self.arm_shutdown(now);
        let reloading: Vec<usize> =
            self.plan.steps.iter().filter(|(_, step)| step.started.is_some()).map(|(index, _)| index).collect();
        reloading.into_iter().for_each(|index| self.announce(index));
        if !is_starting {
            self.open(ROOT, now);
        } else if self.timing.cancels_start_up {
            self.recorder.write(Event::Start(Start { component: START_UP.to_owned(), ..Start::default() }));
        }
    }

    fn record_tally(&self) {
        if self.plan.has_had_server && self.began.is_some() {
            let mut running = Tally::default();
            self.plan.drains().for_each(|drain| drain.count_running(&mut running));
            self.ledger.write_tally(running);
        }
    }

    /// The process ends, and with it every request and job.
    fn give_up_drains(&self) {
        self.plan.drains().for_each(|drain| drain.give_up());
        self.record_tally();
    }

    fn end_start_up(&mut self, now: Instant) {
        match self.lifecycle {
            Lifecycle::Starting => self.lifecycle = Lifecycle::Serving,
            Lifecycle::Interrupted => {
                if self.timing.cancels_start_up {
                    self.recorder.write(Event::End(End { component: START_UP.to_owned(), ..End::default() }));
                }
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

//! Runs the plan on threads of its own, so that nothing the app does to its runtime can stop the clock.
//!
//! One worker polls every dispose in turn, inside the app's runtime context. When a poll blocks, the watchdog starts
//! another worker. Nothing of the app's runs under the state's lock: no dispose, drop, waker or subscriber.

mod alarms;
mod node;
mod plan;
mod schedule;
mod uses;
mod watchdog;
mod worker;

use std::collections::{BTreeSet, VecDeque};
use std::io;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::sync::SetOnce;
use tokio_util::sync::CancellationToken;

use self::alarms::Alarm;
pub(super) use self::alarms::bounded;
pub(super) use self::node::{Cell, DisposeFuture, Ended, Id, Progress, Recipe};
pub(super) use self::plan::Parent;
use self::plan::{Plan, ROOT};
use super::phase::Phases;
use super::recorder::{Courier, Recorder};
use super::spans::{Spans, StepSpan};
use super::{Error, Summary};

#[derive(Clone, Copy, Debug)]
pub(super) struct Timing {
    pub deadline: Duration,
    pub drain_delay: Duration,
    pub deadline_status: u8,
    pub owns_process: bool,
}

enum Job {
    Poll(Id),
    /// Work that may run the app's code.
    Chore(Box<dyn FnOnce() + Send>),
    CloseAbandonedSpans,
    Finish(Box<(Arc<SetOnce<Summary>>, Summary)>),
}

pub(super) struct State {
    pub plan: Plan,
    pub recorder: Recorder,
    timing: Timing,
    jobs: VecDeque<Job>,
    alarms: BTreeSet<(Instant, Alarm)>,
    /// For steps that were registered outside any runtime.
    runtime: Option<Handle>,
    abandoned_spans: Vec<(Arc<StepSpan>, Arc<Cell>)>,
    began: Option<Instant>,
    /// The app waits for the shutdown, so it has registered its steps.
    awaited: bool,
    /// Each `start` is written before its step runs.
    writes_through: bool,
    finished: bool,
    past_deadline: bool,
    /// The process is about to end, and no further step may start.
    halted: bool,
    /// The status that the process is exiting with.
    exiting: Option<i32>,
    /// No handle is left.
    retired: bool,
    crew: worker::Crew,
}

pub(super) struct Engine {
    state: Mutex<State>,
    wake_worker: Condvar,
    wake_watchdog: Condvar,
    pub stopping: CancellationToken,
    pub summary: Arc<SetOnce<Summary>>,
    pub spans: Spans,
    shipped: OnceLock<()>,
}

/// Up to this many steps a write for each costs too little to matter, and even an abort leaves the culprit's name.
const UNBATCHED_STEPS: usize = 200;

impl Engine {
    pub fn start(timing: Timing, phases: &Phases, recorder: Recorder) -> io::Result<Arc<Self>> {
        let plan = Plan::new(phases);
        let (summary, spans) = (plan.groups[ROOT].summary.clone(), Spans::new(&recorder.identity.service));
        let state = Mutex::new(State {
            plan,
            recorder,
            timing,
            jobs: VecDeque::new(),
            alarms: BTreeSet::new(),
            runtime: Handle::try_current().ok(),
            abandoned_spans: Vec::new(),
            began: None,
            awaited: false,
            writes_through: false,
            finished: false,
            past_deadline: false,
            halted: false,
            exiting: None,
            retired: false,
            crew: worker::Crew::default(),
        });
        let (wake_worker, wake_watchdog, stopping, shipped) = Default::default();
        let engine = Arc::new(Self { state, wake_worker, wake_watchdog, stopping, summary, spans, shipped });
        let watchdog = engine.clone();
        std::thread::Builder::new().name("lastgasp-watch".into()).spawn(move || watchdog.watch())?;
        engine.hire(&mut engine.lock())?;
        Ok(engine)
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes the state from outside, and wakes the threads that the change concerns.
    pub fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.lock();
        let result = change(&mut state);
        let (has_work, was_dozing) = (!state.jobs.is_empty(), std::mem::take(&mut state.crew.watchdog_dozes));
        let has_idle_worker = state.crew.idle > 0;
        drop(state);
        if has_work && has_idle_worker {
            self.wake_worker.notify_one();
        }
        if was_dozing {
            self.wake_watchdog.notify_one();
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
        let step = node::Step::new(recipe, future, placed, Arc::downgrade(self));
        let cell = step.cell.clone();
        state.plan.steps.insert(step);
        Ok(cell)
    }

    /// Begins the shutdown, unless it has begun.
    pub fn begin(&self, signal: Option<&str>) {
        self.change(|state| {
            if state.began.is_some() {
                return;
            }
            let now = Instant::now();
            state.began = Some(now);
            state.writes_through = state.plan.steps.len() <= UNBATCHED_STEPS;
            state.recorder.begin(signal);
            state.arm_shutdown(now);
            let reloading: Vec<usize> =
                state.plan.steps.iter().filter(|(_, step)| step.started.is_some()).map(|(index, _)| index).collect();
            reloading.into_iter().for_each(|index| state.announce(index));
            let stopping = self.stopping.clone();
            state.defer(move || stopping.cancel());
            if state.awaited {
                state.open(ROOT, now);
            }
        });
    }

    /// The app has finished starting.
    pub fn expect_shutdown(&self) {
        self.change(|state| {
            state.awaited = true;
            state.runtime = state.runtime.take().or_else(|| Handle::try_current().ok());
            if state.began.is_some() {
                state.open(ROOT, Instant::now());
            }
        });
    }

    /// Writes the journal's last line as the process ends, and waits up to `patience` for it to be shipped.
    pub fn close(&self, status: Option<i32>, why: &str, patience: Duration) {
        let mut state = self.lock();
        state.exiting.get_or_insert(status.unwrap_or(0));
        state.record_skips(why, Instant::now());
        state.recorder.exit(status);
        let courier = state.recorder.courier.clone();
        drop(state);
        self.ship(courier, patience);
    }

    fn ship(&self, courier: Option<Arc<dyn Courier>>, patience: Duration) {
        self.shipped.get_or_init(|| courier.map_or((), |courier| courier.finish(patience)));
    }

    /// Lets the threads end once they have nothing left to do.
    pub fn retire(&self) {
        self.change(|state| state.retired = true);
        self.wake_worker.notify_all();
    }

    /// Ends the spans that blocked workers still hold. Returns only when they have all been handed on.
    pub fn close_abandoned_spans(&self) {
        self.spans.close_abandoned(|| std::mem::take(&mut self.lock().abandoned_spans));
    }
}

impl State {
    pub fn has_begun(&self) -> bool {
        self.began.is_some()
    }

    pub fn has_finished(&self) -> bool {
        self.finished
    }

    fn defer(&mut self, chore: impl FnOnce() + Send + 'static) {
        self.jobs.push_back(Job::Chore(Box::new(chore)));
    }

    fn abandon_span(&mut self, span: Arc<StepSpan>, cell: Arc<Cell>) {
        self.abandoned_spans.push((span, cell));
        self.jobs.push_back(Job::CloseAbandonedSpans);
    }

    fn is_over(&self) -> bool {
        self.retired && self.jobs.is_empty() && (self.finished || self.began.is_none())
    }
}

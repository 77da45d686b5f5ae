//! One step: the part that the plan holds, and the part that outlives it.

use std::panic::Location;
use std::pin::Pin;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};
use std::task::Wake;
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::sync::Notify;

use super::Engine;
use super::plan::Place;
use crate::runner::Outcome;
use crate::runner::dispose::BoxError;
use crate::runner::drain::Drain;
use crate::runner::spans::StepSpan;
use crate::runner::stack::Stack;

pub type DisposeFuture = Pin<Box<dyn Future<Output = Result<(), BoxError>> + Send>>;

/// Slots are reused, and `serial` tells their tenants apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id {
    pub index: usize,
    pub serial: u64,
}

/// What a step's handles, its waker and the summaries share.
pub struct Cell {
    pub id: Id,
    pub name: Box<str>,
    pub at: &'static Location<'static>,
    /// The type name of what it runs.
    pub function: &'static str,
    /// The runner's own work, which is in no journal, summary or trace.
    pub is_ours: bool,
    pub refuses_work: AtomicBool,
    pub ended: OnceLock<Ended>,
    pub on_end: Notify,
    pub engine: Weak<Engine>,
    stack: Mutex<Option<Arc<Stack>>>,
}

impl Cell {
    /// Where the step was last seen waiting.
    pub fn stack(&self) -> MutexGuard<'_, Option<Arc<Stack>>> {
        self.stack.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Ended {
    pub outcome: Outcome,
    pub duration: Duration,
    pub note: Option<Box<str>>,
    /// It ran for as long as its own timeout, so a timeout needs no explanation.
    pub used_own_time: bool,
    /// Where it was when its time ran out.
    pub stack: Option<Arc<Stack>>,
}

impl Wake for Cell {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if let Some(engine) = self.engine.upgrade() {
            engine.change(|state| state.wake(self.id));
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StepState {
    /// Its turn has not come.
    Waiting,
    /// It waits for a worker.
    Queued,
    /// A worker has been inside it since then.
    Polling { since: Instant, thread: i32, woken: bool },
    /// It waits for its waker.
    Pending,
}

/// What it takes to poll a step. A worker borrows it for each poll.
pub struct Pollable {
    pub future: DisposeFuture,
    pub runtime: Option<Handle>,
}

impl Pollable {
    /// Drops the future where its destructors can find their runtime.
    pub fn discard(self) {
        let _entered = self.runtime.as_ref().map(Handle::enter);
        drop(self.future);
    }
}

/// Why a step's time is up, and how far it had come.
pub struct Overrun {
    pub why: String,
    pub note: Option<Box<str>>,
}

pub struct PlannedStep {
    pub cell: Arc<Cell>,
    pub place: Place,
    pub state: StepState,
    pub pollable: Option<Pollable>,
    pub timeout: Option<Duration>,
    pub kind: StepKind,
    pub drain: Option<Arc<dyn Drain>>,
    /// Its next poll is to find out where it waits.
    pub wants_look: bool,
    pub started: Option<Instant>,
    pub alarm: Option<Instant>,
    pub overrun: Option<Box<Overrun>>,
    pub span: Option<Arc<StepSpan>>,
    /// Its `start` has been recorded.
    pub announced: bool,
    /// Somebody waits for `on_end`.
    pub awaited: bool,
}

/// A step as it is registered.
pub struct Recipe {
    pub name: String,
    pub at: &'static Location<'static>,
    pub timeout: Option<Duration>,
    pub function: &'static str,
    pub kind: StepKind,
    pub is_ours: bool,
    pub drain: Option<Arc<dyn Drain>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StepKind {
    Async,
    Blocking,
    Task,
    Tracker,
    Server,
}

impl PlannedStep {
    pub fn new(recipe: Recipe, future: DisposeFuture, (id, place): (Id, Place), engine: Weak<Engine>) -> Self {
        let Recipe { name, at, function, timeout, kind, is_ours, drain } = recipe;
        Self {
            cell: Arc::new(Cell {
                id,
                name: name.into(),
                at,
                function,
                is_ours,
                stack: Mutex::default(),
                refuses_work: false.into(),
                ended: OnceLock::new(),
                on_end: Notify::new(),
                engine,
            }),
            place,
            state: StepState::Waiting,
            pollable: Some(Pollable { future, runtime: Handle::try_current().ok() }),
            timeout,
            kind,
            drain,
            wants_look: false,
            started: None,
            alarm: None,
            overrun: None,
            span: None,
            announced: false,
            awaited: false,
        }
    }

    pub fn age(&self, now: Instant) -> Duration {
        self.started.map_or(Duration::ZERO, |started| now.saturating_duration_since(started))
    }

    pub fn ended(&self, outcome: Outcome, now: Instant) -> Ended {
        let note = self.overrun.as_ref().map_or_else(|| self.note(now), |overrun| overrun.note.clone());
        let duration = self.age(now);
        let is_cut = matches!(outcome, Outcome::TimedOut(_) | Outcome::Abandoned(_));
        let stack = if is_cut { self.cell.stack().clone() } else { None };
        Ended { outcome, duration, note, stack, used_own_time: self.timeout.is_some_and(|timeout| duration >= timeout) }
    }

    pub fn note(&self, now: Instant) -> Option<Box<str>> {
        let age = now.saturating_duration_since(self.started?);
        self.drain.as_ref()?.note(age).map(Into::into)
    }
}

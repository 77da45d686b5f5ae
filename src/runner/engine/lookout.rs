//! Looks at where the steps wait, while a shutdown is slow and when a step's time is up. Nothing waits for it.

use std::backtrace::Backtrace;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::State;
use super::alarms::{Alarm, BLOCKED_AFTER};
use super::plan::ROOT;
use super::planned::{Cell, Id, StepState};
use crate::journal::{Stacks, Thread, ThreadRole, mask_own};
use crate::runner::drain::{LISTED_NAMES, listed};
use crate::runner::outbox::Outbox;
use crate::runner::stack::{self, Stack};

/// A shutdown that takes longer is slow.
const FIRST_LOOK: Duration = Duration::from_millis(500);
const LONGEST_INTERVAL: Duration = Duration::from_secs(2);

/// How long before the deadline the last look is taken.
const LAST_LOOK: Duration = Duration::from_millis(200);

/// No backtrace can be taken while one is named, so those of one moment get this long to come in.
const GATHERING: Duration = Duration::from_millis(20);

type Lookup = Box<dyn FnOnce() + Send>;

#[derive(Clone)]
pub struct Lookout(Arc<Outbox<Lookup>>);

impl Lookout {
    pub fn start() -> io::Result<Self> {
        let run = |lookups: Vec<Lookup>| {
            std::thread::sleep(GATHERING);
            lookups.into_iter().for_each(|lookup| lookup());
        };
        Outbox::start("lastgasp-look", false, run).map(Self)
    }

    pub fn name(&self, cell: &Arc<Cell>, traces: Vec<Backtrace>) {
        self.take_stack(cell, || traces);
    }

    /// The signal that this takes can end a system call early, so it is only for a step whose time is up.
    pub fn look_at_thread(&self, cell: &Arc<Cell>, thread: i32) {
        self.take_stack(cell, move || stack::backtrace_of(thread).into_iter().collect());
    }

    fn take_stack(&self, cell: &Arc<Cell>, traces: impl FnOnce() -> Vec<Backtrace> + Send + 'static) {
        let mut latest = cell.stack();
        let stack = Stack::after(latest.take());
        *latest = Some(stack.clone());
        let function = cell.function;
        self.then(move || stack.name(&traces(), function));
    }

    fn then(&self, lookup: impl FnOnce() + Send + 'static) {
        self.0.send(Box::new(lookup));
    }
}

impl Cell {
    /// Such as `consumer waiting in flush_offsets (src/consumer.rs:41)`.
    pub(super) fn with_whereabouts(&self) -> String {
        match self.stack().as_ref().and_then(|stack| stack.whereabouts()) {
            Some(whereabouts) => format!("{} waiting in {}", self.name, whereabouts.text),
            None => self.name.to_string(),
        }
    }

    fn thread(&self) -> Option<Thread> {
        let frames = self.stack().as_ref()?.whereabouts()?.frames.clone();
        Some(Thread { role: ThreadRole::Cleanup, step: Some(self.id.serial.into()), frames, ..Thread::default() })
    }
}

impl State {
    pub(super) fn arm_looks(&mut self, began: Instant) {
        self.alarms.insert((began + FIRST_LOOK, Alarm::Look));
        self.alarms.insert((self.deadline(began) - LAST_LOOK.min(self.timing.deadline / 4), Alarm::LastLook));
    }

    pub(super) fn look_again(&mut self, now: Instant) {
        self.record_tally();
        self.look(now, false);
        let elapsed = self.began.map_or(FIRST_LOOK, |began| now - began);
        self.alarms.insert((now + elapsed.min(LONGEST_INTERVAL), Alarm::Look));
    }

    pub(super) fn running_steps(&self) -> Vec<Id> {
        let mut running = self.plan.steps_within(ROOT);
        running.retain(|id| self.plan.steps[id.index].started.is_some());
        running
    }

    pub(super) fn look(&mut self, now: Instant, is_last: bool) {
        let running = self.running_steps();
        let mut cells = Vec::new();
        for &id in running.iter().take(LISTED_NAMES) {
            let step = &mut self.plan.steps[id.index];
            cells.push(step.cell.clone());
            match (step.drain.clone(), step.state) {
                (Some(drain), _) => self.lookout.take_stack(&step.cell, move || {
                    // Masking compiles a rule when it first needs it, which had better not be at the deadline.
                    drain.note(Duration::ZERO).inspect(|note| drop(mask_own(note)));
                    let blocked = if is_last { drain.strands().blocked_thread() } else { None };
                    blocked.and_then(stack::backtrace_of).map_or_else(|| drain.strands().look(), |trace| vec![trace])
                }),
                (None, StepState::Polling { since, thread, .. }) if now >= since + BLOCKED_AFTER => {
                    if is_last {
                        self.lookout.look_at_thread(&step.cell, thread);
                    }
                }
                (None, _) => {
                    step.wants_look = true;
                    self.wake(id);
                }
            }
        }
        if cells.is_empty() {
            return;
        }

        let recorder = self.recorder.clone();
        let log = self.log.clone();
        let report = move || {
            stack::warm_up();
            let threads: Vec<Thread> = cells.iter().filter_map(|cell| cell.thread()).collect();
            if !threads.is_empty() {
                recorder.write_stacks(Stacks { threads, ..Stacks::default() });
            }
            let running_on = cells.iter().filter(|cell| cell.ended.get().is_none());
            let names: Vec<String> = running_on.map(|cell| cell.with_whereabouts()).collect();
            if !names.is_empty() && !is_last {
                log.info(|| format!("still stopping: {}", listed(&names, names.len() + running.len() - cells.len())));
            }
        };
        // The workers' backtraces join the queue meanwhile.
        let lookout = self.lookout.clone();
        self.lookout.then(move || lookout.then(report));
    }
}

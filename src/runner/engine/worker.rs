//! The threads that run the app's code.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Release;
use std::sync::{Arc, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use super::node::{Body, Cell, DisposeFuture, Id, Stage};
use super::plan::Listener;
use super::{Engine, Job, State};
use crate::journal::mask_own;
use crate::runner::Outcome;
use crate::runner::dispose::{describe, describe_panic};
use crate::runner::spans::{Spans, StepSpan};

/// As many as tokio allows its blocking pool.
const MAX_WORKERS: usize = 512;

#[derive(Default)]
pub struct Crew {
    workers: usize,
    /// Workers that wait for a job, or are being started.
    pub idle: usize,
    /// Counts the jobs taken, so that the watchdog can tell a busy crew from a blocked one.
    pub turns: u64,
    pub watchdog_dozes: bool,
}

/// One poll of a step, or the dropping of one whose time is up.
struct Turn {
    cell: Arc<Cell>,
    body: Body,
    span: Option<Arc<StepSpan>>,
    needs_span: bool,
    overrun: Option<String>,
}

enum Polled {
    Pending(Body),
    Ended(Outcome),
}

impl Engine {
    /// Gets one more worker to look for a job.
    pub(super) fn call_worker(self: &Arc<Self>, state: &mut State) {
        if state.crew.idle > 0 {
            self.wake_worker.notify_one();
        } else if state.crew.workers < MAX_WORKERS {
            // Without a thread the jobs wait, and the watchdog asks again.
            let _ = self.hire(state);
        }
    }

    pub(super) fn hire(self: &Arc<Self>, state: &mut State) -> io::Result<()> {
        let engine = self.clone();
        std::thread::Builder::new().name("lastgasp-step".into()).spawn(move || engine.work())?;
        state.crew.workers += 1;
        state.crew.idle += 1;
        Ok(())
    }

    fn work(self: Arc<Self>) {
        let _subscriber = self.spans.adopt_subscriber();
        let mut state = self.lock();
        state.crew.idle -= 1;
        loop {
            state = self.run_jobs(state);
            state.recorder.flush();
            if state.crew.idle > 0 || state.is_over() {
                state.crew.workers -= 1;
                return;
            }
            state.crew.idle += 1;
            state = self.wake_worker.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.crew.idle -= 1;
        }
    }

    fn run_jobs<'a>(self: &'a Arc<Self>, mut state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        let mut now = Instant::now();
        while let Some(job) = state.jobs.pop_front() {
            state.crew.turns += 1;
            self.rouse_watchdog(&mut state);
            let Job::Poll(id) = job else {
                drop(state);
                let _ = catch_unwind(AssertUnwindSafe(|| self.do_chore(job)));
                (state, now) = (self.lock(), Instant::now());
                continue;
            };
            let Some(turn) = state.take_turn(id, now) else { continue };
            if state.plan.steps[id.index].blocks && !state.jobs.is_empty() {
                self.call_worker(&mut state);
            }
            drop(state);
            let polled = self.run(turn);
            (state, now) = (self.lock(), Instant::now());
            state.settle(id, polled, now);
            self.rouse_watchdog(&mut state);
        }
        state
    }

    fn rouse_watchdog(&self, state: &mut State) {
        if std::mem::take(&mut state.crew.watchdog_dozes) {
            self.wake_watchdog.notify_one();
        }
    }

    fn do_chore(&self, job: Job) {
        match job {
            Job::Chore(chore) => chore(),
            Job::CloseAbandonedSpans => self.close_abandoned_spans(),
            Job::Finish(finish) => {
                self.spans.close_root();
                let _ = finish.0.set(finish.1);
            }
            Job::Poll(_) => unreachable!("a poll is no chore"),
        }
    }

    fn run(&self, turn: Turn) -> Polled {
        let Turn { cell, body: Body { mut future, runtime }, mut span, needs_span, overrun } = turn;
        let entered = runtime.as_ref().map(|runtime| runtime.enter());
        // The future moves in, so that a panic in its drop is caught too.
        let caught = catch_unwind(AssertUnwindSafe(|| {
            if needs_span {
                span = self.open_span(&cell);
            }
            let _in_span = span.as_ref().map(|span| span.enter());
            if let Some(why) = overrun {
                drop(future);
                return Err(Outcome::TimedOut(why));
            }
            match future.as_mut().poll(&mut Context::from_waker(&Waker::from(cell))) {
                Poll::Pending => Ok(future),
                Poll::Ready(Ok(())) => Err(Outcome::Ok),
                Poll::Ready(Err(error)) => Err(Outcome::Failed(mask_own(&describe(&*error)))),
            }
        }));
        drop(entered);
        match caught.unwrap_or_else(|panic| Err(Outcome::Failed(mask_own(&describe_panic(&*panic))))) {
            Ok(future) => Polled::Pending(Body { future, runtime }),
            Err(outcome) => {
                if let Some(span) = span {
                    let _ = catch_unwind(AssertUnwindSafe(|| span.close(&outcome)));
                }
                Polled::Ended(outcome)
            }
        }
    }

    /// A step's `start` names its span, so it is recorded only now.
    fn open_span(&self, cell: &Cell) -> Option<Arc<StepSpan>> {
        let in_shutdown = self.lock().has_begun();
        let span = self.spans.open(cell, in_shutdown, |trace| self.lock().recorder.write(trace)).map(Arc::new);
        let mut state = self.lock();
        if let Some(step) = state.plan.step(cell.id) {
            step.span.clone_from(&span);
            state.announce_before_poll(cell.id);
            self.rouse_watchdog(&mut state);
        }
        span
    }
}

impl State {
    fn take_turn(&mut self, id: Id, now: Instant) -> Option<Turn> {
        let step = self.plan.step(id).filter(|_| !self.halted)?;
        let (mut body, is_first) = (step.body.take()?, step.started.is_none());
        step.stage = Stage::Polling { since: now, woken: false };
        let overrun = step.overrun.as_ref().map(|overrun| overrun.why.clone());
        let (cell, span) = (step.cell.clone(), step.span.clone());
        let needs_span = is_first && !cell.is_ours && Spans::are_wanted();
        if is_first {
            step.started = Some(now);
            cell.refuses_work.store(true, Release);
            let (timeout, parent) = (step.timeout, step.place.parent);
            if let Some(timeout) = timeout {
                self.arm_step(id, now + timeout);
            }
            let listeners: Vec<Listener> =
                self.plan.lineage(parent).flat_map(|group| &self.plan.groups[group].listeners).cloned().collect();
            if !listeners.is_empty() {
                body.future = tell_first(listeners, cell.clone(), body.future);
            }
            body.runtime = body.runtime.or_else(|| self.runtime.clone());
            if !needs_span {
                self.announce_before_poll(id);
            }
        }
        Some(Turn { cell, body, span, needs_span, overrun })
    }

    fn announce_before_poll(&mut self, id: Id) {
        self.announce(id.index);
        if self.writes_through {
            self.recorder.flush();
        }
    }

    fn settle(&mut self, id: Id, polled: Polled, now: Instant) {
        match (self.plan.step(id), polled) {
            (Some(_), Polled::Ended(outcome)) => self.end(id.index, outcome, now),
            (Some(step), Polled::Pending(body)) => {
                let woken = matches!(step.stage, Stage::Polling { woken: true, .. });
                (step.body, step.stage) = (Some(body), Stage::Pending);
                if woken || step.overrun.is_some() {
                    self.queue(id.index);
                }
            }
            // It was abandoned, and has come back after all.
            (None, Polled::Pending(body)) => self.defer(move || body.discard()),
            (None, Polled::Ended(_)) => {}
        }
    }
}

/// Listeners run inside the step, which answers for their time. The dispose runs even if one of them panics.
fn tell_first(listeners: Vec<Listener>, cell: Arc<Cell>, dispose: DisposeFuture) -> DisposeFuture {
    Box::pin(async move {
        let mut told = Ok(());
        for listener in listeners {
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| listener(&cell.name))) {
                told = Err(format!("a dispose listener {}", describe_panic(&*panic)).into());
            }
        }
        dispose.await.and(told)
    })
}

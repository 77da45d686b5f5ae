//! One turn of a step on a worker: a poll, or the dropping of a step whose time is up.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Release;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use super::plan::DisposeListener;
use super::planned::{Cell, DisposeFuture, Id, Pollable, StepState};
use super::{Engine, State};
use crate::runner::Outcome;
use crate::runner::dispose::{describe, describe_panic};
use crate::runner::drain::Drain;
use crate::runner::spans::{Spans, StepSpan};
use crate::runner::stack::{this_thread, trace_poll};

pub struct Turn {
    cell: Arc<Cell>,
    pollable: Pollable,
    span: Option<Arc<StepSpan>>,
    /// The step has yet to get its span, or to wait for its `start` line.
    needs_prelude: bool,
    purpose: Purpose,
}

enum Purpose {
    Poll,
    /// A poll that also finds out where the step waits.
    Look,
    /// The step's time is up, for this reason.
    Cut(String, Option<Arc<dyn Drain>>),
}

pub enum Polled {
    Pending(Pollable),
    Ended(Outcome),
}

impl Engine {
    pub(super) fn run(self: &Arc<Self>, turn: Turn) -> Polled {
        let Turn { cell, pollable: Pollable { future, runtime }, mut span, needs_prelude, purpose } = turn;
        let entered = runtime.as_ref().map(|runtime| runtime.enter());
        // The future moves in, so that a panic in its drop is caught too.
        let caught = catch_unwind(AssertUnwindSafe(|| {
            if needs_prelude {
                span = self.prelude(&cell);
            }
            let _in_span = span.as_ref().map(|span| span.enter());
            match purpose {
                Purpose::Poll => self.poll(cell, future, false),
                Purpose::Look => self.poll(cell, future, true),
                Purpose::Cut(why, None) => self.poll(cell, future, true).and(Err(Outcome::TimedOut(why))),
                Purpose::Cut(why, Some(drain)) => Err(self.cut_drain(&cell, future, &*drain, why)),
            }
        }));
        drop(entered);
        match caught.unwrap_or_else(|panic| Err(Outcome::Failed(describe_panic(&*panic)))) {
            Ok(future) => Polled::Pending(Pollable { future, runtime }),
            Err(outcome) => {
                if let Some(span) = span {
                    let _ = catch_unwind(AssertUnwindSafe(|| span.close(&outcome)));
                }
                Polled::Ended(outcome)
            }
        }
    }

    /// Gives the future back unless it has ended.
    fn poll(&self, cell: Arc<Cell>, mut future: DisposeFuture, looks: bool) -> Result<DisposeFuture, Outcome> {
        let polled = if looks {
            let (polled, traces) = trace_poll(&Waker::from(cell.clone()), |context| future.as_mut().poll(context));
            if polled.is_pending() {
                self.lookout.name(&cell, traces);
            }
            polled
        } else {
            future.as_mut().poll(&mut Context::from_waker(&Waker::from(cell)))
        };
        match polled {
            Poll::Pending => Ok(future),
            Poll::Ready(Ok(())) => Err(Outcome::Ok),
            Poll::Ready(Err(error)) => Err(Outcome::Failed(describe(&*error))),
        }
    }

    fn cut_drain(&self, cell: &Arc<Cell>, future: DisposeFuture, drain: &dyn Drain, why: String) -> Outcome {
        let strands = drain.strands();
        let traces = strands.look();
        drop(future);
        strands.await_end();
        if let Some(thread) = strands.blocked_thread() {
            self.lookout.look_at_thread(cell, thread);
            return Outcome::Abandoned(why);
        }
        self.lookout.name(cell, traces);
        Outcome::TimedOut(why)
    }

    /// Opens a step's span, records the `start` that names it, and waits for that line if steps do.
    fn prelude(self: &Arc<Self>, cell: &Cell) -> Option<Arc<StepSpan>> {
        let mut span = None;
        if Spans::are_wanted() {
            let in_shutdown = self.ledger.is_open();
            span = self.spans.open(cell, in_shutdown, |trace| self.recorder.write(trace)).map(Arc::new);
        }
        let mut state = self.lock();
        let Some(step) = state.plan.step(cell.id) else { return span };
        step.span.clone_from(&span);
        state.announce(cell.id.index);
        let patience = state.write_through;
        if !patience.is_zero() && state.awaited_stack.as_ref().is_none_or(|stack| stack.is_named()) {
            // The wait is not taken from the step's own time.
            state.disarm_step(cell.id);
            drop(state);
            let asked = Instant::now();
            self.recorder.flush(patience);
            self.change(|state| {
                // Steps that wait side by side count once.
                let left = state.write_through.min(patience.saturating_sub(asked.elapsed()));
                state.waited += std::mem::replace(&mut state.write_through, left) - left;
                state.start_clock(cell.id, state.now());
            });
        }
        span
    }
}

impl State {
    pub(super) fn take_turn(&mut self, id: Id, now: Instant) -> Option<Turn> {
        if self.lifecycle.is_over() {
            return None;
        }
        let step = self.plan.step(id)?;
        let purpose = match &step.overrun {
            Some(overrun) => Purpose::Cut(overrun.why.clone(), step.drain.clone()),
            None if std::mem::take(&mut step.wants_look) => Purpose::Look,
            None => Purpose::Poll,
        };
        let pollable = step.pollable.take()?;
        let mut turn =
            Turn { pollable, cell: step.cell.clone(), span: step.span.clone(), needs_prelude: false, purpose };
        step.state = StepState::Polling { since: now, thread: this_thread(), woken: false };
        if step.started.is_some() {
            return Some(turn);
        }

        turn.cell.refuses_work.store(true, Release);
        let parent = step.place.parent;
        self.start_clock(id, now);
        let listeners: Vec<DisposeListener> =
            self.plan.lineage(parent).flat_map(|group| &self.plan.groups[group].listeners).cloned().collect();
        if !listeners.is_empty() {
            turn.pollable.future = tell_first(listeners, turn.cell.clone(), turn.pollable.future);
        }
        turn.pollable.runtime = turn.pollable.runtime.or_else(|| self.runtime.clone());
        turn.needs_prelude = !turn.cell.is_ours && (Spans::are_wanted() || !self.write_through.is_zero());
        if !turn.needs_prelude {
            self.announce(id.index);
        }
        Some(turn)
    }

    fn start_clock(&mut self, id: Id, now: Instant) {
        let Some(step) = self.plan.step(id) else { return };
        step.started = Some(now);
        // A phase may have run out of time meanwhile.
        let timeout = if step.overrun.is_some() { Some(Duration::ZERO) } else { step.timeout };
        if let Some(timeout) = timeout {
            self.arm_step(id, now + timeout);
        }
    }

    pub(super) fn settle(&mut self, id: Id, polled: Polled, now: Instant) {
        match (self.plan.step(id), polled) {
            (Some(_), Polled::Ended(outcome)) => self.end(id.index, outcome, now),
            (Some(step), Polled::Pending(pollable)) => {
                let woken = matches!(step.state, StepState::Polling { woken: true, .. });
                step.pollable = Some(pollable);
                step.state = StepState::Pending;
                if woken || step.overrun.is_some() {
                    self.queue(id.index);
                }
            }
            // It was abandoned, and has come back after all.
            (None, Polled::Pending(pollable)) => self.defer(move || pollable.discard()),
            (None, Polled::Ended(_)) => {}
        }
    }
}

/// Listeners run inside the step, which answers for their time. The dispose runs even if one of them panics.
fn tell_first(listeners: Vec<DisposeListener>, cell: Arc<Cell>, dispose: DisposeFuture) -> DisposeFuture {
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

//! States a runner's facts. Only the methods that take a `limit` wait for the journal.

use std::io;
use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::Ordering::Release;
use std::time::{Duration, Instant};

use super::Cause;
use super::engine::{Cell, Timing};
use super::outbox::Outbox;
use super::scribe::{ClockReading, PendingLine, Scribe};
use super::standalone::Outlet;
use super::step_line::file_and_line;
use crate::journal::{self, Begin, Entry, Event, Exit, Frame, Launch, Listener, Settings, SkipReason, Stacks};

/// A journal that takes no line for this long is hung, and nothing waits for it.
pub(super) const JOURNAL_PATIENCE: Duration = Duration::from_secs(1);

/// In the last of the exit's time, the ending matters more than the names in a stack.
const HURRIED_TIME: Duration = Duration::from_millis(200);

#[derive(Clone)]
pub(super) struct RunnerIdentity {
    pub service: String,
    pub version: Option<String>,
    /// Another process writes `launch` and keeps the hub informed.
    pub supervised: bool,
    /// That process did not start this one itself, so this may be a migration or a job rather than the service.
    pub may_be_helper: bool,
}

#[derive(Clone)]
pub(super) struct Recorder {
    pub identity: RunnerIdentity,
    journal: Option<(Arc<Outlet>, Arc<Outbox<PendingLine>>)>,
}

impl Recorder {
    pub fn start(outlet: Option<Arc<Outlet>>, identity: RunnerIdentity, timing: &Timing) -> io::Result<Self> {
        let mut recorder = Self { identity, journal: None };
        if let Some(outlet) = outlet {
            let mut scribe = Scribe::new(outlet.clone());
            let outbox = Outbox::start("lastgasp-write", timing.owns_process, move |records| scribe.write(records))?;
            recorder.journal = Some((outlet, outbox));
        }
        let RunnerIdentity { service, version, supervised, .. } = &recorder.identity;
        if !supervised {
            recorder.write(Event::Launch(Launch { version: version.clone(), ..Launch::of(service) }));
        }
        recorder.write(Event::Settings(Settings {
            deadline: Some(timing.deadline.as_secs_f64()),
            drain_delay: Some(timing.drain_delay.as_secs_f64()),
            ..Settings::default()
        }));
        Ok(recorder)
    }

    pub fn has_journal(&self) -> bool {
        self.journal.is_some()
    }

    /// Whether the journal is sent to a hub from this process.
    pub fn ships(&self) -> bool {
        self.journal.as_ref().is_some_and(|(outlet, _)| outlet.ships())
    }

    pub fn write(&self, event: Event) {
        self.send(PendingLine::Other(Box::new(Entry::now(event))));
    }

    pub fn listener(&self, owner: usize, signal: String, at: &Location) {
        let owner = format!("runner-{owner}").as_str().into();
        let at = Some(file_and_line(at));
        self.write(Event::Listener(Listener { owner, signal, at, runner: true, ..Listener::default() }));
    }

    /// `at` is the place that failed the service.
    pub fn begin(&self, cause: &Cause, at: Option<&Location>, time: Instant) {
        // The first `begin` counts, and a helper that ends, or is stopped by its parent, is not the service stopping.
        // When the service is stopped, the supervisor writes it.
        if !self.identity.may_be_helper {
            let signal = if let Cause::Signal(signal) = cause { Some(signal.as_str()) } else { None };
            let component =
                if let Cause::TaskFailed { component, .. } = cause { Some(component.clone()) } else { None };
            let frame =
                at.map(|at| Frame { function: "Runner::fail".to_owned(), at: Some(file_and_line(at)), library: false });
            let stack = frame.into_iter().collect();
            self.write(Event::Begin(Begin {
                cause: cause.error().map(|error| journal::Cause { component, error: error.to_owned(), stack }),
                startup: matches!(cause, Cause::StartUpFailed(_)),
                ..Begin::of(&self.identity.service, signal)
            }));
        }
        self.send(PendingLine::Began(ClockReading::at(time)));
    }

    pub fn step_started(&self, cell: &Arc<Cell>, time: Instant, timeout: Option<Duration>, span: Option<String>) {
        if !cell.is_ours {
            self.send(PendingLine::Start { cell: cell.clone(), time, timeout, span: span.map(Box::from) });
        }
    }

    pub fn step_ended(&self, cell: &Arc<Cell>, time: Instant) {
        if !cell.is_ours {
            self.send(PendingLine::End { cell: cell.clone(), time });
        }
    }

    /// The process ends before the step's turn.
    pub fn step_skipped(&self, cell: &Arc<Cell>, time: Instant, why: &Arc<str>, reason: Option<SkipReason>) {
        if !cell.is_ours {
            self.send(PendingLine::Skip { cell: cell.clone(), time, why: why.clone(), reason });
        }
    }

    /// Writes a snapshot, unless it is the same as the last.
    pub fn write_stacks(&self, stacks: Stacks) {
        self.send(PendingLine::Stacks(Box::new(Entry::now(Event::Stacks(stacks)))));
    }

    /// From now on no line waits for the names in a stack.
    pub fn hurry(&self) {
        if let Some((outlet, _)) = &self.journal {
            outlet.must_hurry.store(true, Release);
        }
    }

    /// Writes the last line.
    pub fn exit(&self, code: Option<i32>) {
        self.write(Event::Exit(Exit { code, ..Exit::default() }));
    }

    /// Waits up to `limit` until the journal has what was recorded.
    pub fn flush(&self, limit: Duration) {
        if let Some((_, outbox)) = &self.journal {
            outbox.flush_within(JOURNAL_PATIENCE, limit);
        }
    }

    /// Lets the app's registry count the shutdown. No line says that the steps are over: `exit` comes later.
    pub fn end_of_steps(&self, limit: Duration) {
        self.send(PendingLine::StepsEnded);
        self.flush(limit);
    }

    /// Flushes the whole journal, unless it takes no line for `patience`, and gives a hub what is left of `limit`.
    pub fn close(&self, patience: Duration, limit: Duration) {
        let started = Instant::now();
        if let Some((outlet, outbox)) = &self.journal {
            outbox.flush_within(patience, limit.saturating_sub(HURRIED_TIME));
            self.hurry();
            outbox.flush_within(patience, limit.saturating_sub(started.elapsed()));
            outlet.finish(limit.saturating_sub(started.elapsed()));
        }
    }

    fn send(&self, record: PendingLine) {
        if let Some((_, outbox)) = &self.journal {
            outbox.send(record);
        }
    }
}

//! Writes a runner's facts to its journal. A failure to write never reaches the app.

use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Release;
use std::time::{Duration, Instant, UNIX_EPOCH};

use super::Outcome;
use super::engine::{Cell, Ended, Timing};
use crate::journal::{
    Batch, Begin, End, Ending, Entry, Event, Exit, Launch, Listener, Settings, Skip, StepLine, Writer, file_and_line,
};

/// A batch is written when it has grown to this size, or by the watchdog within a millisecond.
const BATCH_BYTES: usize = 32 << 10;

/// Whoever carries the journal out of the process.
pub(crate) trait Courier: Send + Sync {
    /// There is something new to send. Must not block.
    fn nudge(&self);

    /// The journal is complete. Returns when it has been sent, or after `patience`.
    fn finish(&self, patience: Duration);
}

/// Where a runner's facts go.
pub(crate) struct Output {
    pub writer: Writer,
    pub courier: Option<Arc<dyn Courier>>,
    /// Set when the last step has ended, which no line says: `exit` comes only with the end of the process.
    pub steps_ended: Arc<AtomicBool>,
}

pub(super) struct Identity {
    pub service: String,
    pub version: Option<String>,
    /// Another process writes `launch` and keeps the hub informed.
    pub supervised: bool,
    /// That process did not start this one itself, so this may be a migration or a job rather than the service.
    pub may_be_helper: bool,
}

pub(super) struct Recorder {
    writer: Option<Writer>,
    pub courier: Option<Arc<dyn Courier>>,
    steps_ended: Arc<AtomicBool>,
    pub identity: Identity,
    batch: Batch,
    pid: u32,
    /// The shutdown's beginning on both clocks. Steps before it are reloads, which would fill the journal.
    began: Option<(Instant, Duration)>,
}

impl Recorder {
    pub fn new(output: Option<Output>, identity: Identity, timing: &Timing) -> Self {
        let (writer, courier, steps_ended) =
            output.map(|output| (Some(output.writer), output.courier, output.steps_ended)).unwrap_or_default();
        let pid = std::process::id();
        let mut recorder = Self { writer, courier, steps_ended, identity, batch: Batch::new(pid), pid, began: None };
        let Identity { service, version, supervised, .. } = &recorder.identity;
        if !supervised {
            recorder.write(Event::Launch(Launch { version: version.clone(), ..Launch::of(service) }));
        }
        recorder.write(Event::Settings(Settings {
            deadline: Some(timing.deadline.as_secs_f64()),
            drain_delay: Some(timing.drain_delay.as_secs_f64()),
            ..Settings::default()
        }));
        recorder
    }

    /// Writes `event` at once, after whatever is batched.
    pub fn write(&mut self, event: Event) {
        self.flush();
        if let Some(writer) = &self.writer {
            let _ = writer.append(Entry::now(event).in_process(self.pid));
        }
        if let Some(courier) = &self.courier {
            courier.nudge();
        }
    }

    pub fn flush(&mut self) {
        if let Some(writer) = self.writer.as_ref().filter(|_| !self.batch.bytes().is_empty()) {
            let _ = writer.append_lines(self.batch.bytes(), crate::journal::Priority::Routine);
            self.batch.clear();
        }
    }

    pub fn listener(&mut self, owner: u32, signal: String, at: &Location) {
        let (owner, at) = (format!("runner-{owner}").as_str().into(), Some(file_and_line(at)));
        self.write(Event::Listener(Listener { owner, signal, at, runner: true, ..Listener::default() }));
    }

    pub fn begin(&mut self, signal: Option<&str>) {
        // The first `begin` counts, and a helper that ends, or is stopped by its parent, is not the service stopping.
        // When the service is stopped, the supervisor writes it.
        if !self.identity.may_be_helper {
            self.write(Event::Begin(Begin::of(&self.identity.service, signal)));
        }
        self.writer.iter().for_each(Writer::note_begin);
        // Read after the line's own time, so that no step seems to come before it.
        self.began = Some((Instant::now(), UNIX_EPOCH.elapsed().unwrap_or_default()));
    }

    pub fn start(&mut self, cell: &Cell, now: Instant, timeout: Option<Duration>, span: Option<&str>) {
        if let Some(line) = self.line(cell, now) {
            self.batch.start(line, cell.at, timeout, span);
        }
    }

    pub fn end(&mut self, cell: &Cell, now: Instant, ended: &Ended) {
        let Some(line) = self.line(cell, now) else { return };
        if ended.outcome.is_ok() && ended.note.is_none() {
            self.batch.end_ok(line, ended.duration);
        } else {
            let t = line.since_epoch.as_micros() as f64 / 1e6;
            self.batch.entry(&Entry::at(t, ending(cell, ended)).in_process(self.pid));
        }
        if self.batch.bytes().len() >= BATCH_BYTES {
            self.flush();
        }
    }

    pub fn end_of_steps(&mut self) {
        self.flush();
        self.steps_ended.store(true, Release);
    }

    /// Writes the last line.
    pub fn exit(&mut self, code: Option<i32>) {
        self.write(Event::Exit(Exit { code, ..Exit::default() }));
        self.writer = None;
    }

    fn line<'a>(&self, cell: &'a Cell, now: Instant) -> Option<StepLine<'a>> {
        let (began, since_epoch) = self.began.filter(|_| self.writer.is_some() && !cell.is_ours)?;
        let since_epoch = since_epoch + now.saturating_duration_since(began);
        Some(StepLine { since_epoch, component: &cell.name, instance: cell.id.serial })
    }
}

fn ending(cell: &Cell, ended: &Ended) -> Event {
    let component = cell.name.to_string();
    let (outcome, error) = match &ended.outcome {
        Outcome::Ok => (Ending::Ok, None),
        Outcome::Failed(error) => (Ending::Error, Some(error.clone())),
        Outcome::TimedOut(why) | Outcome::Abandoned(why) => {
            (Ending::Timeout, (!ended.used_own_time).then(|| why.clone()))
        }
        Outcome::Skipped(why) => return Event::Skip(Skip { component, note: Some(why.clone()), reason: None }),
    };
    Event::End(End {
        component,
        outcome,
        error,
        instance: Some(cell.id.serial.into()),
        duration: Some(ended.duration.as_secs_f64()),
        note: ended.note.as_deref().map(str::to_owned),
        abandoned: matches!(ended.outcome, Outcome::Abandoned(_)),
        ..End::default()
    })
}

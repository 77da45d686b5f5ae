//! Turns a runner's records into journal lines. It has a thread of its own, because a disk can hang.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Acquire;
use std::time::{Duration, Instant};

use super::Outcome;
use super::engine::{Cell, Ended};
use super::standalone::Outlet;
use super::step_line::{SourceLine, StepLine};
use crate::journal::{End, Ending, Entry, Event, Priority, SkipReason};

/// A line that is still to be written. Those of steps are small, as there may be thousands.
pub(super) enum Record {
    Start {
        cell: Arc<Cell>,
        time: Instant,
        timeout: Option<Duration>,
        span: Option<Box<str>>,
    },
    End {
        cell: Arc<Cell>,
        time: Instant,
    },
    Skip {
        cell: Arc<Cell>,
        time: Instant,
        why: Arc<str>,
        reason: Option<SkipReason>,
    },
    /// Steps are dated from this moment, which is given on the journal's clocks too.
    Began(Instant, Box<Entry>),
    Stacks(Box<Entry>),
    Other(Box<Entry>),
}

pub(super) struct Scribe {
    outlet: Arc<Outlet>,
    pid: u32,
    began: (Instant, Entry),
    lines: Vec<u8>,
    /// How long `lines` may grow.
    room: usize,
    /// The steps whose `start` found no room.
    left_out: HashSet<u64>,
    last_stacks: Option<Event>,
    has_exited: bool,
}

impl Scribe {
    pub fn new(outlet: Arc<Outlet>) -> Self {
        let began = (Instant::now(), Entry::now(Event::Alive));
        Self {
            outlet,
            pid: std::process::id(),
            began,
            lines: Vec::new(),
            room: 0,
            left_out: HashSet::new(),
            last_stacks: None,
            has_exited: false,
        }
    }

    /// A failure to write never reaches the app.
    pub fn write(&mut self, records: Vec<Record>) {
        self.room = self.outlet.file.writer().routine_room();
        for record in records {
            match record {
                _ if self.has_exited => return,
                Record::Start { cell, time, timeout, span } => {
                    let line = StepLine {
                        instance: Some(cell.id.serial),
                        id: Some(cell.id.serial),
                        timeout: timeout.map(|timeout| timeout.as_secs_f64()),
                        at: Some(SourceLine(cell.at)),
                        span: span.as_deref(),
                        ..self.line("start", &cell, time)
                    };
                    self.add(&cell, &line);
                }
                Record::End { cell, time } => self.end(&cell, time),
                Record::Skip { cell, time, why, reason } => {
                    self.add(&cell, &StepLine { note: Some(&why), reason, ..self.line("skip", &cell, time) });
                }
                Record::Began(instant, entry) => {
                    self.began = (instant, *entry);
                    self.outlet.file.writer().note_begin();
                    self.room = self.outlet.file.writer().routine_room();
                }
                Record::Stacks(entry) if self.last_stacks.as_ref() == Some(&entry.event) => {}
                Record::Stacks(entry) => {
                    self.last_stacks = Some(entry.event.clone());
                    self.append(entry.in_process(self.pid));
                }
                Record::Other(entry) => self.append(entry.in_process(self.pid)),
            }
        }
        self.write_lines();
    }

    fn end(&mut self, cell: &Cell, time: Instant) {
        let ended = cell.ended.get().expect("it is recorded after its end");
        let line = match &ended.outcome {
            Outcome::Ok => StepLine {
                outcome: Some("ok"),
                id: Some(cell.id.serial),
                duration: Some(in_seconds(ended.duration)),
                note: ended.note.as_deref(),
                ..self.line("end", cell, time)
            },
            Outcome::Skipped(why) => StepLine { note: Some(why), ..self.line("skip", cell, time) },
            _ => {
                if let Some(stack) = &ended.stack {
                    self.write_lines();
                    stack.await_names(|| self.outlet.must_hurry.load(Acquire));
                }
                let StepLine { t, mono, .. } = self.line("end", cell, time);
                return self.append(Entry { t, event: failure(cell, ended), mono, pid: Some(self.pid) });
            }
        };
        self.add(cell, &line);
    }

    /// Adds a step's routine line to those that are written together.
    fn add(&mut self, cell: &Cell, line: &StepLine) {
        let is_end = line.outcome.is_some();
        let length = self.lines.len();
        serde_json::to_writer(&mut self.lines, line).expect("a Vec takes any write");
        self.lines.push(b'\n');
        if self.lines.len() <= self.room {
            return;
        }
        let line = self.lines.split_off(length);
        self.write_lines();
        self.room = 0;
        if !is_end {
            self.left_out.insert(cell.id.serial);
        }
        // Without its `end`, a step whose `start` was written would seem to hang.
        let priority = if self.left_out.contains(&cell.id.serial) { Priority::Routine } else { Priority::Vital };
        let _ = self.outlet.file.writer().append_lines(&line, priority);
    }

    fn append(&mut self, entry: Entry) {
        self.write_lines();
        self.has_exited = matches!(entry.event, Event::Exit(_));
        let writer = self.outlet.file.writer();
        let _ = writer.append(entry);
        self.room = writer.routine_room();
        self.outlet.nudge();
    }

    fn write_lines(&mut self) {
        if !self.lines.is_empty() {
            let _ = self.outlet.file.writer().append_lines(&self.lines, Priority::Vital);
            self.room = self.room.saturating_sub(self.lines.len());
            self.lines.clear();
        }
    }

    fn line<'a>(&self, event: &'static str, cell: &'a Cell, time: Instant) -> StepLine<'a> {
        let (instant, entry) = &self.began;
        let since = in_seconds(time.saturating_duration_since(*instant));
        let shifted = |seconds: f64| ((seconds + since) * 1e6).round() / 1e6;
        let mono = entry.mono.map(shifted);
        StepLine { t: shifted(entry.t), event, component: &cell.name, mono, pid: self.pid, ..StepLine::default() }
    }
}

/// To the microsecond.
fn in_seconds(time: Duration) -> f64 {
    time.as_micros() as u64 as f64 / 1e6
}

/// The `end` of a step that failed or ran out of time. It stands without its `start`.
pub(super) fn failure(cell: &Cell, ended: &Ended) -> Event {
    let error = match &ended.outcome {
        Outcome::Failed(error) => Some(error.clone()),
        Outcome::TimedOut(why) | Outcome::Abandoned(why) if !ended.used_own_time => Some(why.clone()),
        _ => None,
    };
    let whereabouts = ended.stack.as_ref().and_then(|stack| stack.whereabouts());
    Event::End(End {
        component: cell.name.to_string(),
        outcome: if matches!(ended.outcome, Outcome::Failed(_)) { Ending::Error } else { Ending::Timeout },
        error,
        id: Some(cell.id.serial.into()),
        instance: Some(cell.id.serial.into()),
        duration: Some(in_seconds(ended.duration)),
        note: ended.note.as_deref().map(str::to_owned),
        stack: whereabouts.map(|whereabouts| whereabouts.frames.clone()).unwrap_or_default(),
        abandoned: matches!(ended.outcome, Outcome::Abandoned(_)),
        ..End::default()
    })
}

//! Turns a runner's records into journal lines. It has a thread of its own, because a disk can hang.

use std::collections::HashSet;
use std::panic::Location;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Outcome;
use super::engine::{Cell, Ended};
use super::standalone::Outlet;
use crate::journal::{End, Ending, Entry, Event, Priority, Skip, Start};

/// A line that is still to be written. Those of steps are small, as there may be thousands.
pub(super) enum Record {
    Start {
        cell: Arc<Cell>,
        time: Instant,
        timeout: Option<Duration>,
        span: Option<Box<str>>,
    },
    EndOk {
        cell: Arc<Cell>,
        time: Instant,
    },
    /// Steps are dated from this moment, which is given on the journal's clocks too.
    Began(Instant, Box<Entry>),
    Other(Box<Entry>),
}

pub(super) struct Scribe {
    outlet: Arc<Outlet>,
    pid: u32,
    began: (Instant, Entry),
    lines: Vec<u8>,
    /// The steps whose `start` found no room.
    left_out: HashSet<u64>,
    has_exited: bool,
}

impl Scribe {
    pub fn new(outlet: Arc<Outlet>) -> Self {
        let began = (Instant::now(), Entry::now(Event::Alive));
        Self { outlet, pid: std::process::id(), began, lines: Vec::new(), left_out: HashSet::new(), has_exited: false }
    }

    /// A failure to write never reaches the app.
    pub fn write(&mut self, records: Vec<Record>) {
        let outlet = self.outlet.clone();
        let writer = outlet.file.writer();
        let mut room = writer.routine_room();
        for record in records {
            let (cell, time, event) = match record {
                _ if self.has_exited => return,
                Record::Start { cell, time, timeout, span } => {
                    let event = start_event(&cell, timeout, span);
                    (cell, time, event)
                }
                Record::EndOk { cell, time } => {
                    let event = end_event(&cell, cell.ended.get().expect("it is recorded after its end"));
                    (cell, time, event)
                }
                Record::Began(instant, entry) => {
                    self.began = (instant, *entry);
                    writer.note_begin();
                    room = writer.routine_room();
                    continue;
                }
                Record::Other(entry) => {
                    self.write_lines();
                    self.has_exited = matches!(entry.event, Event::Exit(_));
                    let _ = writer.append(entry.in_process(self.pid));
                    outlet.nudge();
                    room = writer.routine_room();
                    continue;
                }
            };
            let is_start = matches!(event, Event::Start(_));
            let length = self.lines.len();
            self.entry_at(time, event).encode(&mut self.lines);
            if self.lines.len() > room {
                let line = self.lines.split_off(length);
                self.write_lines();
                room = 0;
                if is_start {
                    self.left_out.insert(cell.id.serial);
                }
                // Without its `end`, a step whose `start` was written would seem to hang.
                let is_vital = !self.left_out.contains(&cell.id.serial);
                let _ = writer.append_lines(&line, if is_vital { Priority::Vital } else { Priority::Routine });
            }
        }
        self.write_lines();
    }

    fn write_lines(&mut self) {
        if !self.lines.is_empty() {
            let _ = self.outlet.file.writer().append_lines(&self.lines, Priority::Vital);
            self.lines.clear();
        }
    }

    fn entry_at(&self, time: Instant, event: Event) -> Entry {
        let (instant, entry) = &self.began;
        let micros = time.saturating_duration_since(*instant).as_micros() as f64;
        let shifted = |seconds: f64| (seconds * 1e6 + micros).round() / 1e6;
        Entry { t: shifted(entry.t), event, mono: entry.mono.map(shifted), pid: Some(self.pid) }
    }
}

/// A place in the source as journals spell it.
pub(super) fn file_and_line(at: &Location) -> String {
    format!("{}:{}", at.file(), at.line())
}

fn start_event(cell: &Cell, timeout: Option<Duration>, span: Option<Box<str>>) -> Event {
    Event::Start(Start {
        component: cell.name.to_string(),
        instance: Some(cell.id.serial.into()),
        timeout: timeout.map(|timeout| timeout.as_secs_f64()),
        at: Some(file_and_line(cell.at)),
        span: span.map(String::from),
        ..Start::default()
    })
}

pub(super) fn end_event(cell: &Cell, ended: &Ended) -> Event {
    let component = cell.name.to_string();
    let (outcome, error) = match &ended.outcome {
        Outcome::Ok => (Ending::Ok, None),
        Outcome::Failed(error) => (Ending::Error, Some(error.clone())),
        Outcome::TimedOut(_) | Outcome::Abandoned(_) if ended.used_own_time => (Ending::Timeout, None),
        Outcome::TimedOut(why) | Outcome::Abandoned(why) => (Ending::Timeout, Some(why.clone())),
        Outcome::Skipped(why) => return Event::Skip(Skip { component, note: Some(why.clone()), reason: None }),
    };
    Event::End(End {
        component,
        outcome,
        error,
        instance: Some(cell.id.serial.into()),
        duration: Some(ended.duration.as_micros() as f64 / 1e6),
        note: ended.note.as_deref().map(str::to_owned),
        abandoned: matches!(ended.outcome, Outcome::Abandoned(_)),
        ..End::default()
    })
}

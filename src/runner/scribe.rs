//! Turns a runner's records into journal lines. It has a thread of its own, because a disk can hang.

use std::collections::HashSet;
use std::io;
use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::{Duration, Instant, UNIX_EPOCH};

use super::Outcome;
use super::engine::{Cell, Ended};
use super::standalone::Outlet;
use super::step_line::{StepLine, file_and_line};
use crate::journal::{End, Ending, Entry, Event, Priority, SkipReason};

/// A line that is still to be written. Those of steps are small, as there may be thousands.
pub(super) enum PendingLine {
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
    /// Steps are dated from this.
    Began(ClockReading),
    /// Every step's lines have come before this.
    StepsEnded,
    Stacks(Box<Entry>),
    Other(Box<Entry>),
}

/// One moment on the runner's clock and on the journal's two.
pub(super) struct ClockReading {
    instant: Instant,
    wall: Duration,
    mono: Option<Duration>,
}

impl ClockReading {
    pub fn at(now: Instant) -> Self {
        Self { instant: now, wall: UNIX_EPOCH.elapsed().unwrap_or_default(), mono: crate::os::monotonic_clock() }
    }
}

pub(super) struct Scribe {
    outlet: Arc<Outlet>,
    pid: u32,
    began: ClockReading,
    last_place: Option<(&'static Location<'static>, String)>,
    lines: Vec<u8>,
    line_start: usize,
    /// How long `lines` may grow.
    room: usize,
    /// The steps whose `start` found no room.
    left_out: HashSet<u64>,
    last_stacks: Option<Event>,
    has_exited: bool,
}

impl Scribe {
    pub fn new(outlet: Arc<Outlet>) -> Self {
        let began = ClockReading::at(Instant::now());
        Self {
            outlet,
            pid: std::process::id(),
            began,
            lines: Vec::new(),
            line_start: 0,
            last_place: None,
            room: 0,
            left_out: HashSet::new(),
            last_stacks: None,
            has_exited: false,
        }
    }

    /// A failure to write never reaches the app.
    pub fn write(&mut self, records: Vec<PendingLine>) {
        self.room = self.outlet.file.writer().routine_room();
        for record in records {
            match record {
                _ if self.has_exited => return,
                PendingLine::Start { cell, time, timeout, span } => self.start(&cell, time, timeout, span.as_deref()),
                PendingLine::End { cell, time } => self.end(&cell, time),
                PendingLine::Skip { cell, time, why, reason } => self.skip(&cell, time, &why, reason),
                PendingLine::Began(clocks) => {
                    self.began = clocks;
                    self.outlet.file.writer().note_begin();
                    self.room = self.outlet.file.writer().routine_room();
                }
                PendingLine::StepsEnded => {
                    self.write_lines();
                    self.outlet.steps_ended.store(true, Release);
                }
                PendingLine::Stacks(entry) if self.last_stacks.as_ref() == Some(&entry.event) => {}
                PendingLine::Stacks(entry) => {
                    self.last_stacks = Some(entry.event.clone());
                    self.append(entry.in_process(self.pid));
                }
                PendingLine::Other(entry) => self.append(entry.in_process(self.pid)),
            }
        }
        self.write_lines();
    }

    fn start(&mut self, cell: &Cell, time: Instant, timeout: Option<Duration>, span: Option<&str>) {
        self.open_line(r#","event":"start","component":"#, cell, time);
        // Steps tend to come from one place, which is encoded once.
        self.last_place.take_if(|(last, _)| !std::ptr::eq(*last, cell.at));
        let encoded = || (cell.at, serde_json::Value::from(file_and_line(cell.at)).to_string());
        let (_, place) = self.last_place.get_or_insert_with(encoded);
        let mut line = StepLine(&mut self.lines);
        line.number(r#","id":"#, cell.id.serial).number(r#","instance":"#, cell.id.serial).raw(r#","at":"#).raw(place);
        if let Some(timeout) = timeout {
            line.seconds(r#","timeout":"#, timeout);
        }
        if let Some(span) = span {
            line.text(r#","span":"#, span);
        }
        self.close_line(cell, false);
    }

    fn skip(&mut self, cell: &Cell, time: Instant, why: &str, reason: Option<SkipReason>) {
        let mut line = self.open_line(r#","event":"skip","component":"#, cell, time);
        line.text(r#","note":"#, why);
        if reason == Some(SkipReason::Exited) {
            line.raw(r#","reason":"exited""#);
        }
        self.close_line(cell, false);
    }

    fn end(&mut self, cell: &Cell, time: Instant) {
        let ended = cell.ended.get().expect("it is recorded after its end");
        match &ended.outcome {
            Outcome::Ok => {
                let mut line = self.open_line(r#","event":"end","outcome":"ok","component":"#, cell, time);
                line.number(r#","id":"#, cell.id.serial).seconds(r#","duration":"#, ended.duration);
                if let Some(note) = &ended.note {
                    line.text(r#","note":"#, note);
                }
                self.close_line(cell, true);
            }
            Outcome::Skipped(why) => self.skip(cell, time, why, None),
            _ => {
                if let Some(stack) = &ended.stack {
                    self.write_lines();
                    stack.await_names(|| self.outlet.must_hurry.load(Acquire));
                }
                let since = time.saturating_duration_since(self.began.instant);
                let mono = self.began.mono.map(|mono| in_seconds(mono + since));
                let t = in_seconds(self.began.wall + since);
                self.append(Entry { t, event: failure(cell, ended), mono, pid: Some(self.pid) });
            }
        }
    }

    /// Begins a routine line, among those that are written together.
    fn open_line(&mut self, up_to_component: &str, cell: &Cell, time: Instant) -> StepLine<'_> {
        self.line_start = self.lines.len();
        let since = time.saturating_duration_since(self.began.instant);
        let mut line = StepLine(&mut self.lines);
        line.seconds(r#"{"t":"#, self.began.wall + since).text(up_to_component, &cell.name);
        if let Some(mono) = self.began.mono {
            line.seconds(r#","mono":"#, mono + since);
        }
        line
    }

    fn close_line(&mut self, cell: &Cell, is_end: bool) {
        StepLine(&mut self.lines).number(r#","pid":"#, self.pid.into()).raw("}\n");
        if self.lines.len() <= self.room {
            return;
        }
        let line = self.lines.split_off(self.line_start);
        self.write_lines();
        self.room = 0;
        if !is_end {
            self.left_out.insert(cell.id.serial);
        }
        // Without its `end`, a step whose `start` was written would seem to hang.
        let priority = if self.left_out.contains(&cell.id.serial) { Priority::Routine } else { Priority::Vital };
        self.note(self.outlet.file.writer().append_lines(&line, priority));
    }

    fn append(&mut self, entry: Entry) {
        self.write_lines();
        self.has_exited = matches!(entry.event, Event::Exit(_));
        let writer = self.outlet.file.writer();
        self.note(writer.append(entry));
        self.room = writer.routine_room();
        self.outlet.nudge();
    }

    fn write_lines(&mut self) {
        if !self.lines.is_empty() {
            self.note(self.outlet.file.writer().append_lines(&self.lines, Priority::Vital));
            self.room = self.room.saturating_sub(self.lines.len());
            self.lines.clear();
        }
    }

    /// A journal that refuses a line cannot say so itself.
    fn note(&self, written: io::Result<()>) {
        if written.is_err() {
            self.outlet.has_lost_lines.store(true, Release);
        }
    }
}

/// To the microsecond.
fn in_seconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1e6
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

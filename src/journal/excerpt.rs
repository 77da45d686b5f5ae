//! The lines of one life that fit in a journal. When it fills, failures and the ending are the last to go.

use std::collections::{HashMap, VecDeque};

use super::limits::{ROUTINE_BYTES, START_UP_BYTES, VITAL_BYTES};
use super::{Dropped, Entry, Event, Key, MAX_JOURNAL_BYTES, Priority, mask_line, read_line};

/// Steps before the shutdown are in no report. The last few are kept, since one of them may end during it.
const KEPT_RELOADS: usize = 32;

/// What pairs an `end` with its `start`, nearly always.
type StepKey = (Option<u32>, Result<Key, String>);

#[derive(Debug, Default)]
pub(super) struct Excerpt {
    taken: usize,
    pending: Vec<u8>,
    has_begun: bool,
    reloads: VecDeque<Vec<u8>>,
    /// The steps whose `start` is in the excerpt and whose `end` is not, and how many of each.
    open_steps: HashMap<StepKey, usize>,
    longest_timeout: f64,
    /// Events that were left out since the last `dropped`.
    uncounted: u32,
    said_full: bool,
    has_overflowed: bool,
}

impl Excerpt {
    /// Adds `entry`, whose bytes are `json`. It `frames` the life if it moves that to another stage.
    pub(super) fn add(&mut self, entry: &Entry, json: &[u8], frames: bool) {
        match entry.event {
            Event::Start(_) | Event::End(_) if !self.has_begun => return self.add_reload(json),
            Event::Alive if !self.has_begun => return,
            Event::Begin(_) if !self.has_begun => self.flush_reloads(),
            _ => {}
        }
        // A writer may repeat a framing event without end, so only those that count can have the last of the room.
        let is_first = self.taken + self.pending.len() == 0;
        let priority = if frames || is_first {
            Priority::Framing
        } else if self.closes_open_step(entry) {
            Priority::Vital
        } else {
            entry.event.priority().min(Priority::Vital)
        };
        if entry.event.priority() == Priority::Framing && self.fits(json, priority) {
            self.say_dropped(entry.t);
        }
        if matches!(entry.event, Event::Begin(_)) && !self.has_begun {
            self.has_begun = true;
            self.said_full = false;
        }

        // Masking takes time, which a line that is left out need not cost.
        if !self.fits(json, priority) || !self.push(&mask_line(json), priority) {
            return self.leave_out(entry.t);
        }
        if let Event::Start(start) = &entry.event {
            *self
                .open_steps
                .entry((entry.pid, start.id.clone().ok_or_else(|| start.component.clone())))
                .or_default() += 1;
            self.longest_timeout = self.longest_timeout.max(start.timeout.unwrap_or(0.0));
        }
    }

    pub(super) fn add_reload(&mut self, line: &[u8]) {
        let mut kept =
            if self.reloads.len() == KEPT_RELOADS { self.reloads.pop_front() } else { None }.unwrap_or_default();
        line.clone_into(&mut kept);
        self.reloads.push_back(kept);
    }

    pub(super) fn add_unreadable(&mut self, stand_in: &[u8], t: f64) {
        if !self.push(stand_in, Priority::Routine) {
            self.leave_out(t);
        }
    }

    /// Counts an event that is left out. The first is said at once, in case nothing follows.
    pub(super) fn leave_out(&mut self, t: f64) {
        self.has_overflowed = true;
        self.uncounted = self.uncounted.saturating_add(1);
        if !std::mem::replace(&mut self.said_full, true) {
            self.say_dropped(t);
        }
    }

    fn flush_reloads(&mut self) {
        for reload in std::mem::take(&mut self.reloads) {
            let line = read_line(&reload);
            if line.entry.is_some() {
                self.push(&mask_line(line.json), Priority::Routine);
            }
        }
    }

    fn closes_open_step(&mut self, entry: &Entry) -> bool {
        let Event::End(end) = &entry.event else { return false };
        let key = (entry.pid, end.id.clone().ok_or_else(|| end.component.clone()));
        let Some(open) = self.open_steps.get_mut(&key) else { return false };
        *open -= 1;
        if *open == 0 {
            self.open_steps.remove(&key);
        }
        if self.open_steps.is_empty() {
            self.longest_timeout = 0.0;
        }
        true
    }

    fn say_dropped(&mut self, t: f64) {
        let count = std::mem::take(&mut self.uncounted);
        if count > 0 {
            let line = serde_json::to_vec(&Entry::at(t, Event::Dropped(Dropped { count }))).unwrap_or_default();
            self.push(&line, Priority::Framing);
        }
    }

    fn fits(&self, line: &[u8], priority: Priority) -> bool {
        let limit = match (priority, self.has_begun) {
            (Priority::Framing, _) => MAX_JOURNAL_BYTES,
            (Priority::Vital, true) => START_UP_BYTES + ROUTINE_BYTES + VITAL_BYTES,
            (Priority::Routine, true) => START_UP_BYTES + ROUTINE_BYTES,
            // Our own writers stop at half of this, so they lose nothing here.
            (_, false) => 2 * START_UP_BYTES,
        };
        self.taken + self.pending.len() + line.len() < limit
    }

    fn push(&mut self, line: &[u8], priority: Priority) -> bool {
        let fits = self.fits(line, priority);
        if fits {
            self.pending.extend_from_slice(line);
            self.pending.push(b'\n');
        }
        fits
    }

    pub(super) fn pending(&self) -> (usize, &[u8]) {
        (self.taken, &self.pending)
    }

    pub(super) fn take(&mut self) {
        self.taken += std::mem::take(&mut self.pending).len();
    }

    pub(super) fn has_overflowed(&self) -> bool {
        self.has_overflowed
    }

    pub(super) fn longest_open_timeout(&self) -> f64 {
        self.longest_timeout
    }
}

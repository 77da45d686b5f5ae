//! Reads a growing journal file into the bytes that may leave this machine.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::{
    Dropped, Entry, Event, Line, MAX_JOURNAL_BYTES, MAX_LINE_BYTES, Progress, Stage, derived_id, has_room, is_valid_id,
    mask, read_line,
};

/// Stands in for a line that could not be read, which may hold anything, so that the hub can still count it.
const UNREADABLE: &[u8] = b"?\n";

/// A `begin` that follows this many seconds of silence in a shutdown comes from another process than the first.
const RESTART_SILENCE: f64 = 30.0;

/// One life of a service in a journal file, within the journal's limits and with credentials masked.
///
/// The bytes depend on the file alone, so sending them again after a restart is harmless.
#[derive(Debug)]
pub struct Feed {
    path: PathBuf,
    /// Tells this file from one with the same first line on another machine.
    origin: String,
    start: u64,
    position: u64,
    in_long_line: bool,
    id: Option<String>,
    progress: Progress,
    launched: bool,
    last_time: f64,
    superseded: bool,
    taken: usize,
    pending: Vec<u8>,
    dropped: u32,
    said_full: bool,
    open_steps: usize,
    longest_timeout: f64,
}

impl Feed {
    /// The life that starts at byte `start` of the file. A journal without a `launch` gets its id from `origin`.
    pub fn new(path: &Path, start: u64, origin: &str) -> Self {
        Self {
            path: path.to_owned(),
            origin: origin.to_owned(),
            start,
            position: start,
            in_long_line: false,
            id: None,
            progress: Progress::default(),
            launched: false,
            last_time: 0.0,
            superseded: false,
            taken: 0,
            pending: Vec::new(),
            dropped: 0,
            said_full: false,
            open_steps: 0,
            longest_timeout: 0.0,
        }
    }

    /// Reads what has been appended, up to the start of another life.
    ///
    /// # Errors
    /// When the file cannot be read.
    pub fn fill(&mut self) -> io::Result<()> {
        let mut file = BufReader::new(File::open(&self.path)?);
        file.seek(SeekFrom::Start(self.position))?;
        let mut line = Vec::new();
        while !self.superseded {
            line.clear();
            // Two more for a CRLF.
            let limit = MAX_LINE_BYTES + 2;
            let length = file.by_ref().take(limit as u64).read_until(b'\n', &mut line)?;
            let (whole, too_long) = (line.ends_with(b"\n"), length == limit && !line.ends_with(b"\n"));
            if length == 0 {
                break;
            }
            if !self.in_long_line {
                let read = if too_long { Line { entry: None, problem: Some("too long") } } else { read_line(&line) };
                // The rest of the line may be on its way.
                if !whole && !too_long && read.entry.is_none() {
                    break;
                }
                self.take_in(read, &line);
            }
            self.in_long_line = too_long || self.in_long_line && !whole;
            self.position += if self.superseded { 0 } else { length as u64 };
        }
        Ok(())
    }

    fn take_in(&mut self, Line { entry, problem }: Line, raw: &[u8]) {
        if entry.as_ref().is_some_and(|entry| self.starts_another_life(entry)) {
            self.superseded = true;
            return;
        }
        if problem.is_some() {
            self.add(UNREADABLE, false);
        }
        let Some(mut entry) = entry else { return };
        self.last_time = entry.t;
        self.id.get_or_insert_with(|| match &entry.event {
            Event::Launch(launch) if launch.id.as_deref().is_some_and(is_valid_id) => {
                launch.id.clone().unwrap_or_default()
            }
            _ => derived_id(&[format!("{} {} ", self.origin, self.start).as_bytes(), raw.trim_ascii()].concat()),
        });
        // Reports are made of the fields that we know, so nothing else needs to leave.
        if matches!(entry.event, Event::Unknown) {
            return;
        }
        if let Some(error) = entry.event.error_mut() {
            *error = mask(error);
        }
        let before = self.progress;
        self.observe(&entry.event);
        let framing = self.progress != before || matches!(entry.event, Event::Deadline(_));
        let mut line = Vec::new();
        if framing && self.dropped > 0 {
            self.say_dropped(entry.t, &mut line);
        }
        self.said_full &= !framing;
        entry.encode(&mut line);
        if !self.add(&line, framing) && !std::mem::replace(&mut self.said_full, true) {
            line.clear();
            self.say_dropped(entry.t, &mut line);
            self.add(&line, true);
        }
    }

    fn say_dropped(&mut self, t: f64, line: &mut Vec<u8>) {
        Entry { t, event: Event::Dropped(Dropped { count: std::mem::take(&mut self.dropped) }), pid: None }
            .encode(line);
    }

    fn starts_another_life(&self, entry: &Entry) -> bool {
        match (&entry.event, self.progress.stage) {
            (Event::Launch(_), _) => self.id.is_some(),
            (Event::Begin(_), Stage::Stopped) => !self.progress.supervised,
            // A writer that never says `launch` shows its restart only by what it writes next.
            (Event::Begin(_), Stage::Stopping) => !self.launched && entry.t - self.last_time > RESTART_SILENCE,
            (Event::Start(_) | Event::Settings(_) | Event::Listener(_), Stage::Stopped) => !self.launched,
            _ => false,
        }
    }

    fn observe(&mut self, event: &Event) {
        self.progress.observe(event);
        match event {
            Event::Launch(_) => self.launched = true,
            Event::Start(start) => {
                self.open_steps += 1;
                self.longest_timeout = self.longest_timeout.max(start.timeout.unwrap_or(0.0));
            }
            Event::End(_) if self.open_steps > 1 => self.open_steps -= 1,
            Event::End(_) => (self.open_steps, self.longest_timeout) = (0, 0.0),
            _ => {}
        }
    }

    fn add(&mut self, line: &[u8], framing: bool) -> bool {
        let length = self.taken + self.pending.len() + line.len();
        let fits =
            if framing { length <= MAX_JOURNAL_BYTES } else { has_room(length, self.progress.stage != Stage::Running) };
        if fits {
            self.pending.extend_from_slice(line);
        } else {
            self.dropped = self.dropped.saturating_add(1);
        }
        fits
    }

    /// The journal's id. None until an event has been read.
    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    /// How far the service has come.
    pub fn stage(&self) -> Stage {
        self.progress.stage
    }

    /// The bytes that have not been taken, and their offset.
    pub fn pending(&self) -> (usize, &[u8]) {
        (self.taken, &self.pending)
    }

    /// Marks the pending bytes as delivered.
    pub fn take(&mut self) {
        self.taken += std::mem::take(&mut self.pending).len();
    }

    /// Seconds that the open steps are allowed to be silent.
    pub fn longest_open_timeout(&self) -> f64 {
        self.longest_timeout
    }

    /// The Unix time of the last event read, on its writer's clock.
    pub fn last_time(&self) -> f64 {
        self.last_time
    }

    /// The same life from its first byte.
    #[must_use]
    pub fn rewound(&self) -> Self {
        Self::new(&self.path, self.start, &self.origin)
    }

    /// The life that follows this one in the file, once its first line has been seen.
    pub fn next_life(&self) -> Option<Self> {
        self.superseded.then(|| Self::new(&self.path, self.position, &self.origin))
    }
}

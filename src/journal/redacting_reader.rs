//! Reads a growing journal file into the bytes that may leave this machine.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::excerpt::Excerpt;
use super::line::STAND_IN;
use super::{Event, Line, MAX_LINE_BYTES, Progress, Stage, derived_id, is_valid_id, read_line};

/// Two more for a CRLF.
const LINE_LIMIT: usize = MAX_LINE_BYTES + 2;
/// Skimming more reloads than this would use up the time that `run` has for its report.
const MAX_SKIMMED_BYTES: u64 = 512 << 20;

/// One life of a service in a journal file, within the journal's limits and with its texts masked.
///
/// The bytes depend on the file alone, so sending them again after a restart is harmless. Events and fields that this
/// release does not know are passed on.
#[derive(Debug)]
pub struct RedactingReader {
    path: PathBuf,
    /// Tells this file from one with the same first line on another machine.
    origin: String,
    start: u64,
    position: u64,
    lines_read: u64,
    in_long_line: bool,
    /// Where the shutdown is known to begin.
    shutdown_offset: Option<u64>,
    id: Option<String>,
    progress: Progress,
    superseded: bool,
    excerpt: Excerpt,
}

impl RedactingReader {
    /// The life that starts at byte `start` of the file. A journal without a `launch` gets its id from `origin`.
    pub fn new(path: &Path, start: u64, origin: &str) -> Self {
        Self {
            path: path.to_owned(),
            origin: origin.to_owned(),
            start,
            position: start,
            lines_read: 0,
            in_long_line: false,
            shutdown_offset: None,
            id: None,
            progress: Progress::default(),
            superseded: false,
            excerpt: Excerpt::default(),
        }
    }

    /// Lets it jump to the `begin` at `offset`, if too much stands before that.
    pub(super) fn expect_shutdown_at(&mut self, offset: Option<u64>) {
        self.shutdown_offset = offset.filter(|offset| offset.saturating_sub(self.position) > MAX_SKIMMED_BYTES);
    }

    /// Reads what has been appended, up to the start of another life.
    pub fn fill(&mut self) -> io::Result<()> {
        let mut file = BufReader::with_capacity(MAX_LINE_BYTES, File::open(&self.path)?);
        file.seek(SeekFrom::Start(self.position))?;
        let mut line = Vec::new();
        while !self.superseded {
            if self.position - self.start > MAX_SKIMMED_BYTES / 16
                && self.progress.stage == Stage::Running
                && let Some(offset) = self.shutdown_offset.take()
            {
                self.position = file.seek(SeekFrom::Start(offset))?;
                self.in_long_line = false;
                self.excerpt.leave_out(self.progress.last_time());
            }

            line.clear();
            let length = file.by_ref().take(LINE_LIMIT as u64).read_until(b'\n', &mut line)?;
            if length == 0 || !self.in_long_line && !self.take_line(&line) {
                break;
            }
            let is_whole = line.ends_with(b"\n");
            self.in_long_line = !is_whole && (self.in_long_line || length == LINE_LIMIT);
            self.lines_read += u64::from(is_whole);
            self.position += length as u64;
        }
        Ok(())
    }

    /// Returns false if the line is not whole yet, or belongs to the next life.
    fn take_line(&mut self, bytes: &[u8]) -> bool {
        let is_whole = bytes.ends_with(b"\n");
        let has_begun = matches!(self.progress.stage, Stage::Stopping | Stage::Stopped);
        if is_whole && self.id.is_some() && !has_begun && is_plainly_a_step(bytes) {
            self.excerpt.add_reload(bytes);
            return true;
        }

        let Line { entry, json, problem } = read_line(bytes);
        if !is_whole && bytes.len() < LINE_LIMIT && entry.is_none() {
            return false;
        }
        self.superseded = entry.as_ref().is_some_and(|entry| self.progress.is_next_life(entry));
        if self.superseded {
            return false;
        }
        if let Some(problem) = problem {
            let stand_in = format!("{STAND_IN}line {}: {problem}", self.lines_read + 1);
            self.excerpt.add_unreadable(stand_in.as_bytes(), self.progress.last_time());
        }
        let Some(entry) = entry.filter(|entry| !self.progress.is_nested_launch(entry)) else { return true };

        self.id.get_or_insert_with(|| match &entry.event {
            Event::Launch(launch) if launch.id.as_deref().is_some_and(is_valid_id) => {
                launch.id.clone().unwrap_or_default()
            }
            _ => derived_id(&[format!("{} {} ", self.origin, self.start).as_bytes(), bytes.trim_ascii()].concat()),
        });
        let stage = self.progress.stage;
        self.progress.observe(&entry);
        self.excerpt.add(&entry, json, stage != self.progress.stage);
        true
    }

    /// The journal's id. None until an event has been read.
    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// The bytes that have not been taken, and their offset.
    pub fn pending(&self) -> (usize, &[u8]) {
        self.excerpt.pending()
    }

    /// Marks the pending bytes as delivered.
    pub fn take(&mut self) {
        self.excerpt.take();
    }

    /// Whether events had to be left out.
    pub fn has_overflowed(&self) -> bool {
        self.excerpt.has_overflowed()
    }

    /// Seconds that the open steps are allowed to be silent.
    pub fn longest_open_timeout(&self) -> f64 {
        self.excerpt.longest_open_timeout()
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

/// Recognises most `start` and `end` lines without parsing them, as months of reloads may stand before a shutdown.
fn is_plainly_a_step(line: &[u8]) -> bool {
    let Some(comma) = memchr::memchr(b',', line) else { return false };
    let Some(name) = line[comma + 1..].trim_ascii_start().strip_prefix(br#""event":"#) else { return false };
    let name = name.trim_ascii_start();
    (name.starts_with(br#""start""#) || name.starts_with(br#""end""#)) && memchr::memchr(b'{', name).is_none()
}

#[cfg(test)]
mod tests;

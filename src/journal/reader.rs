//! Turns a journal's bytes into entries, whatever state the file is in.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::{Entry, Event, Line, Lost, MAX_JOURNAL_BYTES, Progress, RedactingReader, Stage, lines, lives, read_line};

/// A file may be this large with earlier lives and reloads.
const MAX_FILE_BYTES: u64 = 1 << 30;
const MAX_UNKNOWN_NAMES: usize = 5;

/// The entries of a journal that could be read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Journal {
    /// In the order of the file, without unknown events.
    pub entries: Vec<Entry>,
    /// How many lines could not be read.
    pub unreadable_lines: usize,
    /// The first of those, and what is wrong with it.
    pub first_problem: Option<String>,
    /// The first few names of events that this release does not know.
    pub unknown_events: BTreeSet<String>,
}

/// Why a file gave no journal.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("larger than the 8 MiB that a journal may hold")]
    TooLarge,
    #[error("not a lastgasp journal ({0})")]
    NoJournal(String),
}

impl Journal {
    /// Reads `bytes`, skipping what it does not know and counting what it cannot read.
    pub fn parse(bytes: &[u8]) -> Self {
        let mut journal = Self::default();
        for (index, bytes) in lines(bytes).enumerate() {
            let mut line = read_line(bytes);
            // A sender's stand-in says which line of the file it was.
            if let Some(problem) = line.problem.as_mut().filter(|problem| !problem.starts_with("line ")) {
                *problem = format!("line {}: {problem}", index + 1);
            }
            journal.add(line);
        }
        journal
    }

    /// Adds one more line, masked.
    pub fn add(&mut self, line: Line) {
        let Line { entry, json, problem } = line.masked();
        self.unreadable_lines += usize::from(problem.is_some());
        self.first_problem = self.first_problem.take().or(problem);
        match entry {
            Some(Entry { event: Event::Unknown, .. }) if self.unknown_events.len() < MAX_UNKNOWN_NAMES => {
                let fields: serde_json::Value = serde_json::from_slice(json).unwrap_or_default();
                self.unknown_events.extend(fields["event"].as_str().map(super::mask));
            }
            Some(Entry { event: Event::Unknown, .. }) | None => {}
            Some(entry) => self.entries.push(entry),
        }
    }

    /// Reads the file or pipe at `path`.
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        if length > MAX_JOURNAL_BYTES as u64 && length <= MAX_FILE_BYTES {
            return Self::read_last_life(path);
        }
        let mut bytes = Vec::new();
        file.take(MAX_JOURNAL_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() > MAX_JOURNAL_BYTES {
            return Err(ReadError::TooLarge);
        }
        let journal = Self::parse(&bytes);
        if journal.entries.is_empty() {
            return Err(ReadError::NoJournal(journal.first_problem.unwrap_or_else(|| "it holds no event".to_owned())));
        }
        Ok(journal)
    }

    fn read_last_life(path: &Path) -> Result<Self, ReadError> {
        let mut life = RedactingReader::new(path, 0, "");
        life.fill()?;
        while let Some(next) = life.next_life() {
            life = next;
            life.fill()?;
        }
        if life.has_overflowed() || life.id().is_none() {
            return Err(ReadError::TooLarge);
        }
        Ok(Self::parse(life.pending().1))
    }

    /// The `lost` entry that closes this journal when nothing more will come. None if no shutdown is open.
    pub fn missing_ending(&self) -> Option<Entry> {
        let mut progress = Progress::default();
        self.entries.iter().for_each(|entry| progress.observe(entry));
        (progress.stage == Stage::Stopping).then(|| Entry::at(progress.last_time(), Event::Lost(Lost::default())))
    }

    /// The same journal, with a shutdown that is still open closed as lost.
    #[must_use]
    pub fn closed(mut self) -> Self {
        self.entries.extend(self.missing_ending());
        self
    }

    /// The journal up to the end of the first life that has a shutdown. A life after it shows that it is over.
    #[must_use]
    pub fn until_first_shutdown(mut self) -> Self {
        let mut length = 0;
        for life in lives(&self.entries) {
            length += life.len();
            if life.iter().any(|entry| matches!(entry.event, Event::Begin(_))) {
                break;
            }
        }
        if length == self.entries.len() {
            return self;
        }
        self.entries.truncate(length);
        self.closed()
    }
}

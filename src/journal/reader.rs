//! Turns a journal's bytes into entries, whatever state the file is in.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde_json::{Map, Value};

use super::{Entry, Event, MAX_JOURNAL_BYTES, MAX_LINE_BYTES, Progress, Stage};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Later than this (the year 2286), `t` is milliseconds or nonsense.
const LATEST_TIME: f64 = 1e10;

/// The entries of a journal that could be read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Journal {
    /// In the order of the file, without unknown events.
    pub entries: Vec<Entry>,
    /// How many lines could not be read.
    pub unreadable_lines: usize,
    /// The first of those, and what is wrong with it.
    pub first_problem: Option<String>,
}

/// Why a file gave no journal.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// The file could not be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file is over the limit.
    #[error("larger than the 8 MiB that a journal may hold")]
    TooLarge,
    /// The file holds no event.
    #[error("not a lastgasp journal ({0})")]
    NoJournal(String),
}

impl Journal {
    /// Reads `bytes`, skipping what it does not know and counting what it cannot read.
    pub fn parse(bytes: &[u8]) -> Self {
        let mut journal = Self::default();
        for (index, line) in lines(bytes).enumerate() {
            let line = read_line(line);
            if let Some(problem) = line.problem {
                journal.first_problem.get_or_insert_with(|| format!("line {}: {problem}", index + 1));
            }
            journal.add(line);
        }
        journal
    }

    /// Adds one more line.
    pub fn add(&mut self, Line { entry, problem }: Line) {
        self.entries.extend(entry.filter(|entry| !matches!(entry.event, Event::Unknown)));
        self.unreadable_lines += usize::from(problem.is_some());
    }

    /// Reads the file at `path`.
    ///
    /// # Errors
    /// When it cannot be read, is over the limit, or holds no event.
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_JOURNAL_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() > MAX_JOURNAL_BYTES {
            return Err(ReadError::TooLarge);
        }
        let journal = Self::parse(&bytes);
        if journal.entries.is_empty() {
            return Err(ReadError::NoJournal(journal.first_problem.unwrap_or_else(|| "it holds no event".to_owned())));
        }
        Ok(journal)
    }

    /// The `lost` entry that closes this journal when nothing more will come. None if no shutdown is open.
    pub fn missing_ending(&self) -> Option<Entry> {
        let mut progress = Progress::default();
        self.entries.iter().for_each(|entry| progress.observe(&entry.event));
        let last = self.entries.last().filter(|_| progress.stage == Stage::Stopping)?;
        Some(Entry { t: last.t, event: Event::Lost, pid: None })
    }

    /// The same journal, with a shutdown that is still open closed as lost.
    #[must_use]
    pub fn closed(mut self) -> Self {
        self.entries.extend(self.missing_ending());
        self
    }
}

/// The lines of `bytes`, each with its line feed if it has one.
pub fn lines(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let length = memchr::memchr(b'\n', bytes).map_or(bytes.len(), |at| at + 1);
        bytes.split_off(..length).filter(|line| !line.is_empty())
    })
}

/// What one line held. A blank line has neither part; a whole entry behind a torn one has both.
#[derive(Debug, Default)]
pub struct Line {
    /// The entry that could be read.
    pub entry: Option<Entry>,
    /// What could not.
    pub problem: Option<&'static str>,
}

/// Reads one line.
pub fn read_line(line: &[u8]) -> Line {
    let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii();
    if line.is_empty() {
        return Line::default();
    }
    if line.len() > MAX_LINE_BYTES {
        return Line { entry: None, problem: Some("longer than 64 KiB") };
    }
    match decode(line) {
        Ok(entry) => Line { entry: Some(entry), problem: None },
        Err(problem) => {
            // A writer that died in mid-line leaves no line feed, so the next writer's entry follows on this line.
            let next = memchr::memmem::rfind(line, br#"{"t":"#).filter(|&at| at > 0);
            Line { entry: next.and_then(|at| decode(&line[at..]).ok()), problem: Some(problem) }
        }
    }
}

fn decode(line: &[u8]) -> Result<Entry, &'static str> {
    if !line.starts_with(b"{") {
        return Err(if line.contains(&0) { "not UTF-8 text" } else { "not a JSON object" });
    }
    // The parser's own message is not kept: it quotes the line, which may hold anything.
    let text = String::from_utf8_lossy(line);
    let entry: Entry = serde_json::from_str(&text).or_else(|_| {
        let mut fields: Map<String, Value> = serde_json::from_str(&text).map_err(|_| "not whole JSON")?;
        fields.values_mut().for_each(drop_point_zero);
        serde_json::from_value(fields.into())
            .map_err(|_| "`t`, `event` or a field of that event is missing or of the wrong type")
    })?;
    if (0.0..LATEST_TIME).contains(&entry.t) { Ok(entry) } else { Err("`t` is not Unix seconds") }
}

/// A language with one type of number writes the exit status 0 as `0.0`.
fn drop_point_zero(value: &mut Value) {
    if let Some(number) = value.as_f64().filter(|number| value.is_f64() && number.fract() == 0.0) {
        *value = (number as i64).into();
    }
}

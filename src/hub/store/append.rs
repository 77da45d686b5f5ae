//! Takes in a piece of a journal. However a journal is cut and repeated, the totals come out the same.

use std::mem::discriminant;

use rusqlite::Result;

use super::piece::{Piece, parse_lines};
use super::record::{PIECE_OVERHEAD, Record};
use super::stored::{Ending, SHORT_JOURNAL_BYTES, Stored};
use super::verdict::{Verdict, contained};
use super::{Rejection, Store};
use crate::journal::{Entry, Event, Journal, Line, MAX_LINE_BYTES, Progress, Stage, lines, read_line};
use crate::timeline::{Owners, service_name};

/// Start-up is over by then, and reading a longer journal again for each new listener would take quadratic time.
const MAX_BYTES_FOR_OWNERS: usize = 256 << 10;

/// What became of a piece that was not refused.
#[derive(Debug)]
pub enum Appended {
    /// It is stored, and the journal is this long.
    Length(usize),
    /// It closes a long journal, and is not stored until it comes again with the verdict on this.
    NeedsVerdict(Box<Stored>),
}

impl Store {
    pub fn append(&mut self, mut piece: Piece) -> Result<Result<Appended, Rejection>> {
        let end = piece.offset + piece.bytes.len();
        let known = self.record_by_id(&piece.id)?;
        let mut record = known.unwrap_or_else(|| Record { id: std::mem::take(&mut piece.id), ..Record::default() });
        let length = record.length;
        if record.evicted {
            return Ok(Ok(Appended::Length(length.max(end))));
        }
        if piece.offset > length {
            return Ok(Err(Rejection::Gap { length }));
        }
        if piece.replace && length > 0 {
            return self.replace(record, piece);
        }
        let repeated = piece.bytes.split_to(length.min(end) - piece.offset);
        if self.bytes(record.key, piece.offset..length.min(end))? != repeated {
            return Ok(Err(Rejection::Differs { length }));
        }
        if piece.bytes.is_empty() {
            self.hear(&mut record)?;
            return Ok(Ok(Appended::Length(length)));
        }
        // Keys give the order of eviction, and a journal that is sent again after one is young again.
        if length == 0
            && let Some(emptied) = record.key.take()
        {
            self.execute("DELETE FROM journals WHERE key = ?", [emptied])?;
        }
        self.grow(record, piece)
    }

    /// Starts the same life again from other bytes. What has been counted of it stays counted.
    fn replace(&mut self, record: Record, piece: Piece) -> Result<Result<Appended, Rejection>> {
        let identity = |entry: &Entry| (entry.t, discriminant(&entry.event));
        let offered = piece.lines.iter().find_map(|(_, line)| line.entry.as_ref());
        if offered.is_none() || offered.map(identity) != self.first_entry(&record)?.as_ref().map(identity) {
            return Ok(Err(Rejection::Differs { length: record.length }));
        }
        self.delete_pieces(record.key)?;
        self.grow(Record { length: 0, scanned: 0, progress: Progress::default(), ..record }, piece)
    }

    pub(super) fn first_entry(&self, record: &Record) -> Result<Option<Entry>> {
        let start = self.bytes(record.key, 0..record.length.min(MAX_LINE_BYTES))?;
        Ok(lines(&start).find_map(|line| read_line(line).entry))
    }

    /// Adds the piece's bytes, which follow the stored ones.
    fn grow(&mut self, mut record: Record, mut piece: Piece) -> Result<Result<Appended, Rejection>> {
        let before = record.clone();
        let fresh = self.scan(&mut record, &mut piece)?;
        let closes = record.progress.stage == Stage::Stopped && before.progress.stage != Stage::Stopped;
        let judged = piece.verdict.take().filter(|verdict| verdict.length == record.scanned);
        // Lines after the closing one would count or not by how the journal was cut, so they never do.
        let scanned = || Stored::of(&before, Ending::Closed).with_piece(&piece.bytes, record.scanned);
        if closes && judged.is_none() && before.scanned > 0 && record.scanned > SHORT_JOURNAL_BYTES {
            return Ok(Ok(Appended::NeedsVerdict(Box::new(scanned()))));
        }
        let before_begin = |entry: &&Entry| !matches!(entry.event, Event::Begin(_));
        let service = if record.service.is_none() { service_name(&fresh.entries).map(str::to_owned) } else { None };
        let names_owners = before.progress.stage == Stage::Running
            && !before.counted
            && before.scanned <= MAX_BYTES_FOR_OWNERS
            && (service.is_some() || fresh.entries.iter().take_while(before_begin).any(changes_owners));
        let needs_all = before.scanned > 0 && (names_owners || closes && judged.is_none());
        let journal = if needs_all { self.load(scanned())?.parse() } else { fresh };

        if let Some(name) = service {
            let time = self.stamp(journal.entries.first().map_or(self.now, |entry| entry.t));
            let Some(totals) = self.service(&name) else { return Ok(Err(Rejection::TooManyServices)) };
            totals.count_start(time);
            record.service = Some(name);
        }
        record.length += piece.bytes.len();
        record.heard_at = self.now;
        // Once it is closed, this says why.
        record.silence_seen &= record.counted;
        record.counted |= closes;
        let key = self.save(&mut record)?;
        self.execute("INSERT INTO pieces VALUES (?, ?, ?)", (key, before.length as u32, &piece.bytes[..]))?;
        self.draft.stored_bytes += piece.bytes.len() + PIECE_OVERHEAD;

        if names_owners && let Some(totals) = record.service.as_deref().and_then(|name| self.service(name)) {
            let start_up = &journal.entries[..journal.entries.iter().take_while(before_begin).count()];
            contained(|| totals.set_signal_owners(&Owners::of(start_up).counts()));
        }
        if closes {
            let verdict = judged.unwrap_or_else(|| Verdict::of(&record.id, &journal.closed()).into());
            self.close(&record, &verdict, !before.counted)?;
        } else if record.is_open() && !before.is_open() {
            self.list_running(&record, &journal.entries)?;
        }
        Ok(Ok(Appended::Length(record.length)))
    }

    /// Takes in the lines that the piece completes, up to the one that closes the shutdown.
    fn scan(&self, record: &mut Record, piece: &mut Piece) -> Result<Journal> {
        let mut fresh = Journal::default();
        if record.progress.stage == Stage::Stopped {
            return Ok(fresh);
        }
        // Later lines are read again when the shutdown closes.
        let is_start_up = record.progress.stage != Stage::Stopping;
        for (length, line) in self.new_lines(record, piece)? {
            // An id names one life. That another has started shows that this one is over.
            if record.progress.stage == Stage::Stopping
                && line.entry.as_ref().is_some_and(|entry| record.progress.is_next_life(entry))
            {
                record.progress.stage = Stage::Stopped;
                break;
            }
            record.scanned += length;
            line.entry.iter().for_each(|entry| record.progress.observe(entry));
            if is_start_up {
                fresh.add(line);
            }
            if record.progress.stage == Stage::Stopped {
                break;
            }
        }
        Ok(fresh)
    }

    /// The piece comes parsed. Only one that does not start at the first unread line is parsed again.
    fn new_lines(&self, record: &Record, piece: &mut Piece) -> Result<Vec<(usize, Line<'static>)>> {
        if piece.offset == record.scanned {
            return Ok(std::mem::take(&mut piece.lines));
        }
        let may_end_a_line = piece.bytes.contains(&b'\n')
            || piece.bytes.contains(&b'}') && record.length - record.scanned <= MAX_LINE_BYTES;
        if !may_end_a_line {
            return Ok(Vec::new());
        }
        let mut unread = self.bytes(record.key, record.scanned..record.length)?;
        unread.extend_from_slice(&piece.bytes);
        Ok(parse_lines(&unread, record.scanned))
    }
}

fn changes_owners(entry: &Entry) -> bool {
    matches!(entry.event, Event::Listener(_) | Event::Probe(_) | Event::Serving(_))
}

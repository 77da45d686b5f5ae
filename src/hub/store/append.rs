//! Takes in a part of a journal. However a journal is cut and repeated, the totals come out the same.

use rusqlite::Result;

use super::Store;
use super::record::{PIECE_OVERHEAD, Record, before_begin};
use crate::journal::{Entry, Event, Journal, MAX_JOURNAL_BYTES, MAX_LINE_BYTES, Stage, lines, read_line};
use crate::timeline::{Owners, service_name};

/// Start-up is over by then, and reading a longer journal again for each new listener would take quadratic time.
const MAX_BYTES_FOR_OWNERS: usize = 256 << 10;

/// Without this, a sender could have the disk written to with empty requests.
const HEARTBEAT_SAVED_AFTER_SECONDS: f64 = 600.0;

/// Why a part was not stored.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    #[error("the part starts after the end of what is stored")]
    Gap { length: usize },
    #[error("the part differs from what is stored under this id")]
    Differs { length: usize },
    #[error("a journal may hold 8 MiB")]
    TooLarge,
    #[error("this hub already has 1,000 services")]
    TooManyServices,
    #[error("the store failed: {0}")]
    Failed(String),
}

impl Store {
    /// Stores `bytes` as the part of journal `id` from `offset`, and gives the journal's length.
    pub fn append(&mut self, id: &str, offset: usize, bytes: &[u8]) -> Result<Result<usize, Rejection>> {
        let end = offset.saturating_add(bytes.len());
        if end > MAX_JOURNAL_BYTES {
            return Ok(Err(Rejection::TooLarge));
        }
        let mut record = self.record_by_id(id)?.unwrap_or_else(|| Record { id: id.to_owned(), ..Record::default() });
        let length = record.length;
        if record.evicted {
            return Ok(Ok(length.max(end)));
        }
        if offset > length {
            return Ok(Err(Rejection::Gap { length }));
        }
        let (repeated, new) = bytes.split_at(length.min(end) - offset);
        if self.bytes(&record, offset..length.min(end))? != repeated {
            return Ok(Err(Rejection::Differs { length }));
        }
        if !new.is_empty() {
            return self.grow(record, new);
        }
        let heard = self.heard_now();
        if let Some(open) = record.key.and_then(|key| self.open_shutdowns.get_mut(&key)) {
            *open = heard;
        } else if record.key.is_some() && self.now - record.heard_at > HEARTBEAT_SAVED_AFTER_SECONDS {
            record.heard_at = self.now;
            self.save(&mut record)?;
        }
        Ok(Ok(length))
    }

    fn grow(&mut self, mut record: Record, new: &[u8]) -> Result<Result<usize, Rejection>> {
        let before = record.clone();
        let fresh = self.scan(&mut record, new)?;
        if let Some(name) = service_name(&fresh.entries).filter(|_| record.service.is_none()) {
            let now = self.now;
            let Some(totals) = self.service(name) else { return Ok(Err(Rejection::TooManyServices)) };
            totals.count_start(now);
            record.service = Some(name.to_owned());
        }
        let closes = record.progress.stage == Stage::Stopped && before.progress.stage != Stage::Stopped;
        record.length += new.len();
        record.heard_at = self.now;
        record.counted |= closes;
        // Keys give the order of eviction, and a journal that is sent again after one is young again.
        if let Some(emptied) = record.key.take_if(|_| before.length == 0) {
            self.execute("DELETE FROM journals WHERE key = ?", [emptied])?;
        }
        let key = self.save(&mut record)?;
        self.execute("INSERT INTO pieces VALUES (?, ?, ?)", (key, before.length as u32, new))?;
        self.draft.stored_bytes += new.len() + PIECE_OVERHEAD;

        let names_owners = before.progress.stage == Stage::Running
            && before.scanned <= MAX_BYTES_FOR_OWNERS
            && (before.service != record.service || before_begin(&fresh.entries).iter().any(changes_owners));
        if closes || names_owners {
            // Lines after the closing one would count or not by how the journal was cut, so they never do.
            let journal =
                if before.scanned == 0 { fresh } else { Journal::parse(&self.bytes(&record, 0..record.scanned)?) };
            if names_owners && let Some(totals) = record.service.as_deref().and_then(|name| self.service(name)) {
                totals.set_signal_owners(&Owners::of(before_begin(&journal.entries)).counts());
            }
            if closes {
                self.close(&record, &journal.closed(), !before.counted)?;
            }
        }
        Ok(Ok(record.length))
    }

    /// Reads the lines that `new` completes, up to the one that closes the shutdown.
    fn scan(&self, record: &mut Record, new: &[u8]) -> Result<Journal> {
        let mut fresh = Journal::default();
        let may_end_a_line =
            new.contains(&b'\n') || new.contains(&b'}') && record.length - record.scanned <= MAX_LINE_BYTES;
        if record.progress.stage == Stage::Stopped || !may_end_a_line {
            return Ok(fresh);
        }
        let mut unread = self.bytes(record, record.scanned..record.length)?;
        unread.extend_from_slice(new);
        for bytes in lines(&unread) {
            let line = read_line(bytes);
            // The last line of a file may lack its line feed; one that is not yet whole waits for the next part.
            if !bytes.ends_with(b"\n") && line.entry.is_none() {
                break;
            }
            // An id names one life. That another has started shows that this one is over.
            if record.progress.stage == Stage::Stopping
                && line.entry.as_ref().is_some_and(|entry| record.progress.is_next_life(entry))
            {
                record.progress.stage = Stage::Stopped;
                break;
            }
            record.scanned += bytes.len();
            line.entry.iter().for_each(|entry| record.progress.observe(entry));
            fresh.add(line);
            if record.progress.stage == Stage::Stopped {
                break;
            }
        }
        Ok(fresh)
    }
}

fn changes_owners(entry: &Entry) -> bool {
    matches!(entry.event, Event::Listener(_) | Event::Probe(_) | Event::Serving(_))
}

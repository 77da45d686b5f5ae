//! A journal as it is stored. Loading it takes turns with the senders, and parsing is left to the caller's thread.

use rusqlite::Result;

use super::record::Record;
use super::{Store, Verdict};
use crate::journal::{Entry, Event, Journal, Lost};

/// A journal of up to this size is judged on the store's thread, which saves its sender a second turn.
pub(super) const SHORT_JOURNAL_BYTES: usize = 32 << 10;

const LOADED_AT_ONCE_BYTES: usize = 256 << 10;

/// A line that seems older than this on arrival was not delayed: its sender's clock is wrong.
const LONGEST_DELAY_SECONDS: f64 = 60.0;

#[derive(Debug)]
pub struct Stored {
    /// Names it to the store.
    pub key: i64,
    pub id: String,
    loaded: Vec<u8>,
    /// How many bytes are to be loaded.
    length: usize,
    /// Follows those, and is not in the store yet.
    piece: Vec<u8>,
    ending: Ending,
}

/// What the hub adds to the sender's events.
#[derive(Clone, Copy, Debug)]
pub(super) enum Ending {
    Nothing,
    /// It is still running at the Unix time `now`. Its last line arrived at `heard_at`.
    Running {
        heard_at: f64,
        now: f64,
    },
    /// The life is over, whether or not it says so.
    Closed,
    /// It was given up at `t`, on the journal's own clock.
    Lost {
        t: f64,
        unheard: bool,
    },
    /// It is being given up. Its sender's heartbeats went on for `outlived` seconds after its last line.
    Silent {
        outlived: f64,
        unheard: bool,
    },
}

impl Stored {
    pub(super) fn of(record: &Record, ending: Ending) -> Self {
        let key = record.key.unwrap_or_default();
        Self { key, id: record.id.clone(), loaded: Vec::new(), length: record.length, piece: Vec::new(), ending }
    }

    /// The first `length` bytes of this journal followed by `piece`.
    pub(super) fn with_piece(self, piece: &[u8], length: usize) -> Self {
        Self { piece: piece[..length.saturating_sub(self.length)].to_vec(), length: length.min(self.length), ..self }
    }

    pub fn length(&self) -> usize {
        self.length + self.piece.len()
    }

    pub fn is_loaded(&self) -> bool {
        self.loaded.len() >= self.length
    }

    pub(super) fn parse(mut self) -> Journal {
        self.loaded.append(&mut self.piece);
        Journal::parse(&self.loaded)
    }

    /// The sender's events, and after them the hub's own ending.
    pub fn journal(self) -> Journal {
        let ending = self.ending;
        let mut journal = self.parse().until_first_shutdown();
        let lost = |t, unheard| Entry::at(t, Event::Lost(Lost { unheard }));
        let last = match ending {
            Ending::Nothing => None,
            // An event that nothing knows says only that time has passed.
            Ending::Running { heard_at, now } => {
                journal.missing_ending().map(|end| Entry::at(present_time(end.t, heard_at, now), Event::Unknown))
            }
            Ending::Closed => journal.missing_ending(),
            Ending::Lost { t, unheard } => Some(lost(t, unheard)),
            Ending::Silent { outlived, unheard } => journal.missing_ending().map(|end| lost(end.t + outlived, unheard)),
        };
        journal.entries.extend(last);
        journal
    }

    pub fn verdict(self) -> Verdict {
        let id = self.id.clone();
        let length = self.length();
        Verdict { length, ..Verdict::of(&id, &self.journal()) }
    }
}

/// The time on a sender's clock, whose line of time `t` arrived at `heard_at` on ours.
pub(super) fn present_time(t: f64, heard_at: f64, now: f64) -> f64 {
    let at_least = t + (now - heard_at).max(0.0);
    if (0.0..LONGEST_DELAY_SECONDS).contains(&(now - at_least)) { now } else { at_least }
}

impl Store {
    /// The journal `id` as of the Unix time `now`, unless it is unknown or has been evicted.
    pub fn journal(&self, id: &str, now: f64) -> Result<Option<Stored>> {
        Ok(self.record_by_id(id)?.filter(|record| !record.evicted).map(|record| {
            if record.is_open() {
                Stored::of(&record, Ending::Running { heard_at: record.heard_at, now })
            } else {
                self.stored(&record)
            }
        }))
    }

    pub(super) fn stored(&self, record: &Record) -> Stored {
        let unheard = !record.silence_seen;
        Stored::of(record, record.lost_at.map_or(Ending::Nothing, |t| Ending::Lost { t, unheard }))
    }

    /// Loads the next bit. It fails if the journal has been evicted or replaced meanwhile.
    pub fn load_more(&self, mut stored: Stored) -> Result<Stored> {
        let range = stored.loaded.len()..stored.length.min(stored.loaded.len() + LOADED_AT_ONCE_BYTES);
        let bytes = self.bytes(Some(stored.key), range.clone())?;
        if bytes.len() != range.len() {
            return Err(rusqlite::Error::QueryReturnedNoRows);
        }
        stored.loaded.reserve_exact(stored.length() - range.start);
        stored.loaded.extend(bytes);
        Ok(stored)
    }

    pub(super) fn load(&self, mut stored: Stored) -> Result<Stored> {
        while !stored.is_loaded() {
            stored = self.load_more(stored)?;
        }
        Ok(stored)
    }
}

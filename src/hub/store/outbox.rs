//! What waits for an OTLP backend. It is queued in the transaction that counts its shutdown.

use rusqlite::Result;

use super::record::Record;
use super::{Store, Stored};

/// A kind of data that a backend takes. The store holds its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Traces = 0,
    Metrics = 1,
    Logs = 2,
}

impl Signal {
    pub const ALL: [Self; 3] = [Self::Traces, Self::Metrics, Self::Logs];

    /// As in the standard's variables and paths.
    pub fn name(self) -> &'static str {
        match self {
            Self::Traces => "traces",
            Self::Metrics => "metrics",
            Self::Logs => "logs",
        }
    }
}

/// A shutdown to export.
#[derive(Debug)]
pub struct Pending {
    pub stored: Stored,
    /// How many of its spans have been accepted already.
    pub sent_spans: usize,
}

impl Store {
    pub(super) fn queue_exports(&mut self, record: &Record) -> Result<()> {
        for &signal in &self.signals {
            self.execute("INSERT INTO exports (journal, signal) VALUES (?, ?)", (record.key, signal as u8))?;
            self.draft.pending_exports[signal as usize] += 1;
        }
        Ok(())
    }

    /// The one that has failed least, so that one that the backend cannot take holds up no other.
    /// A journal that is being replaced waits until it is whole again.
    pub fn next_export(&self, signal: Signal) -> Result<Option<Pending>> {
        let sql = "SELECT journal, sent_spans FROM exports CROSS JOIN journals ON key = journal
                   WHERE signal = ? AND (stage = 2 OR lost_at IS NOT NULL) ORDER BY attempts, journal LIMIT 1";
        let next = self.query(sql, [signal as u8], |row| <(i64, u32)>::try_from(row))?.pop();
        let Some((key, sent_spans)) = next else { return Ok(None) };
        Ok(Some(Pending { stored: self.stored(&self.record(key)?), sent_spans: sent_spans as usize }))
    }

    /// The key and service of the oldest shutdowns whose metrics are queued.
    pub fn queued_metrics(&self) -> Result<Vec<(i64, String)>> {
        let sql = "SELECT journal, coalesce(service, '') FROM exports CROSS JOIN journals ON key = journal
                   WHERE signal = ? LIMIT 1000";
        self.query(sql, [Signal::Metrics as u8], |row| row.try_into())
    }

    /// Puts an export back, to go on after `sent_spans`.
    pub fn postpone_export(&mut self, signal: Signal, key: i64, sent_spans: usize) -> Result<()> {
        let sql = "UPDATE exports SET attempts = attempts + 1, sent_spans = ? WHERE journal = ? AND signal = ?";
        self.execute(sql, (sent_spans as u32, key, signal as u8)).map(drop)
    }

    /// Takes an export off the queue. Returns whether it was there.
    pub fn forget_export(&mut self, signal: Signal, key: i64) -> Result<bool> {
        let deleted = self.execute("DELETE FROM exports WHERE journal = ? AND signal = ?", (key, signal as u8))?;
        self.draft.pending_exports[signal as usize] -= deleted as i64;
        Ok(deleted > 0)
    }
}

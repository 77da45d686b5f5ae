//! Traces that wait for the backend. They are queued in the transaction that counts their shutdown.

use rusqlite::Result;

use super::Store;
use super::record::Stored;

/// A trace to export.
#[derive(Debug)]
pub struct PendingTrace {
    /// Names it to the store.
    pub key: i64,
    /// Its journal.
    pub stored: Stored,
    /// How many of its spans have been accepted already.
    pub sent_spans: usize,
}

impl Store {
    /// The one that has failed least, so that a trace that the backend rejects holds up no other.
    pub fn next_trace(&self) -> Result<Option<PendingTrace>> {
        let sql = "SELECT journal, sent_spans FROM traces ORDER BY attempts, journal LIMIT 1";
        let Some((key, sent)) = self.query(sql, [], |row| <(i64, u32)>::try_from(row))?.pop() else { return Ok(None) };
        Ok(Some(PendingTrace { key, stored: self.stored(&self.record(key)?)?, sent_spans: sent as usize }))
    }

    /// Puts a trace back, to go on after `sent_spans`.
    pub fn postpone_trace(&mut self, key: i64, sent_spans: usize) -> Result<()> {
        let sql = "UPDATE traces SET attempts = attempts + 1, sent_spans = ? WHERE journal = ?";
        self.execute(sql, (sent_spans as u32, key)).map(drop)
    }

    /// Takes a trace off the queue. Returns whether it was there.
    pub fn forget_trace(&mut self, key: i64) -> Result<bool> {
        let deleted = self.execute("DELETE FROM traces WHERE journal = ?", [key])?;
        self.draft.pending_traces -= deleted as i64;
        Ok(deleted > 0)
    }
}

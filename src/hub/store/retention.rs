//! Keeps the store within its size, and forgets what has been idle for too long.

use rusqlite::Result;

use super::Store;
use super::record::{PIECE_OVERHEAD, Record};
use crate::export::metrics::ServiceTotals;
use crate::journal::RETENTION;

/// Keeps one pass short enough that senders do not notice it.
const MAX_EXPIRED_AT_ONCE: usize = 2000;

impl Store {
    /// Deletes the oldest journals' bytes until the rest fit. Their ids stay.
    pub(super) fn evict(&mut self) -> Result<()> {
        while self.draft.stored_bytes > self.max_stored_bytes {
            let Some(key) =
                self.query("SELECT journal FROM pieces ORDER BY journal LIMIT 1", [], |row| row.get(0))?.pop()
            else {
                break;
            };
            let mut record = self.record(key)?;
            self.close_as_lost(&mut record)?;
            self.delete_contents(key)?;
            // A service that is still running finds a gap with its next part, and sends its journal again.
            let emptied = Record {
                key: record.key,
                service: record.service.clone(),
                heard_at: record.heard_at,
                ..Record::default()
            };
            self.save(&mut if record.counted { Record { evicted: true, ..record } } else { emptied })?;
            self.health.evicted_journals.inc();
        }
        Ok(())
    }

    /// Forgets idle ids and series. Returns whether more ids are due.
    pub fn expire(&mut self) -> Result<bool> {
        let cutoff = self.now - RETENTION.as_secs_f64();
        let sql = "SELECT key FROM journals WHERE heard_at < ? AND (stage != 1 OR counted) LIMIT ?";
        let keys: Vec<i64> = self.query(sql, (cutoff, MAX_EXPIRED_AT_ONCE as u32), |row| row.get(0))?;
        for &key in &keys {
            self.delete_contents(key)?;
            self.execute("DELETE FROM journals WHERE key = ?", [key])?;
        }
        for (name, totals) in &self.totals.services {
            let mut kept = ServiceTotals::clone(totals);
            let any_left = kept.expire(cutoff);
            if !any_left || kept != **totals {
                self.draft.services.insert(name.clone(), any_left.then_some(kept));
            }
        }
        Ok(keys.len() == MAX_EXPIRED_AT_ONCE)
    }

    fn delete_contents(&mut self, key: i64) -> Result<()> {
        let sizes = self
            .query("DELETE FROM pieces WHERE journal = ? RETURNING length(bytes)", [key], |row| row.get::<_, u32>(0))?;
        let freed = sizes.into_iter().map(|size| size as usize + PIECE_OVERHEAD).sum();
        self.draft.stored_bytes = self.draft.stored_bytes.saturating_sub(freed);
        self.execute("DELETE FROM shutdowns WHERE journal = ?", [key])?;
        if self.forget_trace(key)? {
            self.health.dropped_traces.inc();
        }
        Ok(())
    }
}

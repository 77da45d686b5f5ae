//! Keeps the store within its size, and forgets what has been idle for too long.

use rusqlite::Result;

use super::record::Record;
use super::{Signal, Store};
use crate::export::metrics::ServiceTotals;
use crate::journal::{MAX_STORED_BYTES, RETENTION};

/// Keeps one pass short enough that senders do not notice it.
const MAX_EXPIRED_AT_ONCE: usize = 2000;

/// Eviction passes over this many open shutdowns. More than that among the oldest journals is a flood.
const MAX_SPARED: usize = 16;

/// How much a store may hold.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub(super) journal_bytes: usize,
    /// Each takes a row, which outlives its journal's bytes.
    pub(super) ids: i64,
}

impl Limits {
    pub(super) const ON_DISK: Self = Self { journal_bytes: MAX_STORED_BYTES, ids: 2_000_000 };
    pub(super) const IN_MEMORY: Self = Self { journal_bytes: 32 << 20, ids: 50_000 };
}

impl Store {
    /// Deletes the oldest journals' bytes until the rest fit, and the oldest ids if there are too many of those.
    pub(super) fn evict(&mut self) -> Result<()> {
        while self.draft.stored_bytes > self.limits.journal_bytes
            && let Some(key) = self.next_to_evict()?
        {
            let mut record = self.record(key)?;
            if record.is_open() {
                self.give_up(&mut record)?;
            }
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
            self.notices.bytes.warn("the store is full, so the oldest journals are deleted; their counts stay");
        }
        let sql = "SELECT key FROM journals
                   WHERE key <= (SELECT max(key) FROM journals) - ? AND (stage != 1 OR counted)";
        for key in self.query(sql, [self.limits.ids], |row| row.get(0))? {
            self.forget(key)?;
            self.health.forgotten_ids.inc();
            self.notices
                .ids
                .warn("the store has too many ids, so the oldest are forgotten; a replay of one would count again");
        }
        Ok(())
    }

    /// Evicting an open shutdown closes it with no verdict.
    fn next_to_evict(&self) -> Result<Option<i64>> {
        let mut oldest = None;
        let mut after = 0;
        for _ in 0..MAX_SPARED {
            let sql = "SELECT journal FROM pieces WHERE journal > ? ORDER BY journal LIMIT 1";
            let Some(key) = self.query(sql, [after], |row| row.get(0))?.pop() else { break };
            if !self.record(key)?.is_open() {
                return Ok(Some(key));
            }
            oldest = oldest.or(Some(key));
            after = key;
        }
        Ok(oldest)
    }

    /// Forgets idle ids and series. Returns whether more ids are due.
    pub fn expire(&mut self) -> Result<bool> {
        let cutoff = self.now - RETENTION.as_secs_f64();
        let sql = "SELECT key FROM journals WHERE heard_at < ? AND (stage != 1 OR counted) LIMIT ?";
        let keys: Vec<i64> = self.query(sql, (cutoff, MAX_EXPIRED_AT_ONCE as u32), |row| row.get(0))?;
        keys.iter().try_for_each(|&key| self.forget(key))?;
        for (name, totals) in &self.totals.services {
            let mut kept = ServiceTotals::clone(totals);
            let any_left = kept.expire(cutoff);
            if !any_left || kept != **totals {
                self.draft.services.insert(name.clone(), any_left.then_some(kept));
            }
        }
        Ok(keys.len() == MAX_EXPIRED_AT_ONCE)
    }

    fn forget(&mut self, key: i64) -> Result<()> {
        self.delete_contents(key)?;
        self.execute("DELETE FROM journals WHERE key = ?", [key]).map(drop)
    }

    fn delete_contents(&mut self, key: i64) -> Result<()> {
        self.delete_pieces(Some(key))?;
        self.execute("DELETE FROM shutdowns WHERE journal = ?", [key])?;
        for signal in Signal::ALL {
            if self.forget_export(signal, key)? {
                self.health.exports[signal as usize].dropped.inc();
            }
        }
        Ok(())
    }
}

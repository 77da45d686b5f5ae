//! What the pages read.

use rusqlite::Result;

use super::record::Stored;
use super::{Store, from_json};
use crate::export::html::{Filter, Listing};

impl Store {
    /// The journal `id`, unless it is unknown or has been evicted.
    pub fn journal(&self, id: &str) -> Result<Option<Stored>> {
        self.record_by_id(id)?.filter(|record| !record.evicted).map(|record| self.stored(&record)).transpose()
    }

    /// Up to `limit` closed shutdowns that pass `filter`, newest first, each with the number for [`Filter::before`].
    pub fn recent(&self, filter: &Filter, limit: u32) -> Result<Vec<(i64, Listing)>> {
        // A statement for each case, so that each has an index.
        let service = if filter.service.is_some() { "service = ?1" } else { "?1 IS NULL" };
        let outcome = if filter.outcome.is_some() { "outcome = ?2" } else { "?2 IS NULL" };
        let sql = format!(
            "SELECT number, listing FROM shutdowns WHERE {service} AND {outcome} AND number < ?3 ORDER BY number DESC LIMIT ?4"
        );
        let parameters = (&filter.service, &filter.outcome, filter.before.unwrap_or(i64::MAX), limit);
        self.query(&sql, parameters, |row| Ok((row.get(0)?, from_json(row, 1)?)))
    }
}

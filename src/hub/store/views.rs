//! The list of shutdowns, in the order that they began.

use rusqlite::Result;

use super::record::Record;
use super::stored::present_time;
use super::{Listing, Store, Verdict, from_json, to_json};
use crate::export::Outcome;
use crate::journal::{Entry, Event, Journal};

/// A row's number is the second in which its shutdown began, and in these low bits its turn within that second.
const TURN_BITS: u32 = 28;

/// Keeps one read short enough that senders do not notice it.
const ROWS_AT_ONCE: u32 = 128;

/// A [`Listing`] that has not been parsed. That is left to the caller's thread.
pub struct ListedRow {
    /// Later shutdowns have higher ones.
    pub number: i64,
    json: String,
    /// Its sender is still expected to end it.
    is_open: bool,
}

impl ListedRow {
    /// The listing as of the Unix time `now`. None for one that says it is running, and whose journal no longer does.
    pub fn parse(&self, now: f64) -> Option<Listing> {
        let mut listing: Listing = serde_json::from_str(&self.json).ok()?;
        if listing.outcome != Outcome::Running {
            return Some(listing);
        }
        let began = listing.began_at?;
        listing.duration_seconds = present_time(began + listing.duration_seconds, listing.received_at, now) - began;
        self.is_open.then_some(listing)
    }
}

impl Store {
    pub(super) fn list(&mut self, record: &Record, listing: &Listing) -> Result<()> {
        // A sender's clock that is far ahead would keep its shutdowns at the top.
        let first = (listing.began_at.unwrap_or(self.now).min(self.now) as i64) << TURN_BITS;
        let sql = "INSERT INTO shutdowns (number, journal, service, outcome, listing)
                   VALUES ((SELECT coalesce(max(number) + 1, ?1) FROM shutdowns WHERE number >= ?1 AND number < ?2),
                           ?3, ?4, ?5, ?6)
                   ON CONFLICT (journal) DO UPDATE SET outcome = ?5, listing = ?6";
        let row =
            (first, first + (1 << TURN_BITS), record.key, &listing.service, listing.outcome.as_str(), to_json(listing));
        self.execute(sql, row).map(drop)
    }

    /// Lists a shutdown that has begun among the `fresh` entries. Its findings wait until it closes.
    pub(super) fn list_running(&mut self, record: &Record, fresh: &[Entry]) -> Result<()> {
        let launch = self.first_entry(record)?.filter(|entry| matches!(entry.event, Event::Launch(_)));
        let begin = fresh.iter().find(|entry| matches!(entry.event, Event::Begin(_))).cloned();
        let start = Journal { entries: launch.into_iter().chain(begin).collect(), ..Journal::default() };
        let Some(mut report) = Verdict::of(&record.id, &start).report else { return Ok(()) };
        report.findings.clear();
        report.duration_seconds = (record.progress.last_time() - report.began_at).max(0.0);
        self.list(record, &Listing::of(&record.id, &report, self.now))
    }

    pub(super) fn listing(&self, record: &Record) -> Result<Option<Listing>> {
        let sql = "SELECT listing FROM shutdowns WHERE journal = ? AND outcome != 'running'";
        Ok(self.query(sql, [record.key], |row| from_json(row, 0))?.pop())
    }

    /// The next few rows below the number `before`, newest first. None are left when it is empty.
    pub fn rows(&self, service: Option<&str>, before: i64) -> Result<Vec<ListedRow>> {
        // A statement for each case, so that each has an index.
        let of_service = if service.is_some() { "service = ?1" } else { "?1 IS NULL" };
        let sql = format!(
            "SELECT number, listing, journal FROM shutdowns WHERE {of_service} AND number < ?2 ORDER BY number DESC LIMIT ?3"
        );
        self.query(&sql, (service, before, ROWS_AT_ONCE), |row| {
            Ok(ListedRow {
                number: row.get(0)?,
                json: row.get(1)?,
                is_open: self.open_shutdowns.contains_key(&row.get(2)?),
            })
        })
    }
}

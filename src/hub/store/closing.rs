//! Closes shutdowns: the one moment at which one is counted.

use std::time::Duration;

use rusqlite::Result;

use super::record::Record;
use super::{Rejection, Store, to_json};
use crate::export::Report;
use crate::export::html::Listing;
use crate::journal::Journal;

/// Keeps one pass short enough that senders do not notice it.
const MAX_CLOSED_AT_ONCE: usize = 2000;

impl Store {
    /// Lists the shutdown, and the `first` time also counts it. A later time corrects what was listed as lost.
    pub(super) fn close(&mut self, record: &Record, journal: &Journal, first: bool) -> Result<()> {
        let Some(report) = Report::of(journal) else { return Ok(()) };
        let now = self.now;
        self.execute(
            "INSERT INTO shutdowns (journal, service, outcome, listing) VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT DO UPDATE SET outcome = ?3, listing = ?4",
            (record.key, &report.service, report.outcome.as_str(), to_json(&Listing::of(&record.id, &report, now))),
        )?;
        if !first {
            return Ok(());
        }
        match self.service(&report.service) {
            Some(totals) => totals.count_shutdown(&report, now),
            None => self.health.refuse(&Rejection::TooManyServices),
        }
        if self.exports_traces {
            self.draft.pending_traces += self.execute("INSERT INTO traces (journal) VALUES (?)", [record.key])? as i64;
        }
        Ok(())
    }

    /// Adds `listened` to the hub's uptime, and closes each shutdown that has been silent for `lost_after` of it.
    pub fn close_silent(&mut self, listened: Duration, lost_after: Duration) -> Result<()> {
        self.uptime += listened;
        let silent = self.open_shutdowns.iter().filter(|(_, heard)| self.uptime - heard.uptime >= lost_after);
        for key in silent.map(|(&key, _)| key).take(MAX_CLOSED_AT_ONCE).collect::<Vec<_>>() {
            self.close_as_lost(&mut self.record(key)?)?;
        }
        Ok(())
    }

    /// Starts every silence afresh. A sender whose parts could not be stored has not been silent.
    pub fn excuse_silence(&mut self) {
        self.open_shutdowns.values_mut().for_each(|heard| heard.uptime = self.uptime);
    }

    pub(super) fn close_as_lost(&mut self, record: &mut Record) -> Result<()> {
        if !record.is_open() {
            return Ok(());
        }
        let mut journal = self.stored(record)?.journal();
        record.counted = true;
        // A `begin` without its line feed can be spoilt by the next part.
        let Some(mut lost) = journal.missing_ending() else { return self.save(record).map(drop) };
        // The sender's clock is not ours. Its heartbeats say how long it outlived its last line.
        let last_heartbeat = record.key.and_then(|key| self.open_shutdowns.get(&key)).map_or(0.0, |heard| heard.at);
        lost.t += (last_heartbeat - record.heard_at).max(0.0);
        record.lost_at = Some(lost.t);
        self.save(record)?;
        journal.entries.push(lost);
        self.close(record, &journal, true)
    }
}

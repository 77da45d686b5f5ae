//! Closes shutdowns: the one moment at which one is counted.

use rusqlite::Result;

use super::record::Record;
use super::{Listing, Rejection, Store, Verdict};

impl Store {
    /// Lists the shutdown, and the `first` time also counts it. A later time corrects the listing.
    pub(super) fn close(&mut self, record: &Record, verdict: &Verdict, first: bool) -> Result<()> {
        let Some(report) = &verdict.report else { return Ok(()) };
        self.closings += 1;
        let mut listing = Listing::of(&record.id, report, self.now);
        if !first && let Some(earlier) = self.listing(record)? {
            listing = listing.correcting(earlier);
        }
        self.list(record, &listing)?;
        if !first {
            return Ok(());
        }
        let time = self.stamp(report.began_at + report.duration_seconds);
        match self.service(&report.service) {
            Some(totals) => totals.count_shutdown(report, time),
            None => self.health.refuse(Rejection::TooManyServices.reason()),
        }
        self.queue_exports(record)
    }

    /// For a store in memory that is filled from the same journals after each restart. It takes the label `store`, and
    /// stamps counters with the journals' own times, so that a restart changes no series and fires no alert again.
    pub fn replay_as(&mut self, store: String) {
        self.totals.store = store;
        self.is_replayed = true;
    }

    /// The time to count something at that its journal says happened at `t`.
    pub(super) fn stamp(&self, t: f64) -> f64 {
        if self.is_replayed { t.min(self.now) } else { self.now }
    }
}

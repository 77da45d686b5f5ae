//! Closes shutdowns: the one moment at which one is counted.

use rusqlite::Result;

use super::record::Record;
use super::{Listing, Rejection, Store, Verdict, to_json};

impl Store {
    /// Lists the shutdown, and the `first` time also counts it. A later time corrects the listing.
    pub(super) fn close(&mut self, record: &Record, verdict: &Verdict, first: bool) -> Result<()> {
        let Some((report, listing)) = &verdict.shutdown else { return Ok(()) };
        let now = self.now;
        self.execute(
            "INSERT INTO shutdowns (journal, service, outcome, listing) VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT DO UPDATE SET outcome = ?3, listing = ?4",
            (
                record.key,
                &report.service,
                report.outcome.as_str(),
                to_json(&Listing { received_at: now, ..listing.clone() }),
            ),
        )?;
        if !first {
            return Ok(());
        }
        match self.service(&report.service) {
            Some(totals) => totals.count_shutdown(report, now),
            None => self.health.refuse(Rejection::TooManyServices.reason()),
        }
        self.queue_exports(record)
    }
}

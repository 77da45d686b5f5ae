//! A runner's metrics in the app's own registry. Like the hub's, they are a function of the journal.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Acquire;
use std::sync::{Arc, Mutex, PoisonError};

use prometheus::core::{Collector, Desc};
use prometheus::proto::MetricFamily;

use super::Outlet;
use crate::export::metrics::Totals;
use crate::export::{Outcome, Report};
use crate::journal::{self, Event, Journal, RedactingReader, random_id};
use crate::timeline::{Owners, StepOutcome, service_name};

pub(super) struct JournalMetrics {
    reader: Mutex<RedactingReader>,
    outlet: Arc<Outlet>,
    /// Counters start again with each process, so each is a store of its own.
    store: String,
    started_at: f64,
    /// One name is enough for the registry to refuse a second runner.
    description: Desc,
}

impl JournalMetrics {
    pub fn new(reader: RedactingReader, outlet: Arc<Outlet>) -> prometheus::Result<Self> {
        let description = Desc::new("lastgasp_starts_total".into(), "Starts.".into(), Vec::new(), HashMap::new())?;
        Ok(Self { reader: Mutex::new(reader), outlet, store: random_id(), started_at: journal::now(), description })
    }
}

impl Collector for JournalMetrics {
    fn desc(&self) -> Vec<&Desc> {
        vec![&self.description]
    }

    fn collect(&self) -> Vec<MetricFamily> {
        let steps_ended = self.outlet.steps_ended.load(Acquire);
        let mut reader = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        // If the file is gone, what has been read still holds.
        let _ = reader.fill();
        let mut journal = Journal::parse(reader.pending().1);
        // Heartbeats go on after the last step, and would move figures that are final.
        journal.entries.retain(|entry| entry.event != Event::Alive);

        let mut totals = Totals::new(self.store.clone());
        let service = totals.service(service_name(&journal.entries).unwrap_or_default());
        service.count_start(self.started_at);
        service.set_signal_owners(&Owners::of(&journal.entries).counts());
        if let Some(mut report) = Report::of(&journal) {
            // The app asks before it exits, so the journal is still open.
            if steps_ended && report.outcome == Outcome::Running {
                let has_gaps = report.dropped_events > 0 || self.outlet.has_lost_lines.load(Acquire);
                report.outcome = Outcome::of_findings(&report.findings, has_gaps);
            }
            if report.outcome == Outcome::Running {
                report.steps.retain(|step| step.outcome != StepOutcome::Unfinished);
                service.count_steps(&report, report.began_at);
            } else {
                service.count_shutdown(&report, report.began_at);
            }
        }
        totals.families()
    }
}

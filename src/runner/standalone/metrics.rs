//! A runner's metrics in the app's own registry. Like the hub's, they are a function of the journal.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Acquire;

use prometheus::core::{Collector, Desc};
use prometheus::proto::MetricFamily;

use super::spool::Spool;
use crate::export::metrics::Totals;
use crate::export::{Outcome, Report};
use crate::journal::{self, Entry, Event, Exit, Journal, MAX_JOURNAL_BYTES, random_id};
use crate::timeline::{Owners, StepOutcome, service_name};

pub(super) struct Metrics {
    spool: Arc<Spool>,
    start: u64,
    steps_ended: Arc<AtomicBool>,
    /// Counters start again with each process, so each is a store of its own.
    store: String,
    started_at: f64,
    /// One name is enough for the registry to refuse a second runner.
    description: Desc,
}

impl Metrics {
    /// The metrics of the journal that begins at byte `start`.
    pub fn new(spool: Arc<Spool>, start: u64, steps_ended: Arc<AtomicBool>) -> prometheus::Result<Self> {
        let description = Desc::new("lastgasp_starts_total".into(), "Starts.".into(), Vec::new(), HashMap::new())?;
        Ok(Self { spool, start, steps_ended, store: random_id(), started_at: journal::now(), description })
    }

    fn read(&self) -> io::Result<Journal> {
        let (mut file, mut bytes) = (File::open(&self.spool.path)?, Vec::new());
        file.seek(SeekFrom::Start(self.start))?;
        file.take(MAX_JOURNAL_BYTES as u64).read_to_end(&mut bytes)?;
        // A line may be on its way.
        bytes.truncate(memchr::memrchr(b'\n', &bytes).unwrap_or(0));
        Ok(Journal::parse(&bytes))
    }
}

impl Collector for Metrics {
    fn desc(&self) -> Vec<&Desc> {
        vec![&self.description]
    }

    fn collect(&self) -> Vec<MetricFamily> {
        let steps_ended = self.steps_ended.load(Acquire);
        let Ok(mut journal) = self.read() else { return Vec::new() };
        // Heartbeats go on after the last step, and would move figures that are final.
        journal.entries.retain(|entry| entry.event != Event::Alive);
        if let Some(last) = journal.entries.last().filter(|_| steps_ended) {
            let exit = Event::Exit(Exit { supervisor: true, ..Exit::default() });
            let has_exit = matches!(last.event, Event::Exit(_));
            journal.entries.extend((!has_exit).then_some(Entry::at(last.t, exit)));
        }

        let (entries, mut totals) = (journal::last_life(&journal.entries), Totals::new(self.store.clone()));
        let service = totals.service(service_name(entries).unwrap_or_default());
        service.count_start(self.started_at);
        service.set_signal_owners(&Owners::of(entries).counts());
        let Some(mut report) = Report::of(&journal) else { return totals.families() };
        let is_open = report.outcome == Outcome::Running;
        report.steps.retain(|step| !is_open || step.outcome != StepOutcome::Unfinished);
        service.count_shutdown(&report, report.began_at);

        let mut families = totals.families();
        families.retain(|family| !(is_open && family.name().contains("_shutdown")));
        families
    }
}

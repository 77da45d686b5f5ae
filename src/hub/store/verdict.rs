//! Judges a journal, and survives a rule that panics on it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::export::Report;
use crate::hub::log;
use crate::journal::{Entry, Event, Journal, Lost};

/// All that closing a shutdown needs from its journal.
#[derive(Debug)]
pub struct Verdict {
    /// How many bytes were judged.
    pub(super) length: usize,
    /// The time of the `lost` that ends the journal, if one does.
    pub(super) lost_at: Option<f64>,
    /// None if no shutdown has begun.
    pub(super) report: Option<Report>,
}

impl Verdict {
    pub(super) fn of(id: &str, journal: &Journal) -> Self {
        let lost = journal.entries.last().filter(|entry| matches!(entry.event, Event::Lost(_)));
        Self { length: 0, lost_at: lost.map(|entry| entry.t), report: judged(id, journal, Report::of) }
    }
}

/// What `rules` make of the journal `id`. If they panic, it is a shutdown of which only the start is known, and so
/// unverified. Otherwise its sender, which tries until it has an answer, would bring the hub down again and again.
pub fn judged<T>(id: &str, journal: &Journal, rules: impl Fn(&Journal) -> Option<T>) -> Option<T> {
    contained(|| rules(journal)).unwrap_or_else(|| {
        log::warn(format_args!("the shutdown {id} is unverified, because a bug in lastgasp kept it from being judged"));
        let is_start = |entry: &&Entry| matches!(entry.event, Event::Launch(_) | Event::Begin(_));
        let mut entries: Vec<_> = journal.entries.iter().filter(is_start).cloned().collect();
        entries.push(Entry::at(journal.entries.last()?.t, Event::Lost(Lost { unheard: true })));
        contained(|| rules(&Journal { entries, ..Journal::default() })).flatten()
    })
}

/// None if `work` panics.
pub(super) fn contained<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

//! Any bytes, through the readers, the timeline, the findings and every renderer.

use std::io::Write;

use crate::export::metrics::Totals;
use crate::export::otlp::trace::Trace;
use crate::export::text::{Full, Summary};
use crate::export::{Report, html};
use crate::journal::{Journal, JournalFile};

/// Panics if `bytes` break an invariant.
pub fn fuzz(bytes: &[u8]) {
    let file = JournalFile::in_memory().unwrap();
    file.writer().file().write_all(bytes).unwrap();
    render(&file.read().unwrap());
    render(&Journal::parse(bytes));
}

fn render(journal: &Journal) {
    let Some(report) = Report::of(journal) else { return };
    assert!(report.extent().is_finite());
    assert_eq!(report.tree().len(), report.steps.len());

    for text in [Full(&report).to_string(), Summary(&report).to_string()] {
        // Our own colours are the only escapes.
        assert!(!text.chars().any(|letter| letter.is_control() && !"\n\u{1b}".contains(letter)), "{text:?}");
    }
    assert!(!html::report(&report).contains("<script"));
    assert!(report.to_json().ends_with("}\n"));

    let mut totals = Totals::default();
    totals.service(&report.service).count_shutdown(&report, 0.0);
    assert!(totals.into_text().count() > 0);
    assert!(Trace::of("id", journal, &[]).is_some_and(|trace| trace.requests(0, 512).count() > 0));
}

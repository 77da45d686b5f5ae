//! Any bytes, through the reader, the timeline, the findings and every renderer. `scripts/fuzz` runs it.
#![no_main]

use lastgasp::export::metrics::Totals;
use lastgasp::export::text::{Full, Summary};
use lastgasp::export::trace::Trace;
use lastgasp::export::{Report, html};
use lastgasp::journal::Journal;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let journal = Journal::parse(bytes);
    let Some(report) = Report::of(&journal) else { return };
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
    assert!(Trace::of("id", &journal).is_some_and(|trace| !trace.spans.is_empty()));
});

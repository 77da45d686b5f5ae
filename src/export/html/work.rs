//! The requests, jobs and exercises as bars on the steps' time axis.

use maud::{Markup, html};

use super::{class, waterfall_head};
use crate::export::text::Inert;
use crate::export::{Report, ReportWork};
use crate::timeline::span;

/// More rows than these would push the steps out of sight.
const MAX_SHOWN: usize = 20;

pub(super) fn section(report: &Report) -> Markup {
    let notable = ReportWork::notable(&report.work, MAX_SHOWN);
    html! {
        @if !notable.is_empty() {
            section #work {
                h2 { "Work in flight" }
                (table(&notable, report.extent()))
                @if notable.len() < report.work.len() {
                    details {
                        summary { "All " (report.work.len()) " that are listed" }
                        (table(&Vec::from_iter(&report.work), report.extent()))
                    }
                }
            }
        }
    }
}

fn table(rows: &[&ReportWork], extent: f64) -> Markup {
    let percent = |seconds: f64| (seconds / extent * 100.0).clamp(0.0, 100.0);
    html! {
        table.waterfall {
            (waterfall_head(["Work", "Status", "Fate"], extent))
            tbody {
                @for work in rows {
                    @let from = percent(work.start_seconds);
                    tr.(class(work.tone())) {
                        td.name { (Inert(&work.name)) }
                        td.time {
                            div.track {
                                i.ran style=(format!("--from:{from:.2}%;width:{:.2}%", percent(work.end_seconds()) - from)) {}
                            }
                            @for line in work.error.iter().flat_map(|error| error.lines()) { small.error { (Inert(line)) } }
                        }
                        td.number.took { (span(work.duration_seconds)) }
                        td.number.answer { @if let Some(status) = work.status { (status) } }
                        td.result { (work.verdict()) }
                    }
                }
            }
        }
    }
}

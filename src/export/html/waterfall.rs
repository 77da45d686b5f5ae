//! The steps as bars on one time axis, each in front of its timeout.

use std::collections::HashSet;

use maud::{Markup, html};

use super::{class, folded, waterfall_head};
use crate::export::rows::{self, Row, Tone};
use crate::export::text::Inert;
use crate::export::{Outcome, Report};
use crate::timeline::{StepOutcome, span};

/// Deeper steps would have no room left for their names.
const MAX_INDENT: usize = 8;

const SHOWN_ERROR_CHARACTERS: usize = 200;

pub(super) fn section(report: &Report) -> Markup {
    let all = rows::all(report);
    let notable = rows::notable(&all);
    let shown: HashSet<_> = notable.iter().map(|row| row.position).collect();
    html! {
        section #steps {
            h2 { "Steps" }
            @if all.is_empty() {
                p.quiet { "No step was recorded." }
            } @else if notable.len() == all.len() {
                (table(report, &all, |_| true))
            } @else {
                p.quiet { (notable.len()) " of " (all.len()) " steps: those at fault, and the longest." }
                (table(report, &notable, |_| true))
                details {
                    summary { "All " (all.len()) " steps" }
                    (table(report, &all, |row| !shown.contains(&row.position)))
                }
            }
            @if report.steps.iter().any(|step| step.timeout_seconds.is_some()) {
                small.legend { "A bar is the time that a step ran. The grey band is its timeout, which ends at the mark." }
            }
        }
    }
}

/// A step may be in two tables, and `is_target` says whether a finding's link leads to this one.
fn table(report: &Report, rows: &[Row], is_target: impl Fn(&Row) -> bool) -> Markup {
    let extent = report.extent();
    // With one owner, naming it on every row says nothing.
    let several_owners = report.steps.iter().filter_map(|step| step.owner.as_ref()).collect::<HashSet<_>>().len() > 1;
    html! {
        table.waterfall {
            (waterfall_head(["Step", "Timeout", "Outcome"], extent))
            tbody {
                @for row in rows {
                    @let step = row.step;
                    @let anchor = (row.finding.is_some() && is_target(row)).then(|| format!("step-{}", row.position));
                    @let is_running = report.outcome == Outcome::Running && step.outcome == StepOutcome::Unfinished;
                    @let tone = if is_running && row.finding.is_none() { Tone::Risky } else { row.tone() };
                    tr.(class(tone)) id=[anchor] {
                        td.name style=[(row.depth > 0).then(|| format!("--depth:{}", row.depth.min(MAX_INDENT)))] {
                            (Inert(&step.label()))
                            @if let Some(owner) = step.owner.as_ref().filter(|_| several_owners) {
                                small { "for " (Inert(owner)) }
                            }
                            @if let Some(instance) = &step.instance { small { "instance " (Inert(instance)) } }
                            @if let Some(note) = &step.note { small { (Inert(note)) } }
                        }
                        td.time {
                            (bars(row, extent))
                            @if let Some(error) = &step.error { div.error { (folded(error, SHOWN_ERROR_CHARACTERS)) } }
                        }
                        td.number.took { @if step.outcome != StepOutcome::Skipped { (span(step.duration_seconds)) } }
                        td.number.limit { @if let Some(timeout) = step.timeout_seconds { (span(timeout)) } }
                        td.result { @if is_running { "running" } @else { (row.verdict()) } }
                    }
                }
            }
        }
    }
}

/// The track cuts off a timeout that reaches past the axis, so only one that falls on it shows its end.
fn bars(Row { step, .. }: &Row, extent: f64) -> Markup {
    let percent = |seconds: f64| (seconds / extent * 100.0).min(200.0);
    let place = |seconds| format!("--from:{:.2}%;width:{:.2}%", percent(step.start_seconds), percent(seconds));
    html! {
        div.track title={ "at " (span(step.start_seconds)) } {
            @if step.outcome != StepOutcome::Skipped { i.ran style=(place(step.duration_seconds)) {} }
            @if let Some(timeout) = step.timeout_seconds { i.allowed style=(place(timeout)) {} }
        }
    }
}

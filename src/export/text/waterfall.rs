//! The steps as bars on one time axis.

use std::fmt::{self, Formatter};

use textwrap::core::display_width;

use super::{DIM, Inert, style};
use crate::export::{Report, ReportStep, rows};
use crate::timeline::{StepOutcome, count, span};

const BAR_CELLS: usize = 28;
const MAX_LABEL_CHARS: usize = 44;
const MAX_INDENT: usize = 6;

pub(super) fn write(out: &mut Formatter<'_>, report: &Report) -> fmt::Result {
    if report.steps.is_empty() {
        return Ok(());
    }
    let rows = rows::notable(&rows::all(report));
    let labels: Vec<_> = rows.iter().map(|row| label(row.step, row.depth)).collect();
    let width = labels.iter().map(|label| display_width(label)).max().unwrap_or(0).max("step".len());
    let extent = report.extent();
    let axis = format!("0 {:─>cells$}", format!(" {}", span(extent)), cells = BAR_CELLS - 2);
    writeln!(out, "\n{DIM}  {:width$}  {axis}  {:>7}  {:>7}{DIM:#}", "step", "took", "timeout")?;
    for (row, label) in rows.iter().zip(&labels) {
        let (step, style, verdict) = (row.step, style(row.tone()), row.verdict());
        let (padding, bar) = (" ".repeat(width - display_width(label)), bar(step, extent));
        let ran = Some(step.duration_seconds).filter(|_| step.outcome != StepOutcome::Skipped);
        let [took, timeout] = [ran, step.timeout_seconds].map(|seconds| seconds.map_or("-".to_owned(), span));
        write!(out, "  {label}{padding}  {style}{bar}{style:#}  {took:>7}  {timeout:>7}  {style}{verdict}{style:#}")?;
        match &step.note {
            Some(note) => writeln!(out, " {DIM}({}){DIM:#}", Inert(note))?,
            None => writeln!(out)?,
        }
    }
    match report.steps.len() - rows.len() {
        0 => Ok(()),
        hidden => writeln!(out, "{DIM}  and {}; --format json or html has them all{DIM:#}", count(hidden, "more step")),
    }
}

/// A long name loses its middle, since siblings differ at the end.
fn label(step: &ReportStep, depth: usize) -> String {
    let mut label: Vec<_> = format!("{}{}", "  ".repeat(depth.min(MAX_INDENT)), Inert(&step.label())).chars().collect();
    if label.len() > MAX_LABEL_CHARS {
        label.splice(MAX_LABEL_CHARS / 2..=label.len() - MAX_LABEL_CHARS / 2, ['…']);
    }
    label.into_iter().collect()
}

/// The time that the step ran, then as dots the rest of its timeout.
fn bar(step: &ReportStep, extent: f64) -> String {
    let cell = |seconds: f64| (seconds / extent * BAR_CELLS as f64).round() as usize;
    let first = cell(step.start_seconds).min(BAR_CELLS - 1);
    let ran = cell(step.start_seconds)..cell(step.start_seconds + step.duration_seconds);
    let allowed = first..cell(step.start_seconds + step.timeout_seconds.unwrap_or(0.0));
    let draw = |at: usize| match at {
        _ if step.outcome == StepOutcome::Skipped => ' ',
        _ if ran.contains(&at) => '█',
        _ if at == first && ran.is_empty() => '▏',
        _ if allowed.contains(&at) => '·',
        _ => ' ',
    };
    (0..BAR_CELLS).map(draw).collect()
}

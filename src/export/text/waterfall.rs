//! The steps as bars on one time axis.

use std::collections::HashSet;
use std::fmt::{self, Formatter};

use textwrap::core::display_width;

use super::{BAD, DIM, GOOD, Inert, RISKY};
use crate::export::{Report, ReportStep};
use crate::timeline::{StepOutcome, count, span};

const BAR_CELLS: usize = 28;
const MAX_LABEL_CHARS: usize = 44;
const MAX_INDENT: usize = 6;

/// A longer list would push the findings off the screen. The JSON and HTML reports have every step.
const MAX_ROWS: usize = 60;

pub(super) fn write(out: &mut Formatter<'_>, report: &Report) -> fmt::Result {
    if report.steps.is_empty() {
        return Ok(());
    }
    let flagged: HashSet<usize> = report.findings.iter().filter_map(|finding| finding.step).collect();
    let rows: Vec<_> =
        notable(report, &flagged).map(|(position, depth)| (position, label(&report.steps[position], depth))).collect();
    let width = rows.iter().map(|(_, label)| display_width(label)).max().unwrap_or(0).max("step".len());
    let extent = report.extent();
    writeln!(
        out,
        "\n{DIM}  {:width$}  0{:>axis$}  {:>7}  {:>7}{DIM:#}",
        "step",
        span(extent),
        "took",
        "timeout",
        axis = BAR_CELLS - 1
    )?;
    for (position, label) in &rows {
        let step = &report.steps[*position];
        let style = match step.outcome {
            StepOutcome::Ok if flagged.contains(position) => RISKY,
            StepOutcome::Ok => GOOD,
            StepOutcome::Skipped => DIM,
            _ => BAD,
        };
        let padding = " ".repeat(width - display_width(label));
        let (took, timeout) = (span(step.duration_seconds), step.timeout_seconds.map_or("-".to_owned(), span));
        let (bar, outcome) = (bar(step, extent), step.outcome.as_str());
        write!(out, "  {label}{padding}  {style}{bar}{style:#}  {took:>7}  {timeout:>7}  {style}{outcome}{style:#}")?;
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

/// The rows to show, in tree order: steps at fault first, then the longest.
fn notable(report: &Report, flagged: &HashSet<usize>) -> impl Iterator<Item = (usize, usize)> {
    let mut positions: Vec<usize> = (0..report.steps.len()).collect();
    if positions.len() > MAX_ROWS {
        let weight =
            |position: &usize| (flagged.contains(position), report.steps[*position].duration_seconds.to_bits());
        positions.select_nth_unstable_by_key(MAX_ROWS, |position| (std::cmp::Reverse(weight(position)), *position));
    }
    let shown: HashSet<usize> = positions.into_iter().take(MAX_ROWS).collect();
    report.tree().into_iter().filter(move |(position, _)| shown.contains(position))
}

fn label(step: &ReportStep, depth: usize) -> String {
    let label = format!("{}{}", "  ".repeat(depth.min(MAX_INDENT)), Inert(&step.label()));
    match label.chars().count() {
        ..=MAX_LABEL_CHARS => label,
        _ => label.chars().take(MAX_LABEL_CHARS - 1).chain(['…']).collect(),
    }
}

/// The time that the step ran, then as dots the rest of its timeout.
fn bar(step: &ReportStep, extent: f64) -> String {
    let cell = |seconds: f64| (seconds / extent * BAR_CELLS as f64).round() as usize;
    let first = cell(step.start_seconds).min(BAR_CELLS - 1);
    let ran = first..cell(step.start_seconds + step.duration_seconds);
    let allowed = first..cell(step.start_seconds + step.timeout_seconds.unwrap_or(0.0));
    let draw = |at: usize| match at {
        _ if step.outcome == StepOutcome::Skipped => ' ',
        _ if ran.contains(&at) => '█',
        _ if at == first => '▏',
        _ if allowed.contains(&at) => '·',
        _ => ' ',
    };
    (0..BAR_CELLS).map(draw).collect()
}

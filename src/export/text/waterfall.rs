//! The work in flight and the steps, as bars on one time axis.

use std::fmt::{self, Formatter};

use textwrap::core::display_width;

use super::{DIM, Inert, style};
use crate::export::rows::{self, Row};
use crate::export::{Report, ReportStep, ReportWork};
use crate::timeline::{StepOutcome, count, span};

const BAR_CELLS: usize = 28;
const MAX_LABEL_CHARS: usize = 44;
const MAX_WORK_ROWS: usize = 12;
const MAX_INDENT: usize = 6;

pub(super) fn write(out: &mut Formatter<'_>, report: &Report) -> fmt::Result {
    let rows = rows::notable(&rows::all(report));
    let work = ReportWork::notable(&report.work, MAX_WORK_ROWS);
    let step_labels: Vec<_> = rows.iter().map(|row| label(&row.step.label(), row.depth)).collect();
    let work_labels: Vec<_> = work.iter().map(|work| label(&work.name, 0)).collect();
    let widest = step_labels.iter().chain(&work_labels).map(|label| display_width(label)).max();
    let width = widest.unwrap_or(0).max("step".len());
    write_work(out, report, &work, &work_labels, width)?;
    write_steps(out, report, &rows, &step_labels, width)
}

fn axis(extent: f64) -> String {
    format!("0 {:─>cells$}", format!(" {}", span(extent)), cells = BAR_CELLS - 2)
}

fn write_work(
    out: &mut Formatter<'_>,
    report: &Report,
    rows: &[&ReportWork],
    labels: &[String],
    width: usize,
) -> fmt::Result {
    if rows.is_empty() {
        return Ok(());
    }
    let extent = report.extent();
    writeln!(out, "\n{DIM}  {:width$}  {}  {:>7}  {:>7}{DIM:#}", "work", axis(extent), "took", "status")?;
    for (work, label) in rows.iter().zip(labels) {
        let style = style(work.tone());
        let padding = " ".repeat(width - display_width(label));
        let bar = work_bar(work, extent);
        let took = span(work.duration_seconds);
        let status = work.status.map_or("-".to_owned(), |status| status.to_string());
        writeln!(
            out,
            "  {label}{padding}  {style}{bar}{style:#}  {took:>7}  {status:>7}  {style}{}{style:#}",
            work.verdict()
        )?;
    }
    match report.work.len() - rows.len() {
        0 => Ok(()),
        hidden => writeln!(out, "{DIM}  and {hidden} more; --format json or html has them{DIM:#}"),
    }
}

fn write_steps(out: &mut Formatter<'_>, report: &Report, rows: &[Row], labels: &[String], width: usize) -> fmt::Result {
    if rows.is_empty() {
        return Ok(());
    }
    let extent = report.extent();
    writeln!(out, "\n{DIM}  {:width$}  {}  {:>7}  {:>7}{DIM:#}", "step", axis(extent), "took", "timeout")?;
    for (row, label) in rows.iter().zip(labels) {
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
fn label(name: &str, depth: usize) -> String {
    let mut label: Vec<_> = format!("{}{}", "  ".repeat(depth.min(MAX_INDENT)), Inert(name)).chars().collect();
    if label.len() > MAX_LABEL_CHARS {
        label.splice(MAX_LABEL_CHARS / 2..=label.len() - MAX_LABEL_CHARS / 2, ['…']);
    }
    label.into_iter().collect()
}

fn cell_at(seconds: f64, extent: f64) -> usize {
    (seconds / extent * BAR_CELLS as f64).round() as usize
}

/// The time that the step ran, then as dots the rest of its timeout.
fn bar(step: &ReportStep, extent: f64) -> String {
    let cell = |seconds| cell_at(seconds, extent);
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

/// The time from the signal until it ended. An arrow marks work that began before the signal.
fn work_bar(work: &ReportWork, extent: f64) -> String {
    let cell = |seconds| cell_at(seconds, extent);
    let first = cell(work.start_seconds).min(BAR_CELLS - 1);
    let ran = first..cell(work.end_seconds());
    let draw = |at: usize| match at {
        0 if work.start_seconds < 0.0 => '◀',
        _ if ran.contains(&at) => '█',
        _ if at == first => '▏',
        _ => ' ',
    };
    (0..BAR_CELLS).map(draw).collect()
}

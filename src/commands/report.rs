//! `lastgasp report`.

use std::path::PathBuf;

use anyhow::{Context, bail};
use clap::Args;

use super::output::Output;
use crate::console::say;
use crate::export::Report;
use crate::journal::Journal;

const HELP: &str = "\
Exits 0, 1 on a finding, or 2 when the file holds no shutdown or its outcome is unverified.

Example:
  lastgasp report --format html shutdown.jsonl > shutdown.html";

#[derive(Args)]
#[command(after_help = HELP)]
pub(super) struct ReportArguments {
    #[command(flatten)]
    output: Output,
    /// The journal file
    journal: PathBuf,
}

impl ReportArguments {
    pub(super) fn execute(self) -> anyhow::Result<u8> {
        self.output.print(&self.read().with_context(|| self.journal.display().to_string())?)
    }

    fn read(&self) -> anyhow::Result<Report> {
        // The error's own text has its cause in it.
        let journal = Journal::read(&self.journal).map_err(|error| anyhow::anyhow!("{error}"))?.closed();
        let mut problems = Vec::from_iter(journal.first_problem.clone());
        let report = Report::of(&journal);
        if report.as_ref().is_none_or(|report| report.steps.is_empty()) && !journal.unknown_events.is_empty() {
            let names: Vec<_> = journal.unknown_events.iter().map(|name| format!("`{name}`")).collect();
            problems.push(format!("lines whose `event` is unknown: {}", names.join(", ")));
        }
        let Some(report) = report else {
            problems.insert(0, "no `begin` event".to_owned());
            bail!("no shutdown began after the service last started ({})", problems.join("; "));
        };
        if !problems.is_empty() {
            say(format_args!("{}: skipped {}", self.journal.display(), problems.join("; ")));
        }
        Ok(report)
    }
}

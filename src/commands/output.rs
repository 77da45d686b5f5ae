//! How `check` and `report` print a report.

use clap::{Args, ValueEnum};

use super::UNABLE;
use crate::console::{print, print_plain};
use crate::export::text::Full;
use crate::export::{Outcome, Report, html};
use crate::findings::Severity;

#[derive(Args)]
pub(super) struct Output {
    /// How to print the report
    #[arg(long, env = "LASTGASP_FORMAT", default_value = "text")]
    format: Format,
    /// Exit 1 on a finding that is at least this bad
    #[arg(long, env = "LASTGASP_FAIL_ON", value_name = "SEVERITY", default_value = "error")]
    fail_on: FailOn,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Html,
}

#[derive(Clone, Copy, ValueEnum)]
enum FailOn {
    Error,
    Warning,
}

impl Output {
    /// Prints `report` on stdout, and gives the exit status.
    pub(super) fn print(&self, report: &Report) -> anyhow::Result<u8> {
        match self.format {
            Format::Text => print(Full(report)),
            Format::Json => print_plain(report.to_json().as_bytes()),
            Format::Html => print_plain(html::report(report).as_bytes()),
        }?;
        Ok(self.status(report))
    }

    /// The exit status for `report`.
    pub(super) fn status(&self, report: &Report) -> u8 {
        let severity = match self.fail_on {
            FailOn::Error => Severity::Error,
            FailOn::Warning => Severity::Warning,
        };
        if report.has(severity) {
            return 1;
        }
        if report.outcome == Outcome::Unverified { UNABLE } else { 0 }
    }
}

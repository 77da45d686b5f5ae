//! What `run` says when the app has ended.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;

use crate::console::{say, tell};
use crate::export::Report;
use crate::export::text::Summary;
use crate::findings::leftovers;
use crate::journal::Journal;
use crate::supervisor::AppJournal;

/// Kubernetes shows this file in the pod's status, and keeps this much of it.
const TERMINATION_LOG: &str = "/dev/termination-log";
const TERMINATION_LOG_BYTES: usize = 4096;

/// Writes the summary and the report. Returns whether there was a shutdown.
pub(super) fn write(journal: &AppJournal, content: &Journal, report_file: Option<&Path>) -> anyhow::Result<bool> {
    let Some(report) = Report::of(content) else {
        if !journal.is_shared() {
            leftovers(&content.entries).for_each(say);
        }
        anyhow::ensure!(report_file.is_none(), "the app ended without a shutdown");
        return Ok(false);
    };
    if let Some(path) = report_file
        && let Err(error) = std::fs::write(path, report.to_json())
    {
        say(format_args!("cannot write the report to {}: {error}", path.display()));
    }
    if !journal.is_shared() {
        announce(&report);
    }
    Ok(true)
}

fn announce(report: &Report) {
    let summary = Summary(report).to_string();
    // What the app wrote there itself stays, and keeps its room.
    if let Ok(mut log) = OpenOptions::new().append(true).open(TERMINATION_LOG) {
        let room = TERMINATION_LOG_BYTES.saturating_sub(log.metadata().map_or(0, |metadata| metadata.len() as usize));
        let plain = anstream::adapter::strip_str(&summary).to_string();
        let _ = log.write_all(&plain.as_bytes()[..plain.floor_char_boundary(room)]);
    }
    tell(summary);
}

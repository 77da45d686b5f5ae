//! The one line at start-up that says whether probe, journal and hub are working.

use std::fmt::Display;
use std::net::SocketAddr;

use crate::console::say;
use crate::supervisor::Prepared;

/// The line up to the hub's part, until it has been said.
pub(super) struct StatusLine(Option<String>);

impl StatusLine {
    pub(super) fn new(prepared: &Prepared, serving: Option<SocketAddr>) -> Self {
        let probe = prepared.probe_skipped.as_ref().map_or("ok".to_owned(), |why| format!("skipped ({why:#})"));
        let journal = prepared.journal.as_ref().map_or_else(|why| format!("failed ({why})"), |_| "ok".to_owned());
        let serving = serving.map(|address| format!("serving http://{address}, ")).unwrap_or_default();
        Self(Some(format!("running {}: {serving}probe {probe}, journal {journal}", prepared.service)))
    }

    /// Says the line, ending in `hub`, unless it has been said.
    pub(super) fn say(&mut self, hub: impl Display) {
        if let Some(start) = self.0.take() {
            say(format_args!("{start}, {hub}"));
        }
    }
}

//! The one line at start-up that says how much of the app is seen, and whether journal and hub are working.

use std::fmt::Display;
use std::net::SocketAddr;

use crate::console::say;
use crate::supervisor::Prepared;

/// The line up to the hub's part, until it has been said.
pub(super) struct StatusLine(Option<String>);

impl StatusLine {
    pub(super) fn new(prepared: &Prepared, serving: Option<SocketAddr>) -> Self {
        let journal = prepared.journal.as_ref().map_or_else(|why| format!("failed ({why})"), |_| "ok".to_owned());
        let serving = serving.map(|address| format!("serving http://{address}, ")).unwrap_or_default();
        Self(Some(format!("running {}: {serving}{}, journal {journal}", prepared.service, view(prepared))))
    }

    /// Says the line, ending in `hub`, unless it has been said.
    pub(super) fn say(&mut self, hub: impl Display) {
        if let Some(start) = self.0.take() {
            say(format_args!("{start}, {hub}"));
        }
    }
}

/// Which runtime is seen, and how deeply.
fn view(prepared: &Prepared) -> String {
    let skipped = prepared.probe_skipped.as_ref().map(|why| format!(", probe skipped ({why:#})")).unwrap_or_default();
    let Some(tooling) = prepared.runtime else { return format!("no known runtime, seen from outside{skipped}") };
    let runtime = tooling.runtime().name;
    if prepared.has_probe {
        return format!("{runtime}, seen from inside by its probe");
    }
    let more = tooling.outside_view().map(|view| format!(" and by {view}")).unwrap_or_default();
    format!("{runtime}, seen from outside{more}{skipped}")
}

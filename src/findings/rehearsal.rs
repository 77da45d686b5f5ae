//! What a report says of a rehearsal's work, where that is no fault of the app's.

use std::collections::BTreeSet;

use super::prelude::*;
use crate::journal::LoadStop;

/// The work that went wrong before the signal, and so tested nothing.
pub(super) fn misfires(timeline: &Timeline) -> Vec<String> {
    let rehearsal = &timeline.outside.rehearsal;
    let mut sentences = BTreeSet::new();
    for request in rehearsal.rejected() {
        let fate = match request.status {
            Some(status) if request.state != WorkState::Cut => format!("was answered {status}"),
            _ => format!("was cut off ({})", request.error.unwrap_or("no answer")),
        };
        let hint = match request.status {
            Some(401 | 403) => "; pass credentials with --header",
            Some(400 | 411 | 415 | 422) => "; check its body and headers",
            Some(404 | 405) => "; check its method and path",
            _ => "",
        };
        sentences.insert(format!("{} {fate} before the signal, so it tested nothing{hint}", request.name));
    }
    for exercise in rehearsal.broken() {
        let status = exercise.end.map(|(_, code)| code).unwrap_or_default();
        let program = exercise.program;
        sentences.insert(format!(
            "the exercise {program} ended with status {status} before the signal, so it tested nothing"
        ));
    }
    sentences.into_iter().collect()
}

/// How each load ended, and the requests that are in no count.
pub(super) fn load_notes(timeline: &Timeline) -> Vec<String> {
    let rehearsal = &timeline.outside.rehearsal;
    let mut notes = Vec::new();
    for load in &rehearsal.loads {
        let until = match load.stopped {
            Some(LoadStop::Readiness) => "readiness failed",
            Some(LoadStop::Listener) => "the listener closed",
            _ => continue,
        };
        let connections = count(load.connections as usize, "connection");
        let mut note = format!("{} was sent on {connections} until {until}", clip(&load.name));
        if load.refused > 0 {
            note += &format!("; {} refused, which is no fault", count(load.refused as usize, "new connection"));
        }
        notes.push(note);
    }
    if !rehearsal.retried.is_empty() {
        notes.push(format!(
            "{} arrived just as the app closed an idle connection. A load balancer retries such a request, but not a \
             POST. To be safe, fail readiness first, or use `run --drain-delay`",
            count(rehearsal.retried.len(), "request")
        ));
    }
    notes
}

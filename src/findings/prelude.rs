//! What nearly every rule uses.

pub(super) use super::Severity;
pub(super) use super::rule::{Basis, Earlier, Fault, Rule, Sighting, innermost};
pub(super) use super::whereabouts::{Whereabouts, raised_at};
pub(super) use crate::journal::{
    Frame, HolderKind, Key, Leaving, Moment, Process, Resource, ThreadRole, WorkKind, WorkState,
};
pub(super) use crate::runtimes::Advice;
pub(super) use crate::timeline::{
    Conclusion, Fact, Owner, ProcessRole, StepOutcome, TimedStep, Timeline, Watched, WorkItem, clip, count,
    holders_in_words, list, seconds, span,
};

/// The shutdown's signal, for a sentence.
pub(super) fn the_signal<'t>(timeline: &Timeline<'t>) -> &'t str {
    clip(timeline.signal.unwrap_or("the signal"))
}

/// ` (app.js:7)`, or nothing.
pub(super) fn in_brackets(at: Option<&str>) -> String {
    at.map(|at| format!(" ({})", clip(at))).unwrap_or_default()
}

/// The line that ended a process, such as `stop (app.js:7)`.
pub(super) fn exit_place(leaving: &Leaving) -> Option<String> {
    let at = leaving.at.as_deref();
    match &leaving.function {
        Some(function) => Some(format!("{}{}", clip(function), in_brackets(at))),
        None => Some(clip(at?).to_owned()),
    }
}

/// ` at stop (app.js:7)`, or nothing.
pub(super) fn at_exit_place(leaving: &Leaving) -> String {
    exit_place(leaving).map(|place| format!(" at {place}")).unwrap_or_default()
}

/// An error or a note, ready for a full stop. A long one loses its middle; its step has all of it.
pub(super) fn quoted(text: &str) -> String {
    const HEAD_BYTES: usize = 160;
    const TAIL_BYTES: usize = 80;
    let text = text.trim_end().trim_end_matches('.');
    if text.len() <= HEAD_BYTES + TAIL_BYTES {
        return text.to_owned();
    }
    format!(
        "{} [...] {}",
        &text[..text.floor_char_boundary(HEAD_BYTES)],
        &text[text.floor_char_boundary(text.len() - TAIL_BYTES)..]
    )
}

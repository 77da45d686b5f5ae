//! Says where a thread was or an error came from, by function and line.

use super::prelude::*;
use crate::journal::{Thread, ThreadState};

/// A message names this many of the app's frames, and the finding's stack has the rest.
const NAMED_FRAMES: usize = 3;
const NAMED_THREADS: usize = 3;
/// No further thread is named once the sentences are this long.
const ENOUGH_BYTES: usize = 220;

/// The threads that a finding is about, the most telling first.
#[derive(Default)]
pub(super) struct Whereabouts<'t> {
    /// A stack that came with the fault itself.
    frames: &'t [Frame],
    threads: Vec<&'t Thread>,
    /// The first thread is what the sentence before spoke of.
    starts_with_subject: bool,
}

impl<'t> Whereabouts<'t> {
    /// Threads that the message has not spoken of yet.
    pub(super) fn of_others(threads: impl IntoIterator<Item = &'t Thread>) -> Self {
        let mut threads: Vec<_> = threads.into_iter().collect();
        // An idle thread of a library says nothing beside one that is in the app's code.
        if threads.first().is_some_and(|thread| is_in_the_app(&thread.frames)) {
            threads.retain(|thread| is_in_the_app(&thread.frames));
        }
        Self { threads, ..Self::default() }
    }

    /// The threads of the step, handler or job that the message is about.
    pub(super) fn of_subject(threads: impl IntoIterator<Item = &'t Thread>) -> Self {
        Self { threads: threads.into_iter().collect(), starts_with_subject: true, ..Self::default() }
    }

    pub(super) fn of_frames(frames: &'t [Frame]) -> Self {
        Self { frames, ..Self::default() }
    }

    pub(super) fn of_step(timeline: &Timeline<'t>, step: &TimedStep<'t>) -> Self {
        let linked = timeline.threads.in_step(step.pid, step.id);
        if !step.stack.is_empty() && step.outcome != StepOutcome::Error {
            return Self::of_frames(step.stack);
        }
        if !step.open {
            return Self::of_subject(linked.iter().copied());
        }
        // Whoever looks from outside does not know the steps, but sees what blocks one.
        let in_process = timeline.threads.in_process(step.pid.or(timeline.main_pid()));
        let blocking = in_process.iter().copied().find(|thread| blocks_the_loop(timeline.runtime_of(step.pid), thread));
        match (blocking, linked) {
            (Some(thread), _) => Self::of_subject([thread]),
            (None, []) if step.pid.is_none() => Self::of_service(timeline),
            (None, []) => Self::of_others(in_process.into_iter().filter(|thread| thread.step.is_none())),
            (None, linked) => Self::of_subject(linked.iter().copied()),
        }
    }

    /// The most telling threads of every process that has not left.
    pub(super) fn of_service(timeline: &Timeline<'t>) -> Self {
        let has_left = |pid| timeline.inside.probed(pid).is_some_and(|process| process.leaving.is_some());
        let remaining = timeline.threads.processes().filter(|&pid| !has_left(pid));
        let mut threads: Vec<_> = remaining.flat_map(|pid| timeline.threads.in_process(pid)).collect();
        threads.sort_by_key(|thread| crate::timeline::rank(thread));
        Self::of_others(threads)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.frames.is_empty() && self.threads.is_empty()
    }

    /// The stack for the finding.
    pub(super) fn stack(&self) -> Vec<Frame> {
        self.threads.first().map_or(self.frames, |thread| &thread.frames).to_vec()
    }

    /// Sentences such as ` It was waiting in read, at flush (db.py:9).`, or nothing.
    pub(super) fn sentences(&self) -> String {
        let mut text =
            place(self.frames, None, NAMED_FRAMES).map(|place| format!(" It was{place}.")).unwrap_or_default();
        for (position, thread) in self.threads.iter().take(NAMED_THREADS).enumerate() {
            if text.len() > ENOUGH_BYTES {
                break;
            }
            let subject = match (&thread.name, thread.count) {
                _ if position == 0 && self.starts_with_subject => "It was".to_owned(),
                (_, Some(number @ 2..)) => format!("{number} threads were"),
                (Some(name), _) => format!("The thread {} was", clip(name)),
                (None, _) if thread.role == ThreadRole::Main => "The main thread was".to_owned(),
                (None, _) => "A thread was".to_owned(),
            };
            let state = match thread.state {
                ThreadState::Running => "running",
                ThreadState::Waiting => "waiting",
                ThreadState::Deadlocked => "deadlocked",
            };
            let depth = if position == 0 { NAMED_FRAMES } else { NAMED_FRAMES - 1 };
            text += &format!(" {subject} {state}{}.", place(&thread.frames, Some(thread), depth).unwrap_or_default());
        }
        text
    }
}

/// Whether a thread keeps an event loop from turning.
pub(super) fn blocks_the_loop(runtime: &crate::runtimes::Runtime, thread: &Thread) -> bool {
    runtime.has_event_loop && thread.role == ThreadRole::Main && thread.state == ThreadState::Running
}

/// ` It was raised at flush (db.py:9).`, or nothing.
pub(super) fn raised_at(frames: &[Frame]) -> String {
    place(frames, None, NAMED_FRAMES).map(|place| format!(" It was raised{place}.")).unwrap_or_default()
}

/// ` It was cut at stop (app.js:9).`, or nothing.
pub(super) fn cut_at(frames: &[Frame]) -> String {
    place(frames, None, NAMED_FRAMES).map(|place| format!(" It was cut{place}.")).unwrap_or_default()
}

/// The app's innermost function on a stack. It is the same in the next release, and so can be a label.
pub(super) fn own_function(frames: &[Frame]) -> Option<&str> {
    frames.iter().find(|frame| !frame.library && !frame.function.is_empty()).map(|frame| clip(&frame.function))
}

fn is_in_the_app(frames: &[Frame]) -> bool {
    frames.iter().any(|frame| !frame.library)
}

/// Such as ` in read on 10.0.0.5:5432, at flush (db.py:9), called from stop (app.py:4)`.
fn place(frames: &[Frame], thread: Option<&Thread>, depth: usize) -> Option<String> {
    let first_own = frames.iter().position(|frame| !frame.library);
    // The library function that the app called says more than the innermost one.
    let called =
        first_own.and_then(|position| frames.get(position.checked_sub(1)?)).map(|frame| frame.function.as_str());
    let call = thread.and_then(|thread| thread.call.as_deref()).or(called).filter(|call| !call.is_empty());
    let mut parts = Vec::new();
    if let Some(call) = call {
        let target = thread.and_then(|thread| thread.target.as_deref()).map(|target| format!(" on {}", clip(target)));
        parts.push(format!(" in {}{}", clip(call), target.unwrap_or_default()));
    }
    let mut named = frames.iter().filter(|frame| !frame.library || first_own.is_none()).map(named_frame);
    parts.extend(named.next().map(|frame| format!(" at {frame}")));
    let callers: Vec<_> = named.take(if first_own.is_some() { depth - 1 } else { 0 }).collect();
    if !callers.is_empty() {
        parts.push(format!(" called from {}", list(callers.into_iter())));
    }
    (!parts.is_empty()).then(|| parts.join(","))
}

fn named_frame(frame: &Frame) -> String {
    match (frame.function.as_str(), frame.at.as_deref()) {
        ("", Some(at)) => clip(at).to_owned(),
        (function, at) => format!("{}{}", clip(function), in_brackets(at)),
    }
}

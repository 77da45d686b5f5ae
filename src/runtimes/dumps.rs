//! What the readers of thread dumps share.

use std::collections::HashMap;

use crate::journal::{Frame, Thread};

const MAX_FRAMES: usize = 32;
const MAX_LIBRARY_RUN: usize = 8;

/// A stack for the journal. A long run of library frames is cut, so that the app's frames fit.
pub fn shortened(frames: impl Iterator<Item = Frame>) -> Vec<Frame> {
    let mut frames = frames.peekable();
    let mut kept = Vec::new();
    let mut library_run = 0;
    while let Some(frame) = frames.next()
        && kept.len() < MAX_FRAMES
    {
        library_run = if frame.library { library_run + 1 } else { 0 };
        if library_run <= MAX_LIBRARY_RUN || frames.peek().is_some_and(|caller| !caller.library) {
            kept.push(frame);
        }
    }
    kept
}

/// The library's function that the app's innermost frame called.
pub fn callee_of_app(frames: &[Frame]) -> Option<String> {
    let innermost = frames.iter().position(|frame| !frame.library)?;
    Some(frames[innermost.checked_sub(1)?].function.clone())
}

/// The threads in their order, with those that are at the same place counted in the first.
pub fn counted(threads: impl Iterator<Item = Thread>) -> Vec<Thread> {
    let mut kept: Vec<Thread> = Vec::new();
    let mut positions = HashMap::new();
    for thread in threads {
        let place: Vec<_> = thread.frames.iter().map(|frame| (frame.function.clone(), frame.at.clone())).collect();
        let position = *positions.entry(place).or_insert(kept.len());
        match kept.get_mut(position) {
            Some(first) => first.count = Some(first.count.unwrap_or(1) + 1),
            None => kept.push(thread),
        }
    }
    kept
}

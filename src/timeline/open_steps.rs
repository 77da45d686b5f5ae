//! Finds the step that an `end` closes, in time that does not grow with the number of open steps.

use std::collections::{HashMap, VecDeque};

use super::TimedStep;
use crate::journal::{End, Key};

/// The fields that an `end` gave. Those that it left out match anything.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Pattern<'a> {
    pid: Option<u32>,
    id: Option<&'a Key>,
    component: Option<&'a str>,
    instance: Option<&'a Key>,
    hook: Option<&'a str>,
}

impl<'a> Pattern<'a> {
    fn of(end: &'a End, pid: Option<u32>) -> Self {
        match &end.id {
            Some(id) => Self { pid, id: Some(id), component: None, instance: None, hook: None },
            None => Self {
                pid,
                id: None,
                component: Some(&end.component),
                instance: end.instance.as_ref(),
                hook: end.hook.as_deref(),
            },
        }
    }

    fn shape(&self) -> usize {
        let given = [self.pid.is_some(), self.id.is_some(), self.instance.is_some(), self.hook.is_some()];
        given.into_iter().fold(0, |shape, given| shape * 2 + usize::from(given))
    }

    /// The values that `step` has for this pattern's fields.
    fn project(&self, step: &TimedStep<'a>) -> Self {
        Self {
            pid: self.pid.and(step.pid),
            id: self.id.and(step.id),
            component: self.component.and(Some(step.component)),
            instance: self.instance.and(step.instance),
            hook: self.hook.and(step.hook),
        }
    }
}

/// The steps by one shape of pattern, oldest first.
#[derive(Default)]
struct Index<'a> {
    indexed: usize,
    steps: HashMap<Pattern<'a>, VecDeque<usize>>,
}

#[derive(Default)]
pub(super) struct OpenSteps<'a> {
    /// No step before this position is open.
    oldest: usize,
    /// One for each shape that a journal's `end` events use; most use one.
    indexes: [Index<'a>; 16],
}

impl<'a> OpenSteps<'a> {
    /// The position in `steps` of the oldest open step that `end` matches.
    pub(super) fn take(&mut self, steps: &[TimedStep<'a>], end: &'a End, pid: Option<u32>) -> Option<usize> {
        let pattern = Pattern::of(end, pid);
        // Steps that run one after another need no index.
        self.oldest += steps[self.oldest..].iter().take_while(|step| !step.open).count();
        if pattern.project(steps.get(self.oldest)?) == pattern {
            return Some(self.oldest);
        }
        let index = &mut self.indexes[pattern.shape()];
        for (position, step) in steps.iter().enumerate().skip(index.indexed).filter(|(_, step)| step.open) {
            index.steps.entry(pattern.project(step)).or_default().push_back(position);
        }
        index.indexed = steps.len();
        [pattern, Pattern { pid: None, ..pattern }].iter().find_map(|pattern| {
            let queue = index.steps.get_mut(pattern)?;
            std::iter::from_fn(|| queue.pop_front()).find(|&position| steps[position].open)
        })
    }
}

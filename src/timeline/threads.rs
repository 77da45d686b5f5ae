//! The snapshots of where each process's threads were.

use std::collections::{BTreeMap, HashMap};

use super::Fact;
use crate::journal::{Event, Key, StackSource, Stacks, Thread, ThreadState};

/// What is still telling in the `stacks` events of a shutdown.
#[derive(Debug, Default)]
pub struct Threads<'a> {
    /// The last snapshot of each process. The kernel's counts only where there is no other.
    last: BTreeMap<Option<u32>, &'a Stacks>,
    history: HashMap<Option<u32>, Vec<&'a Stacks>>,
    by_step: HashMap<(Option<u32>, &'a Key), StepThreads<'a>>,
}

/// A step's threads in the last snapshot that shows it.
#[derive(Debug, Default)]
struct StepThreads<'a> {
    line: usize,
    threads: Vec<&'a Thread>,
}

impl<'a> Threads<'a> {
    pub(super) fn of(facts: &[Fact<'a, Event>]) -> Self {
        let mut threads = Self::default();
        for fact in facts {
            let Event::Stacks(stacks) = fact.what else { continue };
            threads.history.entry(fact.pid).or_default().push(stacks);
            let last = threads.last.entry(fact.pid).or_insert(stacks);
            if stacks.source != StackSource::Kernel || last.source == StackSource::Kernel {
                *last = stacks;
            }
            for thread in &stacks.threads {
                let Some(step) = &thread.step else { continue };
                let known = threads.by_step.entry((fact.pid, step)).or_default();
                if std::mem::replace(&mut known.line, fact.line) != fact.line {
                    known.threads.clear();
                }
                known.threads.push(thread);
            }
        }
        threads
    }

    /// The processes that have a snapshot.
    pub fn processes(&self) -> impl Iterator<Item = Option<u32>> {
        self.last.keys().copied()
    }

    /// A process's threads as they were last seen, the most telling first.
    pub fn in_process(&self, pid: Option<u32>) -> Vec<&'a Thread> {
        let mut threads: Vec<_> = self.last.get(&pid).into_iter().flat_map(|stacks| &stacks.threads).collect();
        threads.sort_by_key(|thread| rank(thread));
        threads
    }

    /// The last thread of a process to match, in any snapshot.
    pub fn last_matching(&self, pid: Option<u32>, matches: impl Fn(&Thread) -> bool) -> Option<&'a Thread> {
        self.history.get(&pid)?.iter().rev().flat_map(|stacks| &stacks.threads).find(|thread| matches(thread))
    }

    /// The threads that were last seen to run a step, or that it waited for.
    pub fn in_step(&self, pid: Option<u32>, id: Option<&'a Key>) -> &[&'a Thread] {
        id.and_then(|id| self.by_step.get(&(pid, id))).map_or(&[], |known| &known.threads)
    }
}

/// Lower for a thread that is more likely to be why a process does not end.
pub fn rank(thread: &Thread) -> impl Ord + use<> {
    let only_waits_for_a_child = thread.call.as_deref().is_some_and(|call| ["wait4", "waitid"].contains(&call));
    let is_in_the_app = thread.frames.iter().any(|frame| !frame.library);
    (
        thread.state != ThreadState::Deadlocked,
        !is_in_the_app,
        only_waits_for_a_child,
        thread.role,
        thread.target.is_none(),
    )
}

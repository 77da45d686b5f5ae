//! Says where the app's processes are while its shutdown is slow.

mod descriptors;
mod dying;
mod kernel;
mod tap;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

pub(super) use dying::dump_at_deadline;
use procfs::process::Stat;
pub(super) use tap::StderrTap;

use super::{AppJournal, tree};
use crate::journal::{Entry, Event, StackSource, Stacks, Thread, Unobserved};
use crate::runtimes::tooling::{self, Program};

/// A shutdown that is over sooner costs nothing.
const FIRST_LOOK: Duration = Duration::from_millis(500);

/// The pause grows by half each time, up to this. It is how old the stacks of a force-killed pod can be.
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

/// The last look starts this long before our deadline, so as not to make that late.
const BEFORE_DEADLINE: Duration = Duration::from_millis(200);

/// More workers than these would say nothing new.
const MAX_PROCESSES: usize = 16;

/// Keeps the event inside a line's limit.
const MAX_EVENT_BYTES: usize = 48 << 10;

/// The thread that takes stacks. It ends when this is dropped.
pub(super) struct StackWatch {
    _running: mpsc::Sender<()>,
}

impl StackWatch {
    /// Call this when the app gets the signal.
    pub(super) fn start(journal: Arc<AppJournal>, deadline: Option<Duration>) -> Option<Self> {
        let (running, ended) = mpsc::channel();
        let mut last_look = deadline.and_then(|time| Instant::now().checked_add(time - BEFORE_DEADLINE.min(time / 2)));
        let mut looks = Looks { journal, ended, written: HashMap::new(), refused: HashSet::new() };
        let look = move || {
            let mut pause = FIRST_LOOK;
            loop {
                let next = Instant::now() + pause;
                let next = last_look.take_if(|last| *last <= next).unwrap_or(next);
                if !looks.goes_on_until(next) {
                    return;
                }
                looks.look();
                pause = pause.mul_f32(1.5).min(LONGEST_PAUSE);
            }
        };
        std::thread::Builder::new().name("stacks".to_owned()).spawn(look).ok()?;
        Some(Self { _running: running })
    }
}

struct Looks {
    journal: Arc<AppJournal>,
    ended: mpsc::Receiver<()>,
    written: HashMap<u32, Stacks>,
    /// The processes whose runtime gave no dump.
    refused: HashSet<u32>,
}

impl Looks {
    fn goes_on_until(&self, time: Instant) -> bool {
        self.ended.recv_timeout(time.saturating_duration_since(Instant::now())) == Err(mpsc::RecvTimeoutError::Timeout)
    }

    fn look(&mut self) {
        let descriptors = descriptors::Descriptors::default();
        for (pid, program) in working_processes(&tree::descendants()) {
            let stacks = match self.dump(pid, &program) {
                Some(threads) => Stacks { source: StackSource::Dump, threads },
                None => Stacks { source: StackSource::Kernel, threads: kernel::threads(pid, &descriptors) },
            };
            if !self.goes_on_until(Instant::now()) {
                return;
            }
            if !stacks.threads.is_empty() && self.written.get(&pid) != Some(&stacks) {
                self.journal.record(event(pid, stacks.clone()));
                self.written.insert(pid, stacks);
            }
        }
    }

    fn dump(&mut self, pid: u32, program: &Program) -> Option<Vec<Thread>> {
        if self.refused.contains(&pid) {
            return None;
        }
        let tooling = tooling::of(program)?;
        match tooling.take_stacks(program) {
            Ok(threads) => (!threads.is_empty()).then_some(threads),
            Err(error) => {
                self.refused.insert(pid);
                // A process that has just ended has refused nothing.
                if !Program::of_process(pid).name().is_empty() {
                    self.journal.record(no_stacks(tooling.runtime().name, format!("{error:#}")));
                }
                None
            }
        }
    }
}

/// The app's processes, but for launchers that only wait for one of the others.
fn working_processes(processes: &[Stat]) -> Vec<(u32, Program)> {
    let parents: HashSet<_> = processes.iter().map(|process| process.ppid).collect();
    let working = |process: &Stat| {
        let program = Program::of_process(process.pid as u32);
        let only_waits = parents.contains(&process.pid) && program.launcher().is_some();
        (!only_waits).then_some((process.pid as u32, program))
    };
    processes.iter().filter_map(working).take(MAX_PROCESSES).collect()
}

/// The `stacks` event, with as many of the threads as fit.
fn event(pid: u32, mut stacks: Stacks) -> Entry {
    let mut bytes = 0;
    stacks.threads.retain(|thread| {
        bytes += serde_json::to_vec(thread).map_or(0, |json| json.len() + 1);
        bytes <= MAX_EVENT_BYTES
    });
    Entry::now(Event::Stacks(stacks)).in_process(pid)
}

fn no_stacks(runtime: &str, why: String) -> Entry {
    Entry::now(Event::Unobserved(Unobserved { what: format!("{runtime} stacks"), why, ..Unobserved::default() }))
}

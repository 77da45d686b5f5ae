//! What the Node probe saw inside each process.

use std::collections::{BTreeMap, HashMap};

use super::{Fact, Task, elapsed};
use crate::journal::{Close, Entry, Event, Heard, Holder, Holding, Key, Kill, Leaving, Probe, Resource, Use};

/// The probe's facts.
#[derive(Debug, Default)]
pub struct Inside<'a> {
    /// The Node processes by id, without those that had ended before the shutdown began.
    pub processes: BTreeMap<u32, Probed<'a>>,
    /// What held a process without a probe, as its runner said at the deadline.
    pub after_runner: Option<&'a Holding>,
}

/// One Node process.
#[derive(Debug)]
pub struct Probed<'a> {
    /// Its id.
    pub pid: u32,
    /// What it is.
    pub probe: &'a Probe,
    /// Through what it takes requests or jobs.
    pub serves: Vec<Resource>,
    /// The signals that reached its listeners.
    pub heard: Vec<Fact<'a, Heard>>,
    /// The signals that other Node processes sent it. Each fact's `pid` is the sender.
    pub kills: Vec<Fact<'a, Kill>>,
    /// The listeners that were called, each with the number of its calls that have not finished.
    pub handlers: BTreeMap<&'a Key, usize>,
    /// Those of them that wait for another listener's promise.
    pub joined: Vec<&'a Key>,
    /// Each call that closes something.
    pub closes: Vec<Fact<'a, Close>>,
    /// Each use of something closed.
    pub uses: Vec<Fact<'a, Use>>,
    /// Its requests and jobs, in the order that they were first seen.
    pub tasks: Vec<Task<'a>>,
    /// Each change in what keeps it alive.
    pub holdings: Vec<Fact<'a, Holding>>,
    /// When its event loop last showed that it turns.
    pub last_turn: Option<f64>,
    /// How it ended, if it could say so.
    pub leaving: Option<Fact<'a, Leaving>>,
}

impl<'a> Probed<'a> {
    fn new(pid: u32, probe: &'a Probe) -> Self {
        Self {
            pid,
            probe,
            serves: Vec::new(),
            heard: Vec::new(),
            kills: Vec::new(),
            handlers: BTreeMap::new(),
            joined: Vec::new(),
            closes: Vec::new(),
            uses: Vec::new(),
            tasks: Vec::new(),
            holdings: Vec::new(),
            last_turn: None,
            leaving: None,
        }
    }

    /// The listeners that are still at work.
    pub fn unfinished_handlers(&self) -> impl Iterator<Item = &'a Key> {
        self.handlers.iter().filter(|&(_, &unfinished)| unfinished > 0).map(|(&owner, _)| owner)
    }

    /// What was last seen to keep it alive.
    pub fn holders(&self) -> &'a [Holder] {
        self.holdings.last().map_or(&[], |holding| &holding.what.holders)
    }
}

impl<'a> Inside<'a> {
    pub(super) fn of(entries: &'a [Entry], begin_index: usize) -> Self {
        let mut inside = Self::default();
        let mut task_positions = HashMap::new();
        for (line, entry) in entries.iter().enumerate() {
            let Some(pid) = entry.pid else { continue };
            let moment = Fact { at: elapsed(entries[begin_index].t, entry.t), line, pid: entry.pid, what: &() };
            match &entry.event {
                Event::Probe(probe) => _ = inside.processes.insert(pid, Probed::new(pid, probe)),
                Event::Leaving(_) if line < begin_index => _ = inside.processes.remove(&pid),
                Event::Holding(holding) if !inside.processes.contains_key(&pid) => inside.after_runner = Some(holding),
                Event::Kill(kill) => {
                    if let Some(target) = inside.processes.get_mut(&kill.target) {
                        target.kills.push(moment.of(kill));
                    }
                }
                _ => {}
            }
            let Some(process) = inside.processes.get_mut(&pid) else { continue };
            match &entry.event {
                Event::Serving(serving) if !process.serves.contains(&serving.resource) => {
                    process.serves.push(serving.resource);
                }
                Event::Heard(heard) => process.heard.push(moment.of(heard)),
                Event::Handler(handler) if handler.joined => process.joined.push(&handler.owner),
                Event::Handler(handler) => {
                    let unfinished = process.handlers.entry(&handler.owner).or_default();
                    *unfinished = unfinished.saturating_add_signed(if handler.done { -1 } else { 1 });
                }
                Event::Alive => process.last_turn = Some(moment.at),
                Event::Close(close) => process.closes.push(moment.of(close)),
                Event::Use(used) => process.uses.push(moment.of(used)),
                Event::Holding(holding) => process.holdings.push(moment.of(holding)),
                Event::Leaving(leaving) => _ = process.leaving.get_or_insert(moment.of(leaving)),
                Event::Work(work) => {
                    let position = *task_positions.entry((pid, &work.id)).or_insert(process.tasks.len());
                    match process.tasks.get_mut(position) {
                        Some(task) => task.update(moment.of(work)),
                        None => process.tasks.push(Task::of_work(moment.of(work))),
                    }
                }
                _ => {}
            }
        }
        inside
    }

    /// The process with this id, if the probe ran in it.
    pub fn get(&self, pid: Option<u32>) -> Option<&Probed<'a>> {
        self.processes.get(&pid?)
    }

    /// The processes that are part of the app: no launcher, and no helper unless it serves something.
    pub fn apps(&self) -> impl Iterator<Item = &Probed<'a>> {
        let is_app = |process: &&Probed| !process.serves.is_empty() || !process.probe.helper;
        self.processes.values().filter(|process| process.probe.launcher.is_none()).filter(is_app)
    }
}

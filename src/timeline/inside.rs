//! What probes and runners saw inside each process.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::roles::{ProcessRole, Roles};
use super::{Fact, WorkItem};
use crate::journal::{
    Cleanup, Close, Event, Handler, Heard, Holder, Holding, Key, Kill, Leaving, Probe, Resource, Spawned, Tally, Use,
};
use crate::runtimes::Runtime;

/// The facts from inside.
#[derive(Debug, Default)]
pub struct Inside<'a> {
    /// By id, without those that had ended before the shutdown began.
    processes: BTreeMap<u32, Watched<'a>>,
    /// What the app said of the children that it started, by their ids.
    pub spawned: HashMap<u32, &'a Spawned>,
    /// The processes that the app has signalled.
    pub signalled: HashSet<u32>,
}

/// One process that said something of itself.
#[derive(Debug)]
pub struct Watched<'a> {
    pub pid: u32,
    pub runtime: &'static Runtime,
    pub role: ProcessRole<'a>,
    /// None if a runner or the app itself wrote the facts.
    pub probe: Option<&'a Probe>,
    /// Through what it takes requests or jobs.
    pub serves: Vec<Resource>,
    /// The signals that reached its listeners.
    pub heard: Vec<Fact<'a, Heard>>,
    /// The signals that other probed processes sent it. Each fact's `pid` is the sender.
    pub kills: Vec<Fact<'a, Kill>>,
    /// The listeners that were called, each with the number of its calls that have not finished.
    pub handlers: BTreeMap<&'a Key, usize>,
    /// Those of them that only wait: for another listener's promise, or as a watchdog.
    pub bystanders: Vec<&'a Key>,
    pub closes: Vec<Fact<'a, Close>>,
    /// Each use of something closed.
    pub uses: Vec<Fact<'a, Use>>,
    /// Its requests and jobs, in the order that they were first seen.
    pub work: Vec<WorkItem<'a>>,
    work_positions: HashMap<&'a Key, usize>,
    /// Its last count of requests, and that event's line.
    pub tally: Option<&'a Tally>,
    pub tally_line: usize,
    /// The listeners that raised an error.
    pub failed_handlers: Vec<Fact<'a, Handler>>,
    /// Its own clean-up that has not started.
    pub pending_cleanup: BTreeMap<&'a Key, &'a Cleanup>,
    /// Each change in what keeps it alive.
    pub holdings: Vec<Fact<'a, Holding>>,
    /// When it last wrote `alive`.
    pub last_alive: Option<f64>,
    /// How it ended, if it could say so.
    pub leaving: Option<Fact<'a, Leaving>>,
}

impl<'a> Watched<'a> {
    fn new(pid: u32, probe: Option<&'a Probe>, roles: &Roles) -> Self {
        Self {
            pid,
            runtime: roles.runtime(Some(pid)),
            role: probe.map_or(ProcessRole::Main, |probe| roles.role(Some(pid), probe)),
            probe,
            serves: Vec::new(),
            heard: Vec::new(),
            kills: Vec::new(),
            handlers: BTreeMap::new(),
            bystanders: Vec::new(),
            closes: Vec::new(),
            uses: Vec::new(),
            work: Vec::new(),
            work_positions: HashMap::new(),
            tally: None,
            tally_line: 0,
            failed_handlers: Vec::new(),
            pending_cleanup: BTreeMap::new(),
            holdings: Vec::new(),
            last_alive: None,
            leaving: None,
        }
    }

    fn take_in(&mut self, fact: &Fact<'a, Event>) {
        match fact.what {
            Event::Serving(serving) if !self.serves.contains(&serving.resource) => self.serves.push(serving.resource),
            Event::Heard(heard) => self.heard.push(fact.of(heard)),
            Event::Handler(handler) if handler.joined || handler.watchdog => self.bystanders.push(&handler.owner),
            Event::Handler(handler) => {
                let unfinished = self.handlers.entry(&handler.owner).or_default();
                *unfinished = unfinished.saturating_add_signed(if handler.done { -1 } else { 1 });
                if handler.error.is_some() {
                    self.failed_handlers.push(fact.of(handler));
                }
            }
            Event::Tally(tally) => {
                self.tally = Some(tally);
                self.tally_line = fact.line;
            }
            Event::Cleanup(cleanup) if cleanup.done => _ = self.pending_cleanup.remove(&cleanup.id),
            Event::Cleanup(cleanup) => _ = self.pending_cleanup.insert(&cleanup.id, cleanup),
            Event::Alive => self.last_alive = Some(fact.at),
            Event::Close(close) => self.closes.push(fact.of(close)),
            Event::Use(used) => self.uses.push(fact.of(used)),
            Event::Holding(holding) => self.holdings.push(fact.of(holding)),
            Event::Leaving(leaving) => _ = self.leaving.get_or_insert(fact.of(leaving)),
            Event::Work(work) => {
                let position = *self.work_positions.entry(&work.id).or_insert(self.work.len());
                match self.work.get_mut(position) {
                    Some(item) => item.update(fact.of(work)),
                    None => self.work.push(WorkItem::of_work(fact.of(work))),
                }
            }
            _ => {}
        }
    }

    /// Whether it is part of the app: no launcher, and no helper unless it serves or is a fork that was told to stop.
    fn is_app(&self) -> bool {
        match self.role {
            ProcessRole::Launcher(_) => false,
            ProcessRole::Main => true,
            ProcessRole::Helper => {
                !self.serves.is_empty() || self.probe.is_some_and(|probe| probe.forked) && !self.heard.is_empty()
            }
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

    /// The SIGKILL that another process of the service sent it.
    pub fn killed_by(&self) -> Option<&Fact<'a, Kill>> {
        self.kills.iter().find(|kill| kill.what.signal == "SIGKILL")
    }

    /// When it left or was killed, if that was seen from inside.
    pub fn ended_at(&self) -> Option<f64> {
        self.leaving.as_ref().map(|leaving| leaving.at).or(self.killed_by().map(|kill| kill.at))
    }
}

impl<'a> Inside<'a> {
    pub(super) fn of(facts: &[Fact<'a, Event>], begin: usize, roles: &Roles) -> Self {
        let mut processes = BTreeMap::new();
        let mut spawned = HashMap::new();
        let mut signalled = HashSet::new();
        for fact in facts {
            let Some(pid) = fact.pid else { continue };
            match fact.what {
                Event::Probe(probe) => _ = processes.insert(pid, Watched::new(pid, Some(probe), roles)),
                Event::Leaving(_) if fact.line < begin => _ = processes.remove(&pid),
                Event::Spawned(child) => _ = spawned.insert(child.child, child),
                Event::Holding(_) | Event::Work(_) | Event::Tally(_) => {
                    processes.entry(pid).or_insert_with(|| Watched::new(pid, None, roles));
                }
                Event::Kill(kill) => {
                    signalled.insert(kill.target);
                    if let Some(target) = processes.get_mut(&kill.target) {
                        target.kills.push(fact.of(kill));
                    }
                }
                _ => {}
            }
            if let Some(process) = processes.get_mut(&pid) {
                process.take_in(fact);
            }
        }

        // Behind a wrapper that we do not know, the app is the first process that the signal reached.
        if !processes.values().any(Watched::is_app) {
            let reached = processes
                .values_mut()
                .filter(|process| process.role == ProcessRole::Helper && !process.heard.is_empty());
            if let Some(first) = reached.min_by_key(|process| process.heard[0].line) {
                first.role = ProcessRole::Main;
            }
        }
        Self { processes, spawned, signalled }
    }

    /// The process with this id, if a probe ran in it.
    pub fn probed(&self, pid: Option<u32>) -> Option<&Watched<'a>> {
        self.processes.get(&pid?).filter(|process| process.probe.is_some())
    }

    /// The app's processes in which a probe ran.
    pub fn apps(&self) -> impl Iterator<Item = &Watched<'a>> {
        self.apps_and_runners().filter(|process| process.probe.is_some())
    }

    /// Those, and the processes that wrote such facts with no probe.
    pub fn apps_and_runners(&self) -> impl Iterator<Item = &Watched<'a>> {
        self.processes.values().filter(|process| process.is_app())
    }
}

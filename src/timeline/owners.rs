//! Who claimed which signal.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::clip;
use super::roles::{ProcessRole, Roles};
use crate::journal::{Entry, Event, Key, Listener};
use crate::runtimes::Runtime;

/// The signals that stop a service.
const STOP_SIGNALS: [&str; 2] = ["SIGTERM", "SIGINT"];

/// One listener or runner on one signal.
#[derive(Clone, Copy, Debug)]
pub struct Owner<'a> {
    pub pid: Option<u32>,
    pub runtime: &'static Runtime,
    pub listener: &'a Listener,
    /// It was in place when the shutdown began, or is now if none has.
    pub standing: bool,
}

impl<'a> Owner<'a> {
    /// Whether it only passes the signal on, or stands in for its default action.
    pub fn is_passive(&self) -> bool {
        self.runtime.is_passive(self.listener.package.as_deref())
    }

    /// Whether it only flushes telemetry.
    pub fn is_telemetry(&self) -> bool {
        self.runtime.is_telemetry(self.listener.package.as_deref())
    }

    /// What it counts as among those that may drive a shutdown: a package is one, however many listeners it has.
    fn driver(&self) -> Option<&'a str> {
        if self.is_passive() || self.is_telemetry() {
            return None;
        }
        match &self.listener.package {
            Some(package) if !self.listener.runner => Some(package),
            _ => Some(self.listener.owner.as_str()),
        }
    }

    /// Where it comes from, such as `http-graceful-shutdown (app.js:40)` or `stop (app.py:7)`.
    pub fn describe(&self) -> String {
        let Listener { package, function, via, at, owner, .. } = self.listener;
        let place = clip(via.as_deref().or(at.as_deref()).unwrap_or(owner.as_str()));
        match package.as_deref().or(function.as_deref()) {
            Some(name) => format!("{} ({place})", clip(name)),
            None => place.to_owned(),
        }
    }
}

/// Every listener that a journal names, in the order that they were added.
#[derive(Debug, Default)]
pub struct Owners<'a> {
    /// One for each listener and signal.
    pub all: Vec<Owner<'a>>,
    by_key: HashMap<(Option<u32>, &'a Key), usize>,
    by_process: HashMap<Option<u32>, Vec<usize>>,
    /// Processes whose listeners say nothing of the app: launchers, helpers, and those that have ended.
    bystanders: HashSet<Option<u32>>,
}

impl<'a> Owners<'a> {
    /// The listeners in `entries`, which need not hold a shutdown.
    pub fn of(entries: &'a [Entry]) -> Self {
        Self::with_roles(entries, &Roles::of(entries))
    }

    pub(super) fn with_roles(entries: &'a [Entry], roles: &Roles) -> Self {
        let mut owners = Self::default();
        let mut positions = HashMap::new();
        let mut begun = false;
        let mut ended = Vec::new();
        let mut have_heard = HashSet::new();
        for entry in entries {
            begun |= matches!(entry.event, Event::Begin(_));
            match &entry.event {
                Event::Probe(probe) if roles.role(entry.pid, probe) != ProcessRole::Main => {
                    _ = owners.bystanders.insert(entry.pid)
                }
                Event::Serving(_) => _ = owners.bystanders.remove(&entry.pid),
                Event::Heard(_) => _ = have_heard.insert(entry.pid),
                Event::Leaving(_) if !begun => ended.push(entry.pid),
                _ => {}
            }
            // A process that another has followed, such as a migration or a recycled worker, is not the app.
            if matches!(entry.event, Event::Probe(_)) {
                owners.bystanders.extend(ended.drain(..));
            }
            let Event::Listener(listener) = &entry.event else { continue };
            let position = *positions.entry((entry.pid, &listener.owner, &listener.signal)).or_insert_with(|| {
                owners.by_process.entry(entry.pid).or_default().push(owners.all.len());
                owners.all.push(Owner { pid: entry.pid, runtime: roles.runtime(entry.pid), listener, standing: false });
                owners.all.len() - 1
            });
            owners.by_key.entry((entry.pid, &listener.owner)).or_insert(position);
            // A helper names its listeners only when the signal reaches it.
            if !begun || !have_heard.contains(&entry.pid) {
                owners.all[position].standing = !listener.removed;
            }
        }
        owners
    }

    /// The listener that a step's `owner` names.
    pub fn get(&self, pid: Option<u32>, owner: &Key) -> Option<Owner<'a>> {
        self.by_key.get(&(pid, owner)).map(|&position| self.all[position])
    }

    /// The listeners that a process had when the shutdown began.
    pub fn in_process(&self, pid: Option<u32>) -> impl Iterator<Item = &Owner<'a>> {
        let owners = self.by_process.get(&pid).into_iter().flatten().map(|&position| &self.all[position]);
        owners.filter(|owner| owner.standing)
    }

    /// Those of them that are for `signal`.
    pub fn standing(&self, pid: Option<u32>, signal: &str) -> impl Iterator<Item = &Owner<'a>> {
        self.in_process(pid).filter(move |owner| owner.listener.signal == signal)
    }

    /// Describes two listeners of one process, if they are two owners that may each drive a shutdown.
    pub fn rivals(&self, pid: Option<u32>, one: &Key, other: &Key) -> Option<(String, String)> {
        if one == other {
            return None;
        }
        match (self.get(pid, one), self.get(pid, other)) {
            (Some(one), Some(other)) => (one.driver()? != other.driver()?).then(|| (one.describe(), other.describe())),
            // Another language may name its owners in steps alone.
            _ => Some((clip(one.as_str()).to_owned(), clip(other.as_str()).to_owned())),
        }
    }

    /// For each stop signal that has a listener, the most owners that one of the app's processes has.
    pub fn counts(&self) -> BTreeMap<&'static str, usize> {
        let most = |signal: &'static str| {
            let owners_in = |&pid: &Option<u32>| {
                self.standing(pid, signal).next()?;
                let candidates = self.standing(pid, signal).filter(|owner| !owner.listener.logs_only);
                Some(candidates.filter_map(Owner::driver).collect::<HashSet<_>>().len())
            };
            let apps = self.by_process.keys().filter(|pid| !self.bystanders.contains(pid));
            Some((signal, apps.filter_map(owners_in).max()?))
        };
        STOP_SIGNALS.into_iter().filter_map(most).collect()
    }
}

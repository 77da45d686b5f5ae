//! Who claimed which signal.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::clip;
use crate::journal::{Entry, Event, Key, Listener};

/// The signals that stop a service.
const STOP_SIGNALS: [&str; 2] = ["SIGTERM", "SIGINT"];

/// One listener or runner on one signal.
#[derive(Clone, Copy, Debug)]
pub struct Owner<'a> {
    /// The process that it is in.
    pub pid: Option<u32>,
    /// What its process said of it.
    pub listener: &'a Listener,
    /// It was in place when the shutdown began, or is now if none has.
    pub standing: bool,
}

impl Owner<'_> {
    /// Where it comes from, such as `http-graceful-shutdown (app.js:40)`.
    pub fn describe(&self) -> String {
        let Listener { package, via, at, owner, .. } = self.listener;
        let place = clip(via.as_deref().or(at.as_deref()).unwrap_or(owner.as_str()));
        package.as_deref().map_or_else(|| place.to_owned(), |package| format!("{} ({place})", clip(package)))
    }
}

/// Every listener that a journal names, in the order that they were added.
#[derive(Debug, Default)]
pub struct Owners<'a> {
    /// One for each listener and signal.
    pub all: Vec<Owner<'a>>,
    by_key: HashMap<(Option<u32>, &'a Key), usize>,
}

impl<'a> Owners<'a> {
    /// The listeners in `entries`, which need not hold a shutdown.
    pub fn of(entries: &'a [Entry]) -> Self {
        let (mut owners, mut positions, mut begun) = (Self::default(), HashMap::new(), false);
        for entry in entries {
            begun |= matches!(entry.event, Event::Begin(_));
            let Event::Listener(listener) = &entry.event else { continue };
            let position = *positions.entry((entry.pid, &listener.owner, &listener.signal)).or_insert_with(|| {
                owners.all.push(Owner { pid: entry.pid, listener, standing: false });
                owners.all.len() - 1
            });
            owners.by_key.entry((entry.pid, &listener.owner)).or_insert(position);
            if !begun {
                owners.all[position].standing = !listener.removed;
            }
        }
        owners
    }

    /// The listener that a step's `owner` names.
    pub fn get(&self, pid: Option<u32>, owner: &Key) -> Option<Owner<'a>> {
        self.by_key.get(&(pid, owner)).map(|&position| self.all[position])
    }

    /// For each stop signal that has any, the most owners that one process has. One package is one owner.
    pub fn counts(&self) -> BTreeMap<&'static str, usize> {
        let most = |signal: &'static str| {
            let mut by_process = HashMap::<_, HashSet<&str>>::new();
            for Owner { pid, listener, .. } in
                self.all.iter().filter(|owner| owner.standing && owner.listener.signal == signal)
            {
                by_process
                    .entry(pid)
                    .or_default()
                    .insert(listener.package.as_deref().unwrap_or(listener.owner.as_str()));
            }
            Some((signal, by_process.values().map(HashSet::len).max()?))
        };
        STOP_SIGNALS.into_iter().filter_map(most).collect()
    }
}

//! A shutdown from the outside: the drain delay, the stop signal, the rescue of orphans and the deadline.

use std::collections::HashSet;
use std::time::Instant;

use super::connections::{self, ConnectionWatch, Subscription};
use super::family::Family;
use super::nesting::is_inner_supervisor;
use super::signals::send;
use super::stacks::{StackWatch, dump_at_deadline};
use super::{Policy, terminal, tree};
use crate::journal::{Begin, Deadline, Entry, Event, Moment, Sent, signal_name};
use crate::runtimes::tooling::Program;

/// A request to stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stop {
    pub(super) signal: i32,
    /// The app has it already, from the terminal or from systemd.
    pub(super) has_arrived: bool,
}

pub(super) struct Shutdown {
    policy: Policy,
    first: Stop,
    /// The end of the drain delay while `given` is empty, and then the deadline.
    timer: Option<Instant>,
    /// Each kind of stop that the app has had.
    given: Vec<Stop>,
    /// Children that we had before the signal, or have rescued since. Neither kind gets it again.
    known_children: HashSet<u32>,
    connections: Option<ConnectionWatch>,
    stacks: Option<StackWatch>,
}

impl Shutdown {
    pub(super) fn begin(first: Stop, policy: Policy, family: &Family) -> Self {
        // Reading the socket tables can take a second on a busy machine, which is not the app's time.
        if policy.surveys_before_signal {
            family.describe(Moment::Signal, first.signal, &tree::descendants());
        }
        let begin = Begin::of(&family.app.prepared.service, Some(&signal_name(first.signal)));
        family.record(Entry::now(Event::Begin(begin)));
        let timer = Instant::now().checked_add(policy.drain_delay);
        let mut shutdown = Self {
            policy,
            first,
            timer,
            given: Vec::new(),
            known_children: HashSet::new(),
            connections: None,
            stacks: None,
        };
        if first.has_arrived || policy.drain_delay.is_zero() {
            shutdown.release(first, family);
        } else {
            family.writer.catch_up();
        }
        shutdown
    }

    /// The signal that began it.
    pub(super) fn signal(&self) -> i32 {
        self.first.signal
    }

    /// When to call [`Shutdown::on_timer`].
    pub(super) fn timer(&self) -> Option<Instant> {
        self.timer
    }

    /// Whoever signals twice does not want to wait for the drain delay. The app has had no signal yet, so it gets one.
    pub(super) fn repeat(&mut self, stop: Stop, family: &Family) {
        match (self.given.is_empty(), stop.has_arrived) {
            (true, false) => self.release(self.first, family),
            (true, true) => self.release(stop, family),
            (false, _) => self.give(stop, family),
        }
    }

    pub(super) fn on_timer(&mut self, family: &mut Family) {
        if self.given.is_empty() {
            return self.release(self.first, family);
        }
        let seconds = self.policy.deadline.unwrap_or_default().as_secs_f64();
        family.record(Entry::now(Event::Deadline(Deadline { seconds })));
        let processes = tree::descendants();
        family.describe(Moment::Deadline, self.signal(), &processes);
        self.stacks = None;
        let dumps = dump_at_deadline(&processes, &family.app.signals, self.policy.waits_for_long_dumps);
        dumps.into_iter().for_each(|entry| family.record(entry));
        family.kill();
    }

    /// Call this when the app has ended.
    pub(super) fn finish(self, family: &Family) {
        drop(self.stacks);
        self.connections.into_iter().flat_map(ConnectionWatch::finish).for_each(|entry| family.record(entry));
    }

    /// Gives the app its first stop signal, and starts the deadline.
    fn release(&mut self, stop: Stop, family: &Family) {
        let app = family.app;
        let stat = tree::stat(app.pid);
        let is_supervised_inside = stat.as_ref().is_some_and(is_inner_supervisor);
        if let Some(stat) = &stat
            && !self.policy.surveys_before_signal
            && !is_supervised_inside
        {
            family.record(tree::describe(stat, Moment::Signal, stop.signal, None));
        }

        // Listing processes takes long on a busy host, so it comes first only where the signal would change the list.
        let is_launcher = !is_supervised_inside && Program::of_process(app.pid).launcher().is_some();
        let dies_at_once = stat.is_some_and(|stat| !tree::may_handle(&stat, stop.signal));
        let lists_first = is_launcher || dies_at_once || self.policy.surveys_before_signal;
        let mut pids: Vec<_> = family.awaited().collect();
        if is_launcher || self.policy.surveys_before_signal {
            pids.extend(tree::descendants().iter().map(|process| process.pid as u32));
        }
        // After Ctrl-C the app may be dead already, and its orphans ours.
        self.known_children = if lists_first && !stop.has_arrived { tree::children() } else { [app.pid].into() };

        let watches = app.prepared.watches_from_outside && !is_supervised_inside;
        let journal = if watches { app.prepared.journal.as_ref().ok() } else { None };
        let subscription = if journal.is_some() { Subscription::new(&pids) } else { Ok(None) };
        self.timer = self.policy.deadline.and_then(|deadline| Instant::now().checked_add(deadline));
        self.give(stop, family);

        let watch = |subscription: Option<Subscription>| subscription.map(|it| it.watch(journal.cloned())).transpose();
        match subscription.and_then(watch) {
            Ok(watch) => self.connections = watch,
            Err(error) => {
                family.record(connections::unobserved(format!("the kernel has no socket diagnostics ({error})")))
            }
        }
        self.stacks = journal.and_then(|journal| StackWatch::start(journal.clone(), self.policy.deadline));
        if !lists_first && !stop.has_arrived {
            self.note_earlier_children(app.pid);
        }
    }

    /// If the app has died meanwhile, its orphans are among our children, and only a daemon is surely an earlier one.
    fn note_earlier_children(&mut self, app: u32) {
        let mut children = tree::children();
        if tree::stat(app).is_none_or(|app| app.state == 'Z') {
            children.retain(|&pid| tree::stat(pid).is_some_and(|child| tree::is_detached(&child)));
        }
        self.known_children.extend(children);
    }

    fn give(&mut self, stop: Stop, family: &Family) {
        family.awaited().for_each(|pid| stop.give(pid, false, family));
        if !self.given.contains(&stop) {
            self.given.push(stop);
        }
    }

    /// A launcher that dies of the stop signal never passes it on. Those whom it leaves get it from us, once.
    pub(super) fn rescue_orphans(&mut self, died_of: i32, family: &mut Family) {
        let Some(&stop) = self.given.iter().rfind(|stop| stop.signal == died_of) else { return };
        if !tree::has_children() {
            return;
        }
        let adopted = tree::children().into_iter().filter(|&pid| self.known_children.insert(pid));
        let orphans: HashSet<u32> =
            adopted.filter(|&pid| !stop.has_arrived || terminal::has_reached(pid, stop.signal)).collect();
        family.describe(
            Moment::Orphaned,
            stop.signal,
            &orphans.iter().filter_map(|&pid| tree::stat(pid)).filter(tree::is_alive).collect::<Vec<_>>(),
        );
        if let Some(connections) = &self.connections {
            orphans.iter().for_each(|&pid| connections.include(pid));
        }
        // One that ignores the signal would hold the exit until SIGKILL. This is read first, as a handler may ignore the next.
        let heeds = |pid: &u32| !tree::stat(*pid).is_some_and(|orphan| tree::ignores(&orphan, stop.signal));
        let awaited = orphans.iter().copied().filter(heeds).collect();
        orphans.iter().for_each(|&pid| stop.give(pid, true, family));
        family.adopt(awaited);
    }
}

impl Stop {
    fn give(self, pid: u32, rescue: bool, family: &Family) {
        let sent = Sent { signal: signal_name(self.signal), rescue, terminal: self.has_arrived };
        // An inner supervisor records the signal as it reaches the app.
        if rescue || !tree::stat(pid).is_some_and(|stat| is_inner_supervisor(&stat)) {
            family.record(Entry::now(Event::Sent(sent)).in_process(pid));
        }
        family.writer.catch_up();
        if !self.has_arrived {
            send(pid, self.signal);
        }
    }
}

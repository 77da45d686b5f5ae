//! The init loop: forwards signals and reaps children until the app has ended.

use std::collections::HashSet;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGKILL, SIGPIPE, SIGQUIT, SIGTERM, SIGTSTP, SIGTTIN, SIGTTOU, SIGWINCH, SIGXFSZ};
use nix::unistd::{Pid, getpgid, getpgrp, getpid, getsid};

use super::App;
use super::signals::{Received, send};
use super::tree::{self, SocketTable};
use crate::journal::{Begin, Deadline, Entry, Event, Exit, Moment, Sent, signal_name};

/// A process that outlasts SIGKILL for this long is stuck in the kernel, or is another user's.
const PATIENCE_AFTER_KILL: Duration = Duration::from_millis(500);

/// More than these would say nothing new.
const MAX_DESCRIBED: usize = 100;

/// What the supervisor may do to the shutdown.
#[derive(Clone, Copy, Debug, Default)]
pub struct Policy {
    /// How long to keep the stop signal from the app.
    pub drain_delay: Duration,
    /// How long after that to kill the tree.
    pub deadline: Option<Duration>,
}

/// How the app ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ended {
    /// With this status, as a shell gives it.
    Exited(i32),
    /// A rehearsal was called off by this signal, and the app was killed.
    Interrupted(i32),
}

struct Watch<'a> {
    app: &'a App<'a>,
    policy: Policy,
    /// The app's process, and then those that were rescued from it.
    awaited: HashSet<u32>,
    status: Option<ExitStatus>,
    shutdown: Option<Shutdown>,
    /// The terminal asked the app to suspend.
    suspending: bool,
}

struct Shutdown {
    signal: i32,
    from_terminal: bool,
    /// Children that we had before the signal, or have rescued since. Neither kind gets it again.
    known_children: HashSet<u32>,
    /// When the drain delay ends.
    held_until: Option<Instant>,
    deadline: Option<Instant>,
}

impl App<'_> {
    /// Does an init's duties until the app has ended, and calls `on_begin` when a shutdown begins.
    ///
    /// In a rehearsal only our own SIGTERM begins one, and nothing is left running afterwards.
    pub fn watch(&self, policy: Policy, on_begin: impl Fn()) -> Ended {
        let mut watch =
            Watch { app: self, policy, awaited: [self.pid].into(), status: None, shutdown: None, suspending: false };
        while !watch.awaited.is_empty() {
            let timer = watch.shutdown.as_ref().and_then(|shutdown| shutdown.held_until.or(shutdown.deadline));
            if timer.is_some_and(|timer| timer <= Instant::now()) {
                watch.on_timer();
                continue;
            }
            let Some(received) = self.signals.next(timer) else { continue };
            let own = received.sender == Some(std::process::id());
            match received.number {
                SIGCHLD => watch.reap(),
                // Our own writes raise these.
                SIGPIPE | SIGXFSZ if own => {}
                SIGTERM | SIGINT | SIGHUP | SIGQUIT
                    if self.prepared.is_rehearsal() && !(own && received.number == SIGTERM) =>
                {
                    watch.kill_tree();
                    return Ended::Interrupted(received.number);
                }
                SIGTERM | SIGINT if watch.shutdown.is_none() => {
                    watch.begin(received);
                    on_begin();
                }
                SIGTERM | SIGINT => watch.stop_again(received),
                _ => watch.forward(received),
            }
        }
        watch.finish()
    }
}

impl Watch<'_> {
    fn record(&self, entry: Entry) {
        self.app.prepared.record(entry);
    }

    /// Whether the terminal has already given the app this signal.
    fn reached_app(&self, Received { number, sender }: Received) -> bool {
        let to_whole_group = match (number, sender) {
            (SIGINT | SIGQUIT | SIGTSTP | SIGTTIN | SIGTTOU | SIGWINCH, None) => true,
            // A hang-up goes to the session's leader alone, and to the group only once that has gone.
            (SIGHUP, None) => getsid(None) != Ok(getpid()),
            // An editor suspends its own group.
            (SIGTSTP, Some(sender)) => sender == self.app.pid,
            _ => false,
        };
        let in_our_group = |&pid: &u32| getpgid(Some(Pid::from_raw(pid as i32))) == Ok(getpgrp());
        self.app.shares_terminal && to_whole_group && self.awaited.iter().any(in_our_group)
    }

    fn forward(&mut self, received: Received) {
        if self.reached_app(received) {
            self.suspending |= received.number == SIGTSTP;
        } else {
            self.awaited.iter().for_each(|&pid| send(pid, received.number));
        }
    }

    fn begin(&mut self, received: Received) {
        let signal = received.number;
        self.record(Entry::now(Event::Begin(Begin::of(self.app.prepared.service(), Some(&signal_name(signal))))));
        let from_terminal = self.reached_app(received);
        let delay = if from_terminal { Duration::ZERO } else { self.policy.drain_delay };
        let held_until = Instant::now().checked_add(delay);
        self.shutdown =
            Some(Shutdown { signal, from_terminal, known_children: HashSet::new(), held_until, deadline: None });
        if delay.is_zero() {
            self.release();
        }
    }

    /// Whoever signals twice does not want to wait for the drain delay. The app has had no signal yet, so it gets one.
    fn stop_again(&mut self, received: Received) {
        let terminal = self.reached_app(received);
        match &mut self.shutdown {
            Some(shutdown) if shutdown.held_until.is_some() => {
                shutdown.from_terminal = terminal;
                self.release();
            }
            _ => self.awaited.iter().for_each(|&pid| self.signal(pid, received.number, terminal, false)),
        }
    }

    /// Gives the app the stop signal, and starts the deadline.
    fn release(&mut self) {
        let Some(shutdown) = &mut self.shutdown else { return };
        shutdown.held_until = None;
        shutdown.deadline = self.policy.deadline.and_then(|deadline| Instant::now().checked_add(deadline));
        // After Ctrl-C the app may be dead already, and its orphans ours.
        shutdown.known_children = if shutdown.from_terminal { [self.app.pid].into() } else { tree::children() };
        let (signal, terminal) = (shutdown.signal, shutdown.from_terminal);
        if self.app.prepared.is_rehearsal() {
            self.describe(Moment::Signal, |_| true);
        } else if let Some(stat) = tree::stat(self.app.pid) {
            self.record(tree::describe(&stat, Moment::Signal, signal, None));
        }
        self.signal(self.app.pid, signal, terminal, false);
    }

    fn signal(&self, pid: u32, signal: i32, terminal: bool, rescue: bool) {
        self.record(Entry::now(Event::Sent(Sent { signal: signal_name(signal), rescue, terminal })).in_process(pid));
        if !terminal {
            send(pid, signal);
        }
    }

    fn describe(&self, when: Moment, wanted: impl Fn(u32) -> bool) {
        let (sockets, signal) =
            (SocketTable::read(), self.shutdown.as_ref().map_or(SIGTERM, |shutdown| shutdown.signal));
        for stat in tree::descendants().iter().filter(|stat| wanted(stat.pid as u32)).take(MAX_DESCRIBED) {
            self.record(tree::describe(stat, when, signal, Some(&sockets)));
        }
    }

    fn on_timer(&mut self) {
        if self.shutdown.as_ref().is_some_and(|shutdown| shutdown.held_until.is_some()) {
            return self.release();
        }
        self.reap();
        if !self.awaited.is_empty() {
            let seconds = self.policy.deadline.unwrap_or_default().as_secs_f64();
            self.record(Entry::now(Event::Deadline(Deadline { seconds })));
            self.describe(Moment::Deadline, |_| true);
            self.kill_tree();
        }
    }

    fn kill_tree(&mut self) {
        self.shutdown = None;
        let give_up = Instant::now() + PATIENCE_AFTER_KILL;
        // A process may fork as it is killed, so this goes round until none is left.
        while tree::has_children() && Instant::now() < give_up {
            let descendants = tree::descendants().into_iter().map(|stat| stat.pid as u32);
            descendants.chain(self.awaited.iter().copied()).for_each(|pid| send(pid, SIGKILL));
            self.app.signals.next(Some(Instant::now() + PATIENCE_AFTER_KILL / 50));
            self.reap();
        }
        self.awaited.clear();
    }

    fn reap(&mut self) {
        let mut raw = 0;
        // SAFETY: `raw` is a live integer. nix's own call cannot report a death by a real-time signal.
        while let pid @ 1.. = unsafe { libc::waitpid(-1, &mut raw, libc::WNOHANG | libc::WUNTRACED) } {
            let (pid, status) = (pid as u32, ExitStatus::from_raw(raw));
            if let Some(stop) = status.stopped_signal() {
                // A SIGSTOP from a debugger is for the app alone, and nobody would continue us.
                let job_control = matches!(stop, SIGTSTP | SIGTTIN | SIGTTOU) | std::mem::take(&mut self.suspending);
                if pid == self.app.pid && self.app.shares_terminal && job_control {
                    self.app.signals.suspend();
                }
            } else if self.awaited.remove(&pid) {
                self.status = self.status.or(Some(status));
                self.rescue_orphans(status);
            }
        }
    }

    /// A launcher that dies of the signal never passes it on. Those whom it leaves get it from us, once.
    fn rescue_orphans(&mut self, status: ExitStatus) {
        let Some(shutdown) = &mut self.shutdown else { return };
        if status.signal() != Some(shutdown.signal) || shutdown.held_until.is_some() || !tree::has_children() {
            return;
        }
        let (signal, terminal) = (shutdown.signal, shutdown.from_terminal);
        // Ctrl-C is not for a daemon or for a script's background job, which ignores it.
        let heeds = |&pid: &u32| {
            !terminal
                || tree::stat(pid)
                    .is_some_and(|stat| stat.pgrp == getpgrp().as_raw() && stat.sigignore >> (signal - 1) & 1 == 0)
        };
        let orphans: HashSet<u32> =
            tree::children().into_iter().filter(|&pid| shutdown.known_children.insert(pid)).filter(heeds).collect();
        self.describe(Moment::Orphaned, |pid| orphans.contains(&pid));
        orphans.iter().for_each(|&pid| self.signal(pid, signal, terminal, true));
        self.awaited.extend(orphans);
    }

    fn finish(mut self) -> Ended {
        let status = self.status.unwrap_or(ExitStatus::from_raw(SIGKILL));
        let code = status.code().unwrap_or(128 + status.signal().unwrap_or_default());
        let signal = status.signal().map(|signal| signal_name(signal).as_str().into());
        let exit = Entry::now(Event::Exit(Exit { code: Some(code), signal, supervisor: true }));
        if tree::has_children() {
            self.describe(Moment::Leftover, |_| true);
        }
        self.record(exit);
        if self.app.prepared.is_rehearsal() {
            self.kill_tree();
        }
        Ended::Exited(code)
    }
}

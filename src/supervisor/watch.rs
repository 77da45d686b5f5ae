//! The init loop: takes each signal to where it belongs until the app has ended.

use std::time::Instant;

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGXFSZ};

use super::family::{Change, Family};
use super::shutdown::{Policy, Shutdown, Stop};
use super::signals::{Received, is_ignored};
use super::terminal::Terminal;
use super::{App, tree};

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
    family: Family<'a>,
    terminal: Option<Terminal>,
    shutdown: Option<Shutdown>,
}

impl App<'_> {
    /// Does an init's duties until the app has ended, and calls `on_begin` when a shutdown begins.
    ///
    /// In a rehearsal only our own SIGTERM begins one, and nothing is left running afterwards.
    pub fn watch(&self, policy: Policy, on_begin: impl Fn()) -> Ended {
        let terminal = self.shares_terminal.then(|| Terminal::new(self.pid, self.signals));
        let mut watch = Watch { app: self, family: Family::of(self), terminal, shutdown: None };
        let rehearsal = self.prepared.is_rehearsal();
        while !watch.family.has_ended() {
            let timer = watch.shutdown.as_ref().and_then(Shutdown::timer);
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
                SIGTERM | SIGINT | SIGHUP | SIGQUIT if rehearsal && !(own && received.number == SIGTERM) => {
                    watch.family.kill();
                    return Ended::Interrupted(received.number);
                }
                SIGINT if watch.is_background_job() => watch.forward(received),
                SIGTERM | SIGINT => watch.stop(received, policy, &on_begin),
                _ => watch.forward(received),
            }
        }
        let status = watch.family.code();
        policy.leave_within.inspect(|&limit| self.signals.exit_within(limit, status));
        watch.family.record_exit(watch.shutdown.as_ref().map(Shutdown::signal));
        if rehearsal {
            watch.family.kill();
        }
        Ended::Exited(status)
    }
}

impl Watch<'_> {
    /// A script starts its background jobs with SIGINT ignored, so that its Ctrl-C does not stop them.
    fn is_background_job(&self) -> bool {
        is_ignored(SIGINT) && tree::stat(self.app.pid).is_none_or(|app| tree::ignores(&app, SIGINT))
    }

    fn came_from_terminal(&mut self, received: Received) -> bool {
        self.terminal.as_mut().is_some_and(|terminal| terminal.has_delivered(received, self.family.awaited()))
    }

    fn forward(&mut self, received: Received) {
        if !self.came_from_terminal(received) {
            self.family.forward(received.number);
        }
    }

    fn stop(&mut self, received: Received, policy: Policy, on_begin: impl Fn()) {
        let stop = Stop { signal: received.number, from_terminal: self.came_from_terminal(received) };
        if let Some(shutdown) = &mut self.shutdown {
            return shutdown.repeat(stop, &self.family);
        }
        self.shutdown = Some(Shutdown::begin(stop, policy, &self.family));
        on_begin();
    }

    fn on_timer(&mut self) {
        // An app that has just ended has met its deadline.
        self.reap();
        if let Some(shutdown) = self.shutdown.as_mut().filter(|_| !self.family.has_ended()) {
            shutdown.on_timer(&mut self.family);
        }
    }

    fn reap(&mut self) {
        while let Some(change) = self.family.next_change() {
            match (change, &mut self.shutdown, &mut self.terminal) {
                (Change::DiedOf(signal), Some(shutdown), _) => shutdown.rescue_orphans(signal, &mut self.family),
                (Change::StoppedBy(signal), _, Some(terminal)) => terminal.follow_stop(signal),
                _ => {}
            }
        }
    }
}

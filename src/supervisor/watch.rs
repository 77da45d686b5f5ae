//! The init loop: takes each signal to where it belongs until the app has ended.

use std::os::fd::AsFd;
use std::time::Instant;

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGXFSZ};

use super::family::{Change, Family};
use super::orders::{Order, Orders};
use super::probes::Probes;
use super::shutdown::{Shutdown, Stop};
use super::signals::{Received, is_ignored, readable};
use super::start::RunningApp;
use super::terminal::Terminal;
use super::{Policy, tree};

/// How the app ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ended {
    /// With this status, as a shell gives it.
    Exited(i32),
    /// It was killed on an order to abort, or because we got this signal.
    Interrupted(i32),
}

/// What the loop tells its caller at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Milestone {
    ShutdownBegan,
    /// With this status. The journal does not say so yet.
    AppEnded(i32),
}

struct Watch<'a> {
    family: Family<'a>,
    policy: Policy,
    orders: Option<&'a Orders>,
    tell: &'a dyn Fn(Milestone),
    terminal: Option<Terminal>,
    shutdown: Option<Shutdown>,
    interruption: Option<i32>,
}

impl RunningApp<'_> {
    /// Does an init's duties until the app has ended.
    ///
    /// With `orders`, only those begin a shutdown, and a signal that would end us kills the app.
    pub fn watch(&self, policy: Policy, orders: Option<&Orders>, tell: impl Fn(Milestone)) -> Ended {
        let mut watch = Watch {
            family: Family::of(self),
            policy,
            orders,
            tell: &tell,
            terminal: self.shares_terminal.then(|| Terminal::new(self.pid)),
            shutdown: None,
            interruption: None,
        };
        while !watch.family.has_ended() {
            watch.turn();
        }
        if let Some(signal) = watch.interruption {
            return Ended::Interrupted(signal);
        }
        let status = watch.family.code();
        tell(Milestone::AppEnded(status));
        watch.family.record_exit(watch.shutdown.as_ref().map(Shutdown::signal));
        if policy.kills_leftovers {
            watch.family.kill();
        }
        Ended::Exited(status)
    }
}

impl Watch<'_> {
    /// Waits for one thing to happen, and deals with it.
    fn turn(&mut self) {
        let app = self.family.app;
        let timer = self.shutdown.as_ref().and_then(Shutdown::timer);
        if timer.is_some_and(|timer| timer <= Instant::now()) {
            return self.on_timer();
        }
        let alarm = app.prepared.probes.as_ref().and_then(Probes::alarm);
        let [signalled, ordered, cleaned] =
            readable([Some(app.signals.as_fd()), self.orders.map(AsFd::as_fd), alarm], timer);
        if signalled && let Some(received) = app.signals.take() {
            self.on_signal(received);
        } else if ordered && let Some(orders) = self.orders {
            match orders.receive() {
                Order::Stop => self.stop(Stop { signal: SIGTERM, from_terminal: false }),
                Order::Abort => self.interrupt(SIGINT),
            }
        } else if cleaned {
            app.prepared.restore_files();
        }
    }

    fn on_signal(&mut self, received: Received) {
        match received.number {
            SIGCHLD => self.reap(),
            // Our own writes raise these.
            SIGPIPE | SIGXFSZ if received.sender == Some(std::process::id()) => {}
            SIGTERM | SIGINT | SIGHUP | SIGQUIT if self.orders.is_some() => self.interrupt(received.number),
            SIGINT if self.is_background_job() => self.forward(received),
            SIGTERM | SIGINT => {
                let from_terminal = self.came_from_terminal(received);
                self.stop(Stop { signal: received.number, from_terminal });
            }
            _ => self.forward(received),
        }
    }

    /// A script starts its background jobs with SIGINT ignored, so that its Ctrl-C does not stop them.
    fn is_background_job(&self) -> bool {
        is_ignored(SIGINT) && tree::stat(self.family.app.pid).is_none_or(|app| tree::ignores(&app, SIGINT))
    }

    fn came_from_terminal(&mut self, received: Received) -> bool {
        self.terminal.as_mut().is_some_and(|terminal| terminal.has_delivered(received, self.family.awaited()))
    }

    fn forward(&mut self, received: Received) {
        if !self.came_from_terminal(received) {
            self.family.forward(received.number);
        }
    }

    fn stop(&mut self, stop: Stop) {
        if let Some(shutdown) = &mut self.shutdown {
            return shutdown.repeat(stop, &self.family);
        }
        self.shutdown = Some(Shutdown::begin(stop, self.policy, &self.family));
        (self.tell)(Milestone::ShutdownBegan);
    }

    fn interrupt(&mut self, signal: i32) {
        self.interruption = Some(signal);
        self.family.kill();
    }

    fn on_timer(&mut self) {
        // An app that has just ended has met its deadline.
        self.reap();
        if let Some(shutdown) = &mut self.shutdown
            && !self.family.has_ended()
        {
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

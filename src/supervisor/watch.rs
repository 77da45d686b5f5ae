//! The init loop: takes each signal to where it belongs until the app has ended.

use std::os::fd::AsFd;
use std::time::Instant;

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGXFSZ};

use super::family::{Change, Family};
use super::orders::{Order, Orders};
use super::probes::Probes;
use super::shutdown::{Shutdown, Stop};
use super::signals::{Received, is_ignored, readable};
use super::stacks::StderrTap;
use super::start::RunningApp;
use super::terminal::{self, Terminal};
use super::undeclared::UndeclaredStop;
use super::{Policy, tree};

/// Signals get their turn after this many messages for systemd.
const MAX_NOTIFICATIONS: usize = 32;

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
    /// It ended soon after this signal, which was not declared as its stop signal.
    StoppedByOtherSignal(i32),
}

struct Watch<'a> {
    family: Family<'a>,
    policy: Policy,
    orders: Option<&'a Orders>,
    tell: &'a dyn Fn(Milestone),
    terminal: Option<Terminal>,
    shutdown: Option<Shutdown>,
    undeclared: Option<UndeclaredStop>,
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
            undeclared: None,
            interruption: None,
        };
        while !watch.family.has_ended() {
            watch.turn();
        }
        let ended = match watch.interruption {
            Some(signal) => Ended::Interrupted(signal),
            None => Ended::Exited(watch.record_end()),
        };
        if policy.kills_leftovers {
            watch.family.kill();
        }
        if let Some(crash) = self.stderr_tap.as_ref().and_then(StderrTap::finish) {
            watch.family.record(crash);
        }
        watch.family.writer.finish();
        ended
    }
}

impl Watch<'_> {
    /// Records how the app ended and who is left. Gives its status.
    fn record_end(&mut self) -> i32 {
        let status = self.family.code();
        let exit = self.family.exit();
        (self.tell)(Milestone::AppEnded(status));

        let mut stop_signal = self.shutdown.as_ref().map(Shutdown::signal);
        if let Some(undeclared) = self.undeclared.take() {
            let signal = undeclared.signal;
            if undeclared.confirm(status, &self.family) {
                stop_signal = Some(signal);
                (self.tell)(Milestone::StoppedByOtherSignal(signal));
            }
        }
        if stop_signal.is_some() {
            self.family.wait_for_stragglers();
        }
        if let Some(shutdown) = self.shutdown.take() {
            shutdown.finish(&self.family);
        }
        self.family.describe_leftovers(stop_signal);

        // An outer supervisor's app goes on after a command that merely ran to its end.
        let is_shared = self.family.app.prepared.journal.as_ref().is_ok_and(|journal| journal.is_shared());
        if stop_signal.is_some() || !is_shared {
            self.family.record(exit);
        }
        status
    }

    /// Waits for one thing to happen, and deals with it.
    fn turn(&mut self) {
        let app = self.family.app;
        self.undeclared.take_if(|stop| stop.expiry() <= Instant::now());
        let timer = self.shutdown.as_ref().and_then(Shutdown::timer);
        if timer.is_some_and(|timer| timer <= Instant::now()) {
            return self.on_timer();
        }
        let alarm = app.prepared.probes.as_ref().and_then(Probes::alarm);
        let relay = app.prepared.notify_relay.as_ref().map(AsFd::as_fd);
        let [signalled, ordered, cleaned, notified] = readable(
            [Some(app.signals.as_fd()), self.orders.map(AsFd::as_fd), alarm, relay],
            timer.or(self.undeclared.as_ref().map(UndeclaredStop::expiry)),
        );
        if notified {
            self.relay_notifications();
        }
        if signalled && let Some(received) = app.signals.take() {
            self.on_signal(received);
        } else if ordered && let Some(orders) = self.orders {
            match orders.receive() {
                Order::Stop => self.stop(Stop { signal: app.prepared.stop_signal, has_arrived: false }),
                Order::Abort => self.interrupt(SIGINT),
            }
        } else if cleaned {
            app.prepared.restore_files();
        }
    }

    fn relay_notifications(&mut self) {
        let Some(relay) = &self.family.app.prepared.notify_relay else { return };
        for named in std::iter::from_fn(|| relay.relay().ok()).take(MAX_NOTIFICATIONS) {
            self.family.successor = named.or(self.family.successor);
        }
    }

    fn on_signal(&mut self, received: Received) {
        let stop_signal = self.family.app.prepared.stop_signal;
        match received.number {
            SIGCHLD => self.reap(),
            // Our own writes raise these.
            SIGPIPE | SIGXFSZ if received.sender == Some(std::process::id()) => {}
            SIGTERM | SIGINT | SIGHUP | SIGQUIT if self.orders.is_some() => self.interrupt(received.number),
            SIGINT if self.is_background_job() => self.forward(received),
            number if self.orders.is_none() && [SIGTERM, SIGINT, stop_signal].contains(&number) => {
                let signal = if number == SIGTERM { stop_signal } else { number };
                let has_arrived = self.came_from_terminal(received) || signal == number && self.went_to_all(received);
                self.stop(Stop { signal, has_arrived });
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

    fn went_to_all(&self, received: Received) -> bool {
        // A witness shows only that it has ever had the signal, and a user may signal first the job and then us alone.
        let is_telling =
            self.terminal.is_none() || self.shutdown.is_none() && self.family.awaited().any(terminal::is_in_our_group);
        is_telling && self.family.app.witness.as_ref().is_some_and(|witness| witness.has_seen(received))
    }

    fn forward(&mut self, received: Received) {
        if self.came_from_terminal(received) {
            return;
        }
        let signal = received.number;
        let is_repeated = self.undeclared.as_ref().is_some_and(|earlier| earlier.signal == signal);
        if UndeclaredStop::may_be(signal) && self.shutdown.is_none() && self.orders.is_none() && !is_repeated {
            self.undeclared = Some(UndeclaredStop::forward(signal, &self.family));
        } else {
            self.family.forward(signal);
        }
    }

    fn stop(&mut self, stop: Stop) {
        if let Some(shutdown) = &mut self.shutdown {
            return shutdown.repeat(stop, &self.family);
        }
        self.undeclared = None;
        self.family.app.stderr_tap.iter().for_each(StderrTap::start_keeping);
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
        // What the app said just before its exit may name a successor.
        self.relay_notifications();
        if self.shutdown.is_none() {
            self.family.follow_successor();
        }
    }
}

//! A signal that some servers stop on, and others reload on. It began a shutdown if the app ends soon after.

use std::time::{Duration, Instant};

use libc::{SIGHUP, SIGPWR, SIGQUIT, SIGUSR1, SIGUSR2, SIGWINCH};

use super::connections::{ConnectionWatch, Subscription};
use super::family::Family;
use super::nesting::is_inner_supervisor;
use super::tree;
use crate::journal::{Begin, Entry, Event, Moment, Sent, Unobserved, signal_name};

/// A drain that ends well may take as long as platforms commonly allow.
const DRAIN: Duration = Duration::from_secs(30);

/// A later failure may have any cause, and so may a later exit after the signal that nearly always means "reload".
const AT_ONCE: Duration = Duration::from_secs(2);

pub(super) struct UndeclaredStop {
    pub(super) signal: i32,
    sent: Instant,
    /// What is written if it turns out to have been one.
    entries: Vec<Entry>,
    connections: Option<ConnectionWatch>,
}

impl UndeclaredStop {
    pub(super) fn may_be(signal: i32) -> bool {
        matches!(signal, SIGQUIT | SIGUSR1 | SIGUSR2 | SIGWINCH | SIGPWR | SIGHUP)
    }

    /// Passes `signal` on.
    pub(super) fn forward(signal: i32, family: &Family) -> Self {
        let app = family.app;
        let name = signal_name(signal);
        let mut entries = vec![Entry::now(Event::Begin(Begin::of(&app.prepared.service, Some(&name))))];
        let mut subscription = None;
        if let Some(stat) = tree::stat(app.pid).filter(|stat| !is_inner_supervisor(stat)) {
            entries.push(tree::describe(&stat, Moment::Signal, signal, None));
            entries.push(Entry::now(Event::Sent(Sent { signal: name, ..Sent::default() })).in_process(app.pid));
            if signal != SIGHUP && app.prepared.watches_from_outside {
                subscription = Subscription::new(&[app.pid]).ok().flatten();
            }
        }
        family.forward(signal);
        let connections = subscription.and_then(|subscription| subscription.watch(None).ok());
        Self { signal, sent: Instant::now(), entries, connections }
    }

    /// When it has turned out to be none.
    pub(super) fn expiry(&self) -> Instant {
        self.sent + if self.signal == SIGHUP { AT_ONCE } else { DRAIN }
    }

    /// Records the shutdown, if the signal explains that the app has just ended with `status`.
    pub(super) fn confirm(self, status: i32, family: &Family) -> bool {
        let ended_well = status == 0 || status == 128 + self.signal;
        if !ended_well && self.sent.elapsed() > AT_ONCE {
            return false;
        }
        let name = signal_name(self.signal);
        let why = format!("{name} was not known to be its stop signal; pass --stop-signal {name}");
        let unobserved = Unobserved { what: "the app's steps and stacks".to_owned(), why, ..Unobserved::default() };
        let closed = self.connections.map(ConnectionWatch::finish).unwrap_or_default();
        self.entries.into_iter().chain(closed).for_each(|entry| family.record(entry));
        family.record(Entry::now(Event::Unobserved(unobserved)));
        true
    }
}

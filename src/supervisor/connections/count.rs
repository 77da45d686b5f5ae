//! Counts, for each of the app's ports, the connections that closed while their client waited.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Instant;

use super::client::{Client, judge};
use super::diag::{Diagnostics, TcpSocket, state};
use super::ports::Listeners;
use crate::journal::{Entry, Event, Unanswered};

pub(super) struct Count {
    diagnostics: Diagnostics,
    listeners: Arc<Listeners>,
    signalled: Instant,
    ports: BTreeMap<u16, OnPort>,
    /// A connection may be seen closing, and then again when it is freed.
    counted: HashSet<u64>,
    /// Those that were judged while they were closing. The exit need not wait until they are freed.
    seen_closing: HashSet<u64>,
    /// Notices were lost.
    pub(super) has_gaps: bool,
    has_unclear: bool,
}

#[derive(Default)]
struct OnPort {
    waiting: usize,
    /// The kernel resets each connection that was never accepted, and forgets its peer. A listener has none either.
    without_peer: usize,
    /// Those that were not accepted at the signal, and had asked nothing or had left.
    idle_in_queue: usize,
    recorded: usize,
}

impl Count {
    /// Call this just before the signal.
    pub(super) fn new(mut diagnostics: Diagnostics, listeners: Arc<Listeners>) -> Self {
        let mut ports = BTreeMap::<u16, OnPort>::new();
        if listeners.of_app().any(|listener| listener.unread > 0) {
            for socket in diagnostics.list(state::ESTABLISHED | state::CLOSE_WAIT).unwrap_or_default() {
                let is_idle = socket.unread == 0 || socket.state == state::CLOSE_WAIT;
                if socket.inode == 0 && is_idle && listeners.accepted(&socket) {
                    ports.entry(socket.port()).or_default().idle_in_queue += 1;
                }
            }
        }
        let signalled = Instant::now();
        let (counted, seen_closing) = Default::default();
        Self { diagnostics, listeners, signalled, ports, counted, seen_closing, has_gaps: false, has_unclear: false }
    }

    /// Takes the kernel's notice of a freed socket. Returns whether it was the app's, and new to us.
    pub(super) fn add_freed(&mut self, socket: &TcpSocket) -> bool {
        if !socket.has_peer() {
            let is_ours = self.listeners.of_app().any(|listener| listener.port() == socket.port());
            if is_ours {
                self.ports.entry(socket.port()).or_default().without_peer += 1;
            }
            return is_ours;
        }
        if !self.listeners.accepted(socket) {
            return false;
        }
        let client = self.client_of(socket);
        // Closing with a request unread resets the connection. One unread byte is only the client's FIN.
        if client != Client::Idle && (socket.unread > 1 || self.was_closed_by_app(socket)) {
            self.add(socket, client);
        }
        !self.seen_closing.contains(&socket.cookie)
    }

    /// Only the end that closes first stays in the kernel's table for a while. Otherwise the client left.
    fn was_closed_by_app(&mut self, freed: &TcpSocket) -> bool {
        let remnant = self.diagnostics.successor_of(freed);
        remnant.is_some_and(|remnant| remnant.state & (state::CLOSING_FIRST | state::TIME_WAIT) != 0)
    }

    /// Takes those that the app has closed, and that the kernel has not freed yet.
    pub(super) fn add_closing(&mut self) {
        for socket in self.diagnostics.list(state::CLOSING_FIRST).unwrap_or_default() {
            if self.listeners.accepted(&socket) && socket.traffic.is_some() {
                self.seen_closing.insert(socket.cookie);
                self.add(&socket, self.client_of(&socket));
            }
        }
    }

    fn client_of(&self, socket: &TcpSocket) -> Client {
        let elapsed = self.signalled.elapsed().as_millis().min(i32::MAX as u128) as u32;
        socket.traffic.map_or(Client::Idle, |traffic| judge(traffic, elapsed))
    }

    fn add(&mut self, socket: &TcpSocket, client: Client) {
        self.has_unclear |= client == Client::Unclear;
        if client == Client::Waiting && self.counted.insert(socket.cookie) {
            self.ports.entry(socket.port()).or_default().waiting += 1;
        }
    }

    /// An event for each port whose count has grown since the last call.
    pub(super) fn news(&mut self) -> Vec<Entry> {
        let mut entries = Vec::new();
        for (&port, on_port) in &mut self.ports {
            let queued = on_port.without_peer.saturating_sub(self.listeners.count_on(port) + on_port.idle_in_queue);
            let total = on_port.waiting + queued;
            let count = (total - std::mem::replace(&mut on_port.recorded, total)) as u32;
            if count > 0 {
                entries.push(Entry::now(Event::Unanswered(Unanswered { count, port: Some(port), at_least: false })));
            }
        }
        entries
    }

    /// The last news, and whether there may have been more.
    pub(super) fn finish(mut self) -> Vec<Entry> {
        let mut entries = self.news();
        let has_any = self.ports.values().any(|on_port| on_port.recorded > 0);
        if self.has_gaps || has_any && self.has_unclear {
            entries.push(Entry::now(Event::Unanswered(Unanswered { count: 0, port: None, at_least: true })));
        }
        if self.has_gaps && !has_any {
            entries.push(super::unobserved("so many closed at once that the kernel dropped its notices".to_owned()));
        }
        entries
    }
}

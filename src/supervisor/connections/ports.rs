//! Tells the app's listeners from those of its neighbours in the network namespace.

use std::sync::atomic::{AtomicBool, Ordering};

use procfs::process::{FDTarget, Process};

use super::diag::TcpSocket;

/// After this many other sockets in a row, a server's descriptors are its clients'. Looking at one makes the kernel
/// keep an entry, and it drops those while the exit waits.
const MAX_CLIENTS_IN_A_ROW: usize = 256;

/// Every listener that there was at the signal.
pub(super) struct Listeners(Vec<Listener>);

struct Listener {
    socket: TcpSocket,
    belongs_to_app: AtomicBool,
}

impl Listener {
    fn belongs_to_app(&self) -> bool {
        self.belongs_to_app.load(Ordering::Relaxed)
    }
}

impl Listeners {
    pub(super) fn new(sockets: Vec<TcpSocket>) -> Self {
        Self(sockets.into_iter().map(|socket| Listener { socket, belongs_to_app: false.into() }).collect())
    }

    /// Marks those among the first `descriptors` of process `pid` as the app's.
    pub(super) fn claim(&self, pid: u32, descriptors: usize) {
        let Ok(open) = Process::new(pid as i32).and_then(|process| process.fd()) else { return };
        let mut clients_in_a_row = 0;
        for descriptor in open.take(descriptors).flatten() {
            let FDTarget::Socket(inode) = descriptor.target else { continue };
            if let Some(listener) = self.0.iter().find(|listener| listener.socket.inode == inode) {
                listener.belongs_to_app.store(true, Ordering::Relaxed);
                clients_in_a_row = 0;
            } else if self.of_app().next().is_some() {
                clients_in_a_row += 1;
            }
            if self.are_all_claimed() || clients_in_a_row > MAX_CLIENTS_IN_A_ROW {
                return;
            }
        }
    }

    pub(super) fn are_all_claimed(&self) -> bool {
        self.0.iter().all(Listener::belongs_to_app)
    }

    pub(super) fn of_app(&self) -> impl Iterator<Item = &TcpSocket> {
        self.0.iter().filter(|listener| listener.belongs_to_app()).map(|listener| &listener.socket)
    }

    pub(super) fn count_on(&self, port: u16) -> usize {
        self.0.iter().filter(|listener| listener.socket.port() == port).count()
    }

    /// Whether `connection` came in through a listener of the app's.
    pub(super) fn accepted(&self, connection: &TcpSocket) -> bool {
        let on_its_port = self
            .0
            .iter()
            .filter(|Listener { socket, .. }| socket.port() == connection.port() && socket.family == connection.family);
        let is_exact = |listener: &&Listener| listener.socket.address() == connection.address();
        let is_wildcard = |listener: &&Listener| listener.socket.address().iter().all(|&byte| byte == 0);
        if on_its_port.clone().any(|listener| is_exact(&listener)) {
            on_its_port.filter(is_exact).any(Listener::belongs_to_app)
        } else {
            on_its_port.filter(is_wildcard).any(Listener::belongs_to_app)
        }
    }
}

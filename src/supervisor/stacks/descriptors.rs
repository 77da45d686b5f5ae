//! Names the peer or file behind a descriptor.

use std::cell::OnceCell;
use std::collections::HashMap;

use procfs::net::{TcpNetEntry, TcpState};
use procfs::process::{FDTarget, Process};

use crate::supervisor::sockets::tcp_table;

/// The kernel's socket tables, by inode. They are read when first needed.
#[derive(Default)]
pub(super) struct Descriptors {
    tcp: OnceCell<HashMap<u64, TcpNetEntry>>,
}

impl Descriptors {
    /// Such as `10.0.0.5:5432`, `port 8080` or `/var/lock/db`.
    pub(super) fn name(&self, process: &Process, descriptor: i32) -> Option<String> {
        match process.fd_from_fd(descriptor).ok()?.target {
            FDTarget::Path(path) => Some(path.display().to_string()),
            FDTarget::Pipe(_) => Some("a pipe".to_owned()),
            FDTarget::Socket(inode) => Some(match self.tcp(inode) {
                Some(socket) if socket.state == TcpState::Listen => format!("port {}", socket.local_address.port()),
                Some(socket) => peer(socket),
                None => "a socket".to_owned(),
            }),
            _ => None,
        }
    }

    /// The peer, if the descriptor is a TCP connection.
    pub(super) fn peer(&self, process: &Process, descriptor: i32) -> Option<String> {
        let FDTarget::Socket(inode) = process.fd_from_fd(descriptor).ok()?.target else { return None };
        self.tcp(inode).filter(|socket| socket.state != TcpState::Listen).map(peer)
    }

    fn tcp(&self, inode: u64) -> Option<&TcpNetEntry> {
        self.tcp.get_or_init(tcp_table).get(&inode)
    }
}

fn peer(socket: &TcpNetEntry) -> String {
    let mut address = socket.remote_address;
    address.set_ip(address.ip().to_canonical());
    address.to_string()
}

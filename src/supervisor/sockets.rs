//! The TCP sockets of the app's processes.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::sync::OnceLock;

use procfs::FromBufReadSI;
use procfs::net::{TcpNetEntries, TcpNetEntry, TcpState};
use procfs::process::{FDTarget, Process};

use crate::journal::Sockets;

/// A busy host has far more, and reading them all would hold up a rescue or a deadline. Listeners come first.
const MAX_SOCKETS: usize = 20_000;

/// Keeps the event well inside a line's limit.
const MAX_PORTS: usize = 1000;

/// The kernel's table of TCP sockets, by inode. It is read when a process first turns out to have a socket.
#[derive(Debug, Default)]
pub(super) struct SocketTable(OnceLock<HashMap<u64, TcpNetEntry>>);

impl SocketTable {
    pub(super) fn of(&self, pid: i32) -> Option<Sockets> {
        let mut sockets = Sockets::default();
        for descriptor in Process::new(pid).and_then(|process| process.fd()).ok()?.flatten().take(MAX_SOCKETS) {
            let FDTarget::Socket(inode) = descriptor.target else { continue };
            match self.0.get_or_init(tcp_table).get(&inode).map(|socket| (&socket.state, socket.local_address.port())) {
                Some((TcpState::Listen, port)) => sockets.listening.push(port),
                Some((TcpState::Established, port)) if sockets.connected.len() < MAX_PORTS => {
                    sockets.connected.push(port)
                }
                _ => {}
            }
        }
        Some(sockets)
    }
}

/// By inode.
pub(super) fn tcp_table() -> HashMap<u64, TcpNetEntry> {
    let entries = ["/proc/net/tcp", "/proc/net/tcp6"].into_iter().filter_map(read_table).flatten();
    entries.map(|entry| (entry.inode, entry)).collect()
}

fn read_table(path: &str) -> Option<Vec<TcpNetEntry>> {
    let lines: Vec<_> =
        BufReader::new(File::open(path).ok()?).lines().map_while(Result::ok).take(MAX_SOCKETS).collect();
    TcpNetEntries::from_buf_read(lines.join("\n").as_bytes(), procfs::current_system_info()).ok().map(|table| table.0)
}

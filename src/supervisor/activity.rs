//! What processes are doing, for a rehearsal that waits until they have started.

use std::collections::HashSet;
use std::net::SocketAddr;

use procfs::net::TcpState;
use procfs::process::{FDTarget, Process};

use super::{sockets, tree};

/// A TCP socket that one of the app's processes listens on.
#[derive(Clone, Copy, Debug)]
pub struct Listening {
    pub address: SocketAddr,
    /// Connections wait for the app to accept them.
    pub has_queue: bool,
}

/// The sockets that the app listens on.
pub fn listening() -> Vec<Listening> {
    let processes = tree::descendants().into_iter().flat_map(|stat| Process::new(stat.pid));
    let descriptors = processes.flat_map(|process| process.fd()).flatten().flatten();
    let inodes: HashSet<u64> = descriptors
        .filter_map(|descriptor| if let FDTarget::Socket(inode) = descriptor.target { Some(inode) } else { None })
        .collect();
    if inodes.is_empty() {
        return Vec::new();
    }
    let own = sockets::tcp_table()
        .into_values()
        .filter(|entry| entry.state == TcpState::Listen && inodes.contains(&entry.inode));
    own.map(|entry| Listening { address: entry.local_address, has_queue: entry.rx_queue > 0 }).collect()
}

/// Whether any thread of the app is computing or waiting for the disk.
pub fn is_app_busy() -> bool {
    tree::descendants().iter().any(|stat| is_busy(stat.pid))
}

/// The memory that the app's processes take.
pub fn resident_pages() -> u64 {
    tree::descendants().iter().map(|stat| stat.rss).sum()
}

pub(super) fn is_busy(pid: i32) -> bool {
    let threads = Process::new(pid).and_then(|process| process.tasks()).into_iter().flatten().flatten();
    threads.flat_map(|thread| thread.stat()).any(|stat| matches!(stat.state, 'R' | 'D'))
}

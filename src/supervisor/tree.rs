//! The processes below this one.

use std::collections::{HashMap, HashSet};

use nix::sys::wait::{Id, WaitPidFlag, waitid};
use nix::unistd::Pid;
use procfs::process::{Process, Stat};

use super::sockets::SocketTable;
use crate::journal::{self, Entry, Event, Moment};

/// Whether any child is left, running or not yet reaped.
pub(super) fn has_children() -> bool {
    is_ours(Id::All)
}

/// Our children. This runs before a signal is forwarded, and asking the kernel is far quicker than reading each
/// process's file.
pub(super) fn children() -> HashSet<u32> {
    let names = std::fs::read_dir("/proc").into_iter().flatten().flatten().map(|entry| entry.file_name());
    names
        .filter_map(|name| name.to_str()?.parse().ok())
        .filter(|&pid| is_ours(Id::Pid(Pid::from_raw(pid as i32))))
        .collect()
}

fn is_ours(id: Id) -> bool {
    waitid(id, WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT) != Err(nix::Error::ECHILD)
}

/// One process. None when it is gone, or when /proc shows another namespace, where its id means somebody else.
pub(super) fn stat(pid: u32) -> Option<Stat> {
    Process::new(pid as i32)
        .and_then(|process| process.stat())
        .ok()
        .filter(|stat| stat.ppid as u32 == std::process::id())
}

pub(super) fn ignores(stat: &Stat, signal: i32) -> bool {
    holds(stat.sigignore, signal)
}

fn holds(mask: u64, signal: i32) -> bool {
    mask >> (signal - 1) & 1 == 1
}

/// Every living process below this one, parents first.
pub(super) fn descendants() -> Vec<Stat> {
    if !Process::myself().is_ok_and(|process| process.pid as u32 == std::process::id()) {
        return Vec::new();
    }
    let mut by_parent = HashMap::<i32, Vec<Stat>>::new();
    for stat in procfs::process::all_processes().into_iter().flatten().flatten().flat_map(|process| process.stat()) {
        by_parent.entry(stat.ppid).or_default().push(stat);
    }
    let mut found = by_parent.remove(&(std::process::id() as i32)).unwrap_or_default();
    let mut next = 0;
    while let Some(parent) = found.get(next) {
        found.extend(by_parent.remove(&parent.pid).unwrap_or_default());
        next += 1;
    }
    found.retain(|stat| stat.state != 'Z' || stat.num_threads > 1);
    found
}

/// The `process` event for `stat`.
pub(super) fn describe(stat: &Stat, when: Moment, signal: i32, sockets: Option<&SocketTable>) -> Entry {
    // npm and others put their arguments into their title.
    let name = stat.comm.split(' ').next().unwrap_or_default().to_owned();
    let file = std::fs::read_link(format!("/proc/{}/exe", stat.pid)).unwrap_or_default();
    let process = journal::Process {
        when,
        program: file.file_name().and_then(|file| file.to_str()).filter(|&file| file != name).map(str::to_owned),
        name,
        runtime: None,
        detached: None,
        parent: Some(stat.ppid as u32).filter(|&parent| parent != std::process::id()),
        handles_signal: holds(stat.sigcatch | stat.sigignore | stat.blocked, signal),
        running: stat.state == 'R',
        threads: stat.num_threads as u32,
        sockets: sockets.and_then(|table| table.of(stat.pid)),
    };
    Entry::now(Event::Process(process)).in_process(stat.pid as u32)
}

/// What the app's processes are doing.
#[derive(Debug)]
pub struct Activity {
    /// The TCP ports that they listen on.
    pub ports: Vec<u16>,
    /// One is computing or waiting for the disk.
    pub busy: bool,
}

/// Looks at every process below this one.
pub fn activity() -> Activity {
    let (processes, table) = (descendants(), SocketTable::default());
    Activity {
        ports: processes.iter().filter_map(|stat| table.of(stat.pid)).flat_map(|sockets| sockets.listening).collect(),
        busy: processes.iter().any(|stat| matches!(stat.state, 'R' | 'D')),
    }
}

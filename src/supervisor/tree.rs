//! The processes that the app started.

use std::collections::{HashMap, HashSet};
use std::io;
use std::process::Command;
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use nix::sys::wait::{Id, WaitPidFlag, waitid};
use nix::unistd::{Pid, getpgid, getpgrp, getsid};
use procfs::process::{Process, Stat};

use super::sockets::SocketTable;
use crate::journal::{self, Entry, Event, Moment};
use crate::runtimes::tooling::{self, Program};

/// What was below this process before the app: a shell starts `2> >(gzip)` and then becomes us.
static STRANGERS: OnceLock<Vec<Stat>> = OnceLock::new();

/// The process groups that we have started beside the app.
static BYSTANDERS: Mutex<Vec<i32>> = Mutex::new(Vec::new());

/// gVisor shows every mask as empty, and ours is full.
static SHOWS_MASKS: LazyLock<bool> =
    LazyLock::new(|| !Process::myself().and_then(|process| process.stat()).is_ok_and(|own| own.blocked == 0));

/// The masks in `stat` end before the real-time signals.
const FIRST_UNSHOWN_SIGNAL: i32 = 32;

/// Call this before the app starts.
pub(super) fn note_strangers() {
    let _ = STRANGERS.set(if has_children() { descendants() } else { Vec::new() });
}

/// Starts a command that leads a process group of its own, and is none of the app's. Gives the group's id.
pub(super) fn start_bystander(command: &mut Command) -> io::Result<i32> {
    let mut groups = BYSTANDERS.lock().unwrap_or_else(PoisonError::into_inner);
    let group = command.spawn()?.id() as i32;
    groups.push(group);
    Ok(group)
}

/// Call this once the group has ended, as its id may be used again.
pub(super) fn forget_bystander(group: i32) {
    BYSTANDERS.lock().unwrap_or_else(PoisonError::into_inner).retain(|&known| known != group);
}

/// Whether a child of ours is a stranger, or the orphan of one.
fn is_stranger(child: &Stat) -> bool {
    if BYSTANDERS.lock().unwrap_or_else(PoisonError::into_inner).contains(&child.pgrp) {
        return true;
    }
    // On a terminal the app is in our own group, so that group tells nothing.
    let has_telling_group = || child.pgrp != getpgrp().as_raw() || child.tty_nr == 0;
    STRANGERS.get().into_iter().flatten().any(|stranger| {
        let is_the_same = stranger.pid == child.pid && stranger.starttime == child.starttime;
        is_the_same || stranger.pgrp == child.pgrp && has_telling_group()
    })
}

/// Whether any child is left, running or not yet reaped. It may be a stranger.
pub(super) fn has_children() -> bool {
    is_child(Id::All)
}

/// Our children but the strangers. Asking the kernel about each process is far quicker than reading its file.
pub(super) fn children() -> HashSet<u32> {
    let children = all_pids().filter(|&pid| is_child(Id::Pid(Pid::from_raw(pid as i32))));
    children.filter(|&pid| !stat(pid).is_some_and(|child| is_stranger(&child))).collect()
}

/// The other processes in the group of `pid`. As quick as [`children`], and most workers are among them.
pub(super) fn group_of(pid: u32) -> impl Iterator<Item = u32> {
    let group = |pid: u32| getpgid(Some(Pid::from_raw(pid as i32))).ok();
    let own = group(pid);
    all_pids().filter(move |&other| other != pid && own.is_some() && group(other) == own)
}

fn all_pids() -> impl Iterator<Item = u32> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

fn is_child(id: Id) -> bool {
    waitid(id, WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT) != Err(nix::Error::ECHILD)
}

pub(super) fn is_descendant(pid: i32) -> bool {
    let parent = |&pid: &i32| Some(Process::new(pid).ok()?.stat().ok()?.ppid);
    std::iter::successors(Some(pid), parent).any(|ancestor| ancestor as u32 == std::process::id())
}

/// One child. None when it is gone, or when /proc shows another namespace, where its id means somebody else.
pub(super) fn stat(pid: u32) -> Option<Stat> {
    let stat = Process::new(pid as i32).ok()?.stat().ok()?;
    (stat.ppid as u32 == std::process::id()).then_some(stat)
}

pub(super) fn ignores(stat: &Stat, signal: i32) -> bool {
    holds(stat.sigignore, signal)
}

/// Whether the process may survive `signal`. True when that cannot be seen.
pub(super) fn may_handle(stat: &Stat, signal: i32) -> bool {
    holds(stat.sigcatch | stat.sigignore | stat.blocked, signal) || signal >= FIRST_UNSHOWN_SIGNAL || !*SHOWS_MASKS
}

fn holds(mask: u64, signal: i32) -> bool {
    mask >> (signal - 1) & 1 == 1
}

/// Whether the process has left our session, as a daemon does.
pub(super) fn is_detached(stat: &Stat) -> bool {
    getsid(None).is_ok_and(|session| session.as_raw() != stat.session)
}

/// The program's name. npm and others put their arguments into their title.
pub(super) fn name(stat: &Stat) -> &str {
    stat.comm.split(' ').next().unwrap_or_default()
}

/// Every living process that the app started, and the app's own, parents first.
pub(super) fn descendants() -> Vec<Stat> {
    if !Process::myself().is_ok_and(|process| process.pid as u32 == std::process::id()) {
        return Vec::new();
    }
    let mut by_parent = HashMap::<i32, Vec<Stat>>::new();
    for stat in procfs::process::all_processes().into_iter().flatten().flatten().flat_map(|process| process.stat()) {
        by_parent.entry(stat.ppid).or_default().push(stat);
    }
    let mut found = by_parent.remove(&(std::process::id() as i32)).unwrap_or_default();
    found.retain(|child| !is_stranger(child));
    let mut next = 0;
    while let Some(parent) = found.get(next) {
        found.extend(by_parent.remove(&parent.pid).unwrap_or_default());
        next += 1;
    }
    found.retain(is_alive);
    found
}

pub(super) fn is_alive(stat: &Stat) -> bool {
    stat.state != 'Z' || stat.num_threads > 1
}

/// The `process` event for `stat`.
pub(super) fn describe(stat: &Stat, when: Moment, signal: i32, sockets: Option<&SocketTable>) -> Entry {
    let name = name(stat).to_owned();
    let program = Program::of_process(stat.pid as u32);
    let process = journal::Process {
        when,
        program: Some(program.executable_name().to_owned()).filter(|file| !file.is_empty() && *file != name),
        name,
        runtime: tooling::of(&program).map(|tooling| tooling.runtime().id.to_owned()),
        parent: Some(stat.ppid as u32).filter(|&parent| parent != std::process::id()),
        handles_signal: may_handle(stat, signal),
        detached: matches!(when, Moment::Leftover | Moment::Orphaned).then(|| is_detached(stat)),
        running: stat.state == 'R',
        threads: stat.num_threads as u32,
        sockets: sockets.and_then(|table| table.of(stat.pid)),
    };
    Entry::now(Event::Process(process)).in_process(stat.pid as u32)
}

//! Asks the kernel which call each thread of a process waits in, and on what. Nothing is stopped or signalled.

use std::os::unix::fs::FileExt;

use procfs::process::{Process, Task};

use super::descriptors::Descriptors;
use crate::journal::{Thread, ThreadRole, ThreadState};

const MAX_THREADS: usize = 512;

/// A thread that waits on more than these is an event loop, and none of them is more likely than the next.
const MAX_NAMED_TARGETS: usize = 3;

/// The most descriptors of one wait that are looked at.
const MAX_POLLED: usize = 64;

/// What a call's arguments say about its wait.
#[derive(Clone, Copy)]
enum WaitsOn {
    Nothing,
    Descriptor,
    PollArray,
    SelectSets,
    EventLoop,
    /// The path is this argument.
    Path(usize),
    Child,
}

use WaitsOn::*;

const CALLS: &[(libc::c_long, &str, WaitsOn)] = &[
    (libc::SYS_read, "read", Descriptor),
    (libc::SYS_readv, "read", Descriptor),
    (libc::SYS_pread64, "read", Descriptor),
    (libc::SYS_write, "write", Descriptor),
    (libc::SYS_writev, "write", Descriptor),
    (libc::SYS_pwrite64, "write", Descriptor),
    (libc::SYS_recvfrom, "recv", Descriptor),
    (libc::SYS_recvmsg, "recv", Descriptor),
    (libc::SYS_sendto, "send", Descriptor),
    (libc::SYS_sendmsg, "send", Descriptor),
    (libc::SYS_connect, "connect", Descriptor),
    (libc::SYS_accept, "accept", Descriptor),
    (libc::SYS_accept4, "accept", Descriptor),
    (libc::SYS_flock, "flock", Descriptor),
    (libc::SYS_fcntl, "fcntl", Descriptor),
    (libc::SYS_fsync, "fsync", Descriptor),
    (libc::SYS_fdatasync, "fdatasync", Descriptor),
    (libc::SYS_close, "close", Nothing),
    (libc::SYS_openat, "open", Path(1)),
    (libc::SYS_ppoll, "poll", PollArray),
    (libc::SYS_pselect6, "select", SelectSets),
    (libc::SYS_epoll_pwait, "epoll_wait", EventLoop),
    (libc::SYS_epoll_pwait2, "epoll_wait", EventLoop),
    (libc::SYS_wait4, "wait4", Child),
    (libc::SYS_waitid, "waitid", Child),
    (libc::SYS_futex, "futex", Nothing),
    (libc::SYS_nanosleep, "sleep", Nothing),
    (libc::SYS_clock_nanosleep, "sleep", Nothing),
    (libc::SYS_rt_sigsuspend, "sigsuspend", Nothing),
    (libc::SYS_rt_sigtimedwait, "sigwait", Nothing),
    (libc::SYS_io_uring_enter, "io_uring_enter", Nothing),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, "open", Path(0)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_poll, "poll", PollArray),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_select, "select", SelectSets),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_epoll_wait, "epoll_wait", EventLoop),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_pause, "pause", Nothing),
];

/// The threads of process `pid`, the most telling first, and those that are alike as one.
pub(super) fn threads(pid: u32, descriptors: &Descriptors) -> Vec<Thread> {
    let Ok(process) = Process::new(pid as i32) else { return Vec::new() };
    let mut threads: Vec<Thread> = Vec::new();
    for task in process.tasks().into_iter().flatten().flatten().take(MAX_THREADS) {
        let Some(thread) = thread(&process, &task, descriptors) else { continue };
        let is_alike = |other: &&mut Thread| Thread { count: None, ..(*other).clone() } == thread;
        match threads.iter_mut().find(is_alike) {
            Some(other) => other.count = Some(other.count.unwrap_or(1) + 1),
            None => threads.push(thread),
        }
    }
    threads.sort_by_key(dullness);
    // Pools idle in a futex, and so does a main thread that joins the one at fault.
    if threads.first().is_some_and(|first| dullness(first) < IDLE) {
        threads.retain(|thread| dullness(thread) < IDLE);
    }
    threads
}

const IDLE: u8 = 3;

fn dullness(thread: &Thread) -> u8 {
    match thread.call.as_deref() {
        Some("futex" | "sigwait") => IDLE,
        Some("epoll_wait" | "accept") => 2,
        _ if thread.target.is_some() || thread.state == ThreadState::Running => 0,
        _ => 1,
    }
}

fn thread(process: &Process, task: &Task, descriptors: &Descriptors) -> Option<Thread> {
    let stat = task.stat().ok().filter(|stat| stat.state != 'Z')?;
    let role = if task.tid == task.pid { ThreadRole::Main } else { ThreadRole::Background };
    // npm and others put their arguments into their title.
    let name = if role == ThreadRole::Main { crate::supervisor::tree::name(&stat) } else { &stat.comm };
    let mut thread = Thread { name: Some(name.to_owned()), role, ..Thread::default() };
    if stat.state == 'R' {
        thread.state = ThreadState::Running;
        return Some(thread);
    }
    let file = |name| std::fs::read_to_string(format!("/proc/{}/task/{}/{name}", task.pid, task.tid)).ok();
    let call = file("syscall").unwrap_or_default();
    let mut words = call.split_whitespace();
    let number = words.next().and_then(|number| number.parse().ok());
    let arguments: Vec<_> = words.filter_map(|word| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok()).collect();
    match (CALLS.iter().find(|call| Some(call.0) == number), arguments.first_chunk()) {
        (Some(&(_, call, waits_on)), Some(arguments)) => {
            thread.call = Some(call.to_owned());
            thread.target = target(process, waits_on, arguments, descriptors);
        }
        // The kernel's own function can be seen where the call cannot.
        _ => thread.call = file("wchan").filter(|function| function != "0"),
    }
    Some(thread)
}

fn target(process: &Process, waits_on: WaitsOn, arguments: &[u64; 3], descriptors: &Descriptors) -> Option<String> {
    let memory = |address, length| {
        let mut bytes = vec![0; length];
        let length = process.mem().ok()?.read_at(&mut bytes, address).ok()?;
        Some(bytes[..length].to_vec())
    };
    let polled: Vec<i32> = match waits_on {
        Nothing => return None,
        Child => return Some("a child process".to_owned()),
        Descriptor => return descriptors.name(process, arguments[0] as i32),
        Path(index) => {
            let bytes = memory(arguments[index], libc::PATH_MAX as usize)?;
            return Some(std::ffi::CStr::from_bytes_until_nul(&bytes).ok()?.to_string_lossy().into_owned());
        }
        PollArray => {
            let length = (arguments[1] as usize).min(MAX_POLLED) * size_of::<libc::pollfd>();
            let array = memory(arguments[0], length)?;
            array.as_chunks().0.iter().step_by(2).map(|&descriptor| i32::from_ne_bytes(descriptor)).collect()
        }
        SelectSets => {
            let length = (arguments[0] as usize).min(libc::FD_SETSIZE).div_ceil(8);
            let sets = arguments[1..].iter().filter_map(|&address| memory(address, length));
            let members = |set: Vec<u8>| (0..set.len() * 8).filter(move |bit| set[bit / 8] >> (bit % 8) & 1 == 1);
            sets.flat_map(members).map(|descriptor| descriptor as i32).collect()
        }
        EventLoop => {
            let info = std::fs::read_to_string(format!("/proc/{}/fdinfo/{}", process.pid, arguments[0] as i32)).ok()?;
            info.lines().filter_map(|line| line.strip_prefix("tfd:")?.split_whitespace().next()?.parse().ok()).collect()
        }
    };
    let mut peers: Vec<_> = polled.iter().take(MAX_POLLED).filter_map(|&fd| descriptors.peer(process, fd)).collect();
    peers.sort();
    peers.dedup();
    match (&polled[..], peers.len()) {
        (&[only], _) => descriptors.name(process, only),
        (_, 1..=MAX_NAMED_TARGETS) => Some(peers.join(" or ")),
        _ => None,
    }
}

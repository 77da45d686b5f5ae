//! Takes the dump of a runtime that prints its stacks only as it dies.
//!
//! Reading the app's stderr through a pipe would make its whole life depend on us. So we trace the one thread that
//! prints, for the moment before our kill, and copy what it writes.

use std::io;
use std::os::unix::fs::FileExt;
use std::time::{Duration, Instant};

use nix::sys::ptrace::{self, Options};
use nix::sys::signal::Signal;
use nix::sys::wait::{Id, WaitPidFlag, WaitStatus, waitid};
use nix::unistd::Pid;
use procfs::process::Stat;

use super::{event, no_stacks, working_processes};
use crate::journal::{Entry, StackSource, Stacks};
use crate::runtimes::tooling;
use crate::supervisor::signals::SignalQueue;

/// The most that the dumps put the kill off. Each word is a write of its own, so a long dump is cut there.
const ALL_DUMPS: Duration = Duration::from_millis(500);
const ALL_DUMPS_IN_REHEARSAL: Duration = Duration::from_secs(4);

const MAX_TEXT_BYTES: usize = 1 << 20;

/// The `stacks` of each such one of `processes`. They may be left stopped, so kill them next.
pub(in crate::supervisor) fn dump_at_deadline(
    processes: &[Stat],
    signals: &SignalQueue,
    is_patient: bool,
) -> Vec<Entry> {
    let mut entries = Vec::new();
    let give_up = Instant::now() + if is_patient { ALL_DUMPS_IN_REHEARSAL } else { ALL_DUMPS };
    for (pid, program) in working_processes(processes) {
        let Some(tooling) = tooling::of(&program) else { continue };
        let Some(signal) = tooling.dump_signal() else { continue };
        if Instant::now() >= give_up {
            break;
        }
        let runtime = tooling.runtime().name;
        let text = copy_output(Pid::from_raw(pid as i32), signal, signals, give_up);
        entries.push(match text.map(|text| tooling.read_dump(&String::from_utf8_lossy(&text))) {
            Ok(threads) if threads.is_empty() => no_stacks(runtime, format!("it printed none on {signal}")),
            Ok(threads) => event(pid, Stacks { source: StackSource::Dump, threads }),
            Err(error) => no_stacks(runtime, format!("ptrace failed: {error}")),
        });
    }
    entries
}

fn copy_output(pid: Pid, signal: Signal, signals: &SignalQueue, give_up: Instant) -> io::Result<Vec<u8>> {
    let memory = std::fs::File::open(format!("/proc/{pid}/mem"))?;
    ptrace::seize(pid, Options::PTRACE_O_TRACESYSGOOD)?;
    // SAFETY: `tgkill` takes no pointer. The thread that gets the signal is the one that prints.
    unsafe { libc::syscall(libc::SYS_tgkill, pid.as_raw(), pid.as_raw(), signal as i32) };
    // A process that prints nothing for a third of the time catches the signal.
    let first_word = Instant::now() + give_up.saturating_duration_since(Instant::now()) / 3;
    let mut text = Vec::new();
    loop {
        let until = if text.is_empty() { first_word } else { give_up };
        if Instant::now() >= until || text.len() >= MAX_TEXT_BYTES {
            return Ok(text);
        }
        // Without WEXITED, the app's status stays for the init loop.
        let pending = match waitid(Id::Pid(pid), WaitPidFlag::WSTOPPED | WaitPidFlag::WNOHANG) {
            Ok(WaitStatus::StillAlive) => {
                signals.pause(until);
                continue;
            }
            Ok(WaitStatus::PtraceEvent(_, signal, 0)) => Some(signal),
            Ok(WaitStatus::PtraceSyscall(_)) => match entered_call(pid)? {
                Some([call, ..]) if call == libc::SYS_exit_group as u64 => return Ok(text),
                Some([call, 2, address, length]) if call == libc::SYS_write as u64 => {
                    let mut bytes = vec![0; MAX_TEXT_BYTES.min(length as usize)];
                    memory.read_exact_at(&mut bytes, address)?;
                    text.extend(bytes);
                    None
                }
                _ => None,
            },
            Ok(_) => None,
            Err(_) => return Ok(text),
        };
        if ptrace::syscall(pid, pending).is_err() {
            return Ok(text);
        }
    }
}

/// The number and first arguments of the call that the thread is about to make. None as it returns from one.
fn entered_call(pid: Pid) -> io::Result<Option<[u64; 4]>> {
    // nix has this request only for glibc.
    const PTRACE_GET_SYSCALL_INFO: u16 = 0x420e;
    const ENTRY: u8 = 1;
    let mut info = [0_u64; 7];
    // SAFETY: the kernel writes no more than the size that it is given.
    let size = unsafe { libc::ptrace(PTRACE_GET_SYSCALL_INFO.into(), pid.as_raw(), size_of_val(&info), &raw mut info) };
    nix::errno::Errno::result(size)?;
    let [kind, _, _, call, first, second, third] = info;
    Ok((kind.to_ne_bytes()[0] == ENTRY).then_some([call, first, second, third]))
}

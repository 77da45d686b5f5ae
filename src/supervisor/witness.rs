//! Tells whether a signal went to everybody, and so has reached the app without us. systemd and `kill %1` send it so.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{SigSet, Signal};
use nix::unistd::{ForkResult, Pid, fork, getpgrp, getpid, getppid, getsid, pause};
use procfs::process::Process;

use super::signals::Received;

/// systemd signals the main process first, and the others within this time.
const PATIENCE: Duration = Duration::from_millis(30);

/// An idle child with every signal blocked. Nobody signals it but one who signals everybody.
pub(super) struct Witness(Pid);

impl Witness {
    /// Starts one if we are the main process of a systemd service.
    pub(super) fn of_service() -> Option<Self> {
        let us = getpid();
        if std::env::var("SYSTEMD_EXEC_PID").ok()? != us.to_string() {
            return None;
        }
        // SAFETY: the child makes only async-signal-safe calls.
        if let ForkResult::Parent { child } = unsafe { fork() }.ok()? {
            return Some(Self(child));
        }
        // SAFETY: the child uses no descriptor again, and must not keep a lock or a socket of the service's open.
        unsafe { libc::syscall(libc::SYS_close_range, 0, u32::MAX, 0) };
        let _ = nix::sys::prctl::set_name(c"lastgasp-idle");
        if nix::sys::prctl::set_pdeathsig(Signal::SIGKILL).is_ok() {
            while getppid() == us {
                pause();
            }
        }
        // SAFETY: `_exit` runs no code of ours.
        unsafe { libc::_exit(0) }
    }

    /// Starts one if we lead a shell's job. It is no fork, so that whoever looks for us by name does not signal it too.
    pub(super) fn of_job() -> Option<Self> {
        if getpgrp() != getpid() || getsid(None) == Ok(getpid()) {
            return None;
        }
        let mut sleep = Command::new("sleep");
        sleep.arg(i32::MAX.to_string()).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        // SAFETY: both calls are async-signal-safe.
        unsafe {
            sleep.pre_exec(|| {
                nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?;
                Ok(SigSet::all().thread_set_mask()?)
            })
        };
        Some(Self(Pid::from_raw(sleep.spawn().ok()?.id() as i32)))
    }

    /// Whether the witness got the signal too.
    pub(super) fn has_seen(&self, received: Received) -> bool {
        if received.sender != Some(getppid().as_raw() as u32) {
            return false;
        }
        let give_up = Instant::now() + PATIENCE;
        while let Ok(status) = Process::new(self.0.as_raw()).and_then(|process| process.status()) {
            if status.shdpnd >> (received.number - 1) & 1 == 1 {
                return true;
            }
            if Instant::now() >= give_up {
                break;
            }
            std::thread::sleep(PATIENCE / 30);
        }
        false
    }
}

//! What there is only one of in a process: its signals and its exit.

use std::ffi::c_int;
use std::io;
use std::os::fd::AsFd;
use std::panic::Location;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::phase::Phases;
use super::{Error, Runner};
use crate::journal::{Skip, SkipReason, signal_name};

const SIGNALS: [c_int; 2] = [SIGTERM, SIGINT];

/// How long the exit waits for the journal to reach the hub. The promise is 1.5 s in all.
pub(super) const SHIPPING_TIME: Duration = Duration::from_millis(1400);

/// The same, for someone who has pressed Ctrl-C twice.
const HURRIED_SHIPPING_TIME: Duration = Duration::from_millis(100);

/// The runner that has the signals, and the process that it was started in: a fork inherits the exit handler.
static OWNER: OnceLock<(Runner, u32)> = OnceLock::new();

/// Gives the runner that owns the signals, starting it if there is none, and records this claim.
pub(super) fn claim(
    at: &'static Location<'static>,
    phases: &Phases,
    start: impl FnOnce() -> Result<Runner, Error>,
) -> Result<Runner, Error> {
    static CLAIMS: Mutex<Vec<&Location>> = Mutex::new(Vec::new());
    let mut claims = CLAIMS.lock().unwrap_or_else(PoisonError::into_inner);
    let runner = if let Some((runner, _)) = OWNER.get() {
        if runner.engine.lock().lifecycle.is_over() {
            return Err(Error::AlreadyShutDown);
        }
        tracing::warn!("the runner started at {at} joins the one from {}: start one, and clone it", claims[0]);
        runner.engine.lock().plan.add_phases(phases);
        runner.clone()
    } else {
        // In this order, because a signal that was taken once stays ignored if the start then fails.
        let runner = start()?;
        let signals = Signals::new(SIGNALS)?;
        let listener = runner.clone();
        std::thread::Builder::new().name("lastgasp-signal".into()).spawn(move || listen(signals, &listener))?;
        OWNER.get_or_init(|| (runner.clone(), std::process::id()));
        watch_exit();
        runner
    };
    claims.push(at);
    for signal in SIGNALS {
        runner.engine.recorder.listener(claims.len(), signal_name(signal), at);
    }
    Ok(runner)
}

fn listen(mut signals: Signals, runner: &Runner) {
    let mut interrupted = false;
    for signal in &mut signals {
        if signal == SIGINT && std::mem::replace(&mut interrupted, true) {
            runner.engine.close(Some(128 + SIGINT), "a second SIGINT ended the process", None, HURRIED_SHIPPING_TIME);
            exit_now(128 + SIGINT);
        }
        runner.engine.begin(Some(&signal_name(signal)));
    }
}

/// Ends the process without running anything of the app's, which may be what hangs.
pub(super) fn exit_now(status: c_int) -> ! {
    signal_hook::low_level::exit(status)
}

/// Writes one short line to stderr without its lock, and only if that will not block.
pub(super) fn say(message: &str) {
    let stderr = io::stderr();
    if poll(&mut [PollFd::new(stderr.as_fd(), PollFlags::POLLOUT)], PollTimeout::ZERO) == Ok(1) {
        // A pipe that polls as writable takes at least 512 bytes.
        let message = message[..message.floor_char_boundary(480)].replace(char::is_control, " ");
        let _ = nix::unistd::write(&stderr, format!("lastgasp: {message}\n").as_bytes());
    }
}

/// The journal closes when the process really exits: the runtime may still hang after the last step.
fn exiting(status: Option<c_int>) {
    if let Some((runner, _)) = OWNER.get().filter(|(_, pid)| *pid == std::process::id()) {
        runner.engine.close(status, Skip::EXITED, Some(SkipReason::Exited), SHIPPING_TIME);
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn watch_exit() {
    use std::ffi::c_void;
    unsafe extern "C" {
        fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    }
    extern "C" fn handler(status: c_int, _: *mut c_void) {
        exiting(Some(status & 0xff));
    }
    // SAFETY: the declaration is glibc's, and the handler lives as long as the program and ignores its argument.
    unsafe { on_exit(handler, std::ptr::null_mut()) };
}

/// Only glibc tells an exit handler the status.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn watch_exit() {
    extern "C" fn handler() {
        exiting(None);
    }
    // SAFETY: the handler lives as long as the program.
    unsafe { libc::atexit(handler) };
}

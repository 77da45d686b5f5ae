//! What there is only one of in a process: its signals and its exit.

use std::ffi::c_int;
use std::panic::Location;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, mpsc};
use std::time::Duration;

use super::phase::Phases;
use super::{Cause, Error, Runner, signals};
use crate::journal::{Event, Listener, Skip, SkipReason, signal_name};

/// How long a shutdown waits, in all, for the journal to be written and to reach the hub. The promise is 1.5 s.
pub(super) const SHIPPING_TIME: Duration = Duration::from_millis(1400);

/// The same, for someone who has pressed Ctrl-C twice.
const HURRIED_SHIPPING_TIME: Duration = Duration::from_millis(100);

/// How long the exit waits for stderr, which may be a file on a disk that hangs.
const STDERR_TIME: Duration = Duration::from_millis(40);

/// The runner that has the signals, and the process that it was started in: a fork inherits the exit handler.
static OWNER: OnceLock<(Runner, u32)> = OnceLock::new();

/// Gives the runner that owns the signals, starting it if there is none, and records this claim.
pub(super) fn claim(
    at: &'static Location<'static>,
    phases: &Phases,
    stop_signals: &[c_int],
    start: impl FnOnce() -> Result<Runner, Error>,
) -> Result<Runner, Error> {
    static CLAIMS: Mutex<Vec<&Location>> = Mutex::new(Vec::new());
    let mut claims = CLAIMS.lock().unwrap_or_else(PoisonError::into_inner);
    let runner = if let Some((runner, _)) = OWNER.get() {
        if runner.engine.lock().lifecycle.is_over() {
            return Err(Error::AlreadyShutDown);
        }
        let first = claims[0];
        runner
            .engine
            .log
            .warn(format!("the runner started at {at} joins the one from {first}: start one, and clone it"));
        runner.engine.lock().plan.add_phases(phases);
        runner.clone()
    } else {
        // In this order, because a signal that was taken once stays ignored if the start then fails.
        let runner = start()?;
        signals::listen(stop_signals, on_signal(runner.clone()))?;
        OWNER.get_or_init(|| (runner.clone(), std::process::id()));
        watch_exit();
        runner
    };
    claims.push(at);
    for signal in signals::taken() {
        runner.engine.recorder.listener(claims.len(), signal_name(signal), at);
    }
    Ok(runner)
}

fn on_signal(runner: Runner) -> impl FnMut(c_int) {
    let mut interrupted = false;
    move |signal| {
        if signal == libc::SIGINT && std::mem::replace(&mut interrupted, true) {
            let status = 128 + libc::SIGINT;
            runner.engine.close(Some(status), "a second SIGINT ended the process", None, HURRIED_SHIPPING_TIME);
            exit_now(status);
        }
        note_other_listeners(&runner);
        runner.engine.begin(Cause::Signal(signal_name(signal)), None);
    }
}

/// Records, once each, the stop signals that something else handles too. One added after the signal has not heard it.
pub(super) fn note_other_listeners(runner: &Runner) {
    static NOTED: Mutex<Vec<c_int>> = Mutex::new(Vec::new());
    let engine = &runner.engine;
    if engine.ledger.is_open() || !OWNER.get().is_some_and(|(owner, _)| Arc::ptr_eq(&owner.engine, engine)) {
        return;
    }
    let mut noted = NOTED.lock().unwrap_or_else(PoisonError::into_inner);
    for signal in signals::taken().filter(|&signal| signals::is_shared(signal)) {
        if !noted.contains(&signal) {
            noted.push(signal);
            let signal = signal_name(signal);
            engine.log.warn(format!(
                "something besides the runner also handles {signal}, and may stop the service out of order: \
                 use Runner::stopping or a step instead"
            ));
            let listener = Listener { owner: "foreign".into(), signal, foreign: true, ..Listener::default() };
            engine.recorder.write(Event::Listener(listener));
        }
    }
}

/// Ends the process without running anything of the app's, which may be what hangs.
pub(super) fn exit_now(status: c_int) -> ! {
    // SAFETY: it may be called at any time.
    unsafe { libc::_exit(status) }
}

/// Writes one short line to stderr without its lock, and only if that will not block.
pub(super) fn say(message: &str) {
    let message = message[..message.floor_char_boundary(480)].replace(char::is_control, " ");
    crate::os::write_stderr_if_ready(format!("lastgasp: {message}\n").as_bytes());
}

/// The same from a thread of its own, for a caller that holds the exit.
pub(super) fn say_without_hanging(message: String) {
    let (said, is_said) = mpsc::channel::<()>();
    let _ = std::thread::Builder::new().name("lastgasp-say".into()).spawn(move || {
        say(&message);
        drop(said);
    });
    let _ = is_said.recv_timeout(STDERR_TIME);
}

/// The journal closes when the process really exits: the runtime may still hang after the last step.
fn exiting(status: Option<c_int>) {
    let Some((runner, _)) = OWNER.get().filter(|(_, pid)| *pid == std::process::id()) else { return };
    let hides_failure = status == Some(0) && runner.engine.lock().cause().error().is_some();
    let status = if hides_failure { Some(1) } else { status };
    runner.engine.close(status, Skip::EXITED, Some(SkipReason::Exited), SHIPPING_TIME);
    if hides_failure {
        // SAFETY: only glibc gives a status. It lets a handler call `exit`, and goes on with the other handlers.
        unsafe { libc::exit(1) };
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

//! The stop signals' handler. It is installed directly, so that any other handler of them shows.
//!
//! tokio, actix and signal-hook share one handler, which calls the one that it replaced, as this one does.

use std::ffi::{c_int, c_void};
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::sync::OnceLock;

use crate::os::{checked, keeping_errno};

type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

/// A handler that returns from these meets the same fault again, or cannot be installed.
const FORBIDDEN: [c_int; 6] = [libc::SIGKILL, libc::SIGSTOP, libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE];

static TAKEN: OnceLock<Taken> = OnceLock::new();

struct Taken {
    /// A fork inherits the handler, and its signals are not ours.
    pid: u32,
    bell: UnixStream,
    /// Each signal, and the handler that it had.
    previous: Vec<(c_int, libc::sigaction)>,
}

/// Whether a process can handle `signal` and go on.
pub(super) fn can_be_handled(signal: c_int) -> bool {
    !FORBIDDEN.contains(&signal) && handler_of(signal).is_ok()
}

/// Takes `signals` for the life of the process, and has a new thread call `on_signal` for each that comes.
pub(super) fn listen(signals: &[c_int], mut on_signal: impl FnMut(c_int) + Send + 'static) -> io::Result<()> {
    let (bell, mut rings) = UnixStream::pair()?;
    bell.set_nonblocking(true)?;
    let previous = signals.iter().map(|&signal| Ok((signal, handler_of(signal)?))).collect::<io::Result<_>>()?;
    std::thread::Builder::new().name("lastgasp-signal".into()).spawn(move || {
        let mut signal = [0];
        while rings.read_exact(&mut signal).is_ok() {
            on_signal(signal[0].into());
        }
    })?;
    TAKEN.get_or_init(|| Taken { pid: std::process::id(), bell, previous });
    signals.iter().try_for_each(|&signal| install(signal, ring))
}

/// The signals that we have taken.
pub(super) fn taken() -> impl Iterator<Item = c_int> {
    TAKEN.get().into_iter().flat_map(|taken| &taken.previous).map(|(signal, _)| *signal)
}

/// Whether something else handled `signal` before we took it, or has taken it since.
pub(super) fn is_shared(signal: c_int) -> bool {
    let is_replaced = handler_of(signal).is_ok_and(|action| action.sa_sigaction != ring as Handler as usize);
    is_replaced || previous_handler(signal).is_some()
}

pub(super) fn handler_of(signal: c_int) -> io::Result<libc::sigaction> {
    // SAFETY: all zeros is a valid `sigaction`, and the call only writes to it.
    unsafe {
        let mut action = std::mem::zeroed();
        checked(libc::sigaction(signal, std::ptr::null(), &mut action))?;
        Ok(action)
    }
}

pub(super) fn install(signal: c_int, handler: Handler) -> io::Result<()> {
    // SAFETY: all zeros is a valid `sigaction`, and the handler has the form that `SA_SIGINFO` asks for.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = handler as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
        checked(libc::sigaction(signal, &action, std::ptr::null_mut()))?;
    }
    Ok(())
}

fn previous_handler(signal: c_int) -> Option<&'static libc::sigaction> {
    let (_, action) = TAKEN.get()?.previous.iter().find(|(taken, _)| *taken == signal)?;
    (![libc::SIG_DFL, libc::SIG_IGN].contains(&action.sa_sigaction)).then_some(action)
}

extern "C" fn ring(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    if let Some(taken) = TAKEN.get().filter(|taken| taken.pid == std::process::id()) {
        // SAFETY: the socket is never closed, and `send` may be called in a handler.
        keeping_errno(|| _ = unsafe { libc::send(taken.bell.as_raw_fd(), [signal as u8].as_ptr().cast(), 1, 0) });
    }
    if let Some(previous) = previous_handler(signal) {
        let address = previous.sa_sigaction as *const ();
        // SAFETY: the kernel held this address as the signal's handler, and the flag says which form it has.
        unsafe {
            if previous.sa_flags & libc::SA_SIGINFO == 0 {
                std::mem::transmute::<*const (), extern "C" fn(c_int)>(address)(signal);
            } else {
                std::mem::transmute::<*const (), Handler>(address)(signal, info, context);
            }
        }
    }
}

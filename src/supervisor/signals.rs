//! Takes every signal synchronously, so that none is lost and no handler runs.

use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::time::Instant;

use nix::poll::{PollFd, PollFlags, ppoll};
use nix::sys::signal::{SigHandler, SigSet, SigmaskHow, Signal, raise, signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::sys::time::TimeSpec;

/// The status for [`exit_now`].
static STATUS: AtomicI32 = AtomicI32::new(0);

/// Whether we were started with SIGPIPE ignored, as systemd starts every service.
static SIGPIPE_CAME_IGNORED: AtomicBool = AtomicBool::new(false);

/// Rust ignores SIGPIPE before `main` and resets it for a child, so only a constructor can see how it came.
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn note_sigpipe() {
        SIGPIPE_CAME_IGNORED.store(is_ignored(libc::SIGPIPE), Ordering::Relaxed);
    }
    note_sigpipe
};

/// Proof that every signal is blocked, with what the app must get back.
#[derive(Clone, Copy, Debug)]
pub struct Signals {
    inherited_mask: SigSet,
    inherited_sigchld: SigHandler,
}

/// One signal.
#[derive(Clone, Copy, Debug)]
pub(super) struct Received {
    pub(super) number: i32,
    /// None when the kernel sent it, as it does for a terminal. 0 for a process outside our namespace.
    pub(super) sender: Option<u32>,
}

impl Signals {
    /// Blocks every signal. Call this before any thread starts, so that all of them inherit it.
    pub fn block() -> Self {
        let inherited_mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK).unwrap_or(SigSet::empty());
        // While SIGCHLD is ignored the kernel discards the app's status.
        // SAFETY: the default action runs no code of ours.
        let inherited_sigchld = unsafe { signal(Signal::SIGCHLD, SigHandler::SigDfl) }.unwrap_or(SigHandler::SigDfl);
        Self { inherited_mask, inherited_sigchld }
    }

    /// Undoes [`Signals::block`] between fork and exec.
    pub(super) fn restore(&self) -> nix::Result<()> {
        // SAFETY: an inherited disposition is "default" or "ignore", never a function.
        unsafe { signal(Signal::SIGCHLD, self.inherited_sigchld) }?;
        if SIGPIPE_CAME_IGNORED.load(Ordering::Relaxed) {
            // SAFETY: ignoring runs no code of ours.
            unsafe { signal(Signal::SIGPIPE, SigHandler::SigIgn) }?;
        }
        self.inherited_mask.thread_set_mask()
    }

    pub(super) fn queue(&self) -> nix::Result<SignalQueue> {
        SignalFd::with_flags(&SigSet::all(), SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK).map(SignalQueue)
    }

    /// Has SIGTERM and SIGINT end this process at once, with `status`.
    pub fn exit_when_asked(&self, status: i32) {
        STATUS.store(status, Ordering::Relaxed);
        for cause in [Signal::SIGTERM, Signal::SIGINT] {
            // SAFETY: the handler makes one atomic load and one async-signal-safe call.
            let _ = unsafe { signal(cause, SigHandler::Handler(exit_now)) };
            let _ = SigSet::from(cause).thread_unblock();
        }
    }
}

/// The signals that wait for us.
pub(super) struct SignalQueue(SignalFd);

impl SignalQueue {
    /// The next one, without waiting.
    pub(super) fn take(&self) -> Option<Received> {
        let info = self.0.read_signal().ok()??;
        Some(Received {
            number: info.ssi_signo as i32,
            sender: (info.ssi_code != libc::SI_KERNEL).then_some(info.ssi_pid),
        })
    }

    /// Waits for any signal until `until`, and discards it.
    pub(super) fn pause(&self, until: Instant) {
        readable([Some(self.as_fd())], Some(until));
        self.take();
    }
}

impl AsFd for SignalQueue {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// Waits until one of `descriptors` can be read, or until `until`, and tells which can.
pub(super) fn readable<const N: usize>(descriptors: [Option<BorrowedFd>; N], until: Option<Instant>) -> [bool; N] {
    let mut polled: Vec<_> = descriptors.iter().flatten().map(|&fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
    let timeout = until.map(|until| TimeSpec::from_duration(until.saturating_duration_since(Instant::now())));
    let _ = ppoll(&mut polled, timeout, None);
    let mut answers = polled.iter().map(|fd| fd.any() == Some(true));
    descriptors.map(|descriptor| descriptor.is_some() && answers.next() == Some(true))
}

/// Stops this process as Ctrl-Z would, so that the shell gets its terminal back. Returns when it is continued.
pub(super) fn suspend() {
    let stop = SigSet::from(Signal::SIGTSTP);
    let _ = raise(Signal::SIGTSTP).and_then(|()| stop.thread_unblock()).and_then(|()| stop.thread_block());
}

extern "C" fn exit_now(_: libc::c_int) {
    // SAFETY: `_exit` is async-signal-safe.
    unsafe { libc::_exit(STATUS.load(Ordering::Relaxed)) }
}

/// Whether this process ignores the signal. We block signals and ignore none, so that is how it came.
pub(super) fn is_ignored(number: i32) -> bool {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: no new action is given, the old one goes to a live value, and all zeroes is a valid action.
    unsafe {
        libc::sigaction(number, std::ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction == libc::SIG_IGN
    }
}

/// Sends any signal, real-time ones too, to one process.
pub(super) fn send(pid: u32, number: i32) {
    // SAFETY: `kill` takes no pointer. `pid` is a process's, so it never means a group.
    unsafe { libc::kill(pid as i32, number) };
}

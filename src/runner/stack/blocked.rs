//! The backtrace of a thread that is blocked in a system call, which it takes itself in a signal handler.
//!
//! Taking a backtrace allocates, which is unsafe in a handler that interrupts the allocator. So a thread is signalled
//! only if it has been asleep in one call for a while, and the handler does nothing unless it is still in that call.

use std::backtrace::Backtrace;
use std::ffi::{c_int, c_void};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::os::keeping_errno;
use crate::runner::signals::{handler_of, install};

/// No allocator sleeps for this long.
const ASLEEP_FOR: Duration = Duration::from_millis(10);

const ANSWER_TIME: Duration = Duration::from_millis(200);

/// The kernel steps back by one instruction to restart a call.
const INSTRUCTION_BYTES: usize = 4;

/// The address that the thread's system call returns to.
static EXPECTED_ADDRESS: AtomicUsize = AtomicUsize::new(0);
static ANSWER: Mutex<Option<Backtrace>> = Mutex::new(None);

/// A real-time signal that nothing else in the process uses.
static SIGNAL: LazyLock<Option<c_int>> = LazyLock::new(|| {
    let is_free = |&signal: &c_int| handler_of(signal).is_ok_and(|action| action.sa_sigaction == libc::SIG_DFL);
    let signal = (libc::SIGRTMIN()..libc::SIGRTMAX()).rev().find(is_free)?;
    install(signal, answer).is_ok().then_some(signal)
});

pub fn this_thread() -> i32 {
    thread_local! {
        // SAFETY: it takes no argument and cannot fail.
        static ID: i32 = unsafe { libc::syscall(libc::SYS_gettid) } as i32;
    }
    ID.with(|id| *id)
}

pub fn backtrace_of(thread: i32) -> Option<Backtrace> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let asleep = sleep_of(thread)?;
    std::thread::sleep(ASLEEP_FOR);
    if sleep_of(thread)? != asleep {
        return None;
    }

    *ANSWER.try_lock().ok()? = None;
    EXPECTED_ADDRESS.store(asleep.address, SeqCst);
    // SAFETY: it takes only numbers, and the signal has our handler.
    unsafe { libc::syscall(libc::SYS_tgkill, libc::getpid(), thread, (*SIGNAL)?) };
    let asked = Instant::now();
    while asked.elapsed() < ANSWER_TIME {
        std::thread::sleep(Duration::from_millis(1));
        if let Some(trace) = ANSWER.try_lock().ok().and_then(|mut answer| answer.take()) {
            return Some(trace);
        }
    }
    EXPECTED_ADDRESS.store(0, SeqCst);
    None
}

#[derive(PartialEq)]
struct Sleep {
    address: usize,
    /// How often the thread has gone to sleep.
    count: String,
}

/// None if the thread is running.
fn sleep_of(thread: i32) -> Option<Sleep> {
    let read = |file: &str| std::fs::read_to_string(format!("/proc/self/task/{thread}/{file}")).ok();
    let call = read("syscall").filter(|call| !call.starts_with('-'))?;
    let address = usize::from_str_radix(call.trim().rsplit_once(" 0x")?.1, 16).ok()?;
    let count = read("status")?.lines().find(|line| line.starts_with("voluntary_ctxt_switches"))?.to_owned();
    Some(Sleep { address, count })
}

extern "C" fn answer(_: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel gives a handler with `SA_SIGINFO` the thread's context.
    let registers = unsafe { &(*context.cast::<libc::ucontext_t>()).uc_mcontext };
    #[cfg(target_arch = "x86_64")]
    let address = registers.gregs[libc::REG_RIP as usize] as usize;
    #[cfg(target_arch = "aarch64")]
    let address = registers.pc as usize;

    if EXPECTED_ADDRESS.swap(0, SeqCst).wrapping_sub(address) <= INSTRUCTION_BYTES {
        keeping_errno(|| {
            let trace = Backtrace::force_capture();
            *ANSWER.lock().unwrap_or_else(PoisonError::into_inner) = Some(trace);
        });
    }
}

//! Makes writes hang, as they do on a network file system whose server is gone, or else crawl or fail.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::time::Duration;

#[derive(Debug)]
pub enum Trouble {
    Hung,
    Slow,
    Full,
}

type Picker = fn(c_int) -> bool;

static TROUBLE: OnceLock<(Trouble, Picker)> = OnceLock::new();

/// From now on, a write to a descriptor that `picks` picks has this trouble.
pub fn cause(trouble: Trouble, picks: Picker) {
    TROUBLE.set((trouble, picks)).unwrap();
}

pub fn is_journal(descriptor: c_int) -> bool {
    std::fs::read_link(format!("/proc/self/fd/{descriptor}")).is_ok_and(|path| path.ends_with("journal.jsonl"))
}

/// Takes the place of the C library's function in this program.
#[unsafe(no_mangle)]
unsafe extern "C" fn write(descriptor: c_int, bytes: *const c_void, length: usize) -> isize {
    match TROUBLE.get().filter(|(_, picks)| picks(descriptor)) {
        Some((Trouble::Hung, _)) => std::thread::sleep(Duration::MAX),
        Some((Trouble::Slow, _)) => std::thread::sleep(Duration::from_millis(300)),
        Some((Trouble::Full, _)) => {
            // SAFETY: it is this thread's own `errno`.
            unsafe { *libc::__errno_location() = libc::ENOSPC };
            return -1;
        }
        None => {}
    }
    // SAFETY: the caller's promises are passed on.
    unsafe { libc::syscall(libc::SYS_write, descriptor, bytes, length) as isize }
}

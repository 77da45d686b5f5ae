//! Makes writes hang, as they do on a network file system whose server is gone.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;

static HANGS: OnceLock<fn(c_int) -> bool> = OnceLock::new();

/// From now on, a write to a descriptor that `hangs` picks never returns.
pub fn hang(hangs: fn(c_int) -> bool) {
    HANGS.set(hangs).unwrap();
}

pub fn is_journal(descriptor: c_int) -> bool {
    std::fs::read_link(format!("/proc/self/fd/{descriptor}")).is_ok_and(|path| path.ends_with("journal.jsonl"))
}

/// Takes the place of the C library's function in this program.
#[unsafe(no_mangle)]
unsafe extern "C" fn write(descriptor: c_int, bytes: *const c_void, length: usize) -> isize {
    if HANGS.get().is_some_and(|hangs| hangs(descriptor)) {
        std::thread::sleep(std::time::Duration::MAX);
    }
    // SAFETY: the caller's promises are passed on.
    unsafe { libc::syscall(libc::SYS_write, descriptor, bytes, length) as isize }
}

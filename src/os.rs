//! The few system calls that the library makes. A crate for them would be three more for every service to build.

use std::ffi::{CStr, c_int};
use std::io;
use std::time::Duration;

/// The error of a call that gives -1 for one.
pub fn checked(result: c_int) -> io::Result<c_int> {
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

pub fn host_name() -> Option<String> {
    let mut name = [0; 256];
    // SAFETY: the length is the buffer's.
    checked(unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) }).ok()?;
    Some(CStr::from_bytes_until_nul(&name).ok()?.to_str().ok()?.to_owned())
}

pub fn monotonic_clock() -> Option<Duration> {
    // SAFETY: all zeros is a valid time, and the call only writes to it.
    let time = unsafe {
        let mut time: libc::timespec = std::mem::zeroed();
        checked(libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time)).ok()?;
        time
    };
    Some(Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

#[cfg(target_os = "linux")]
pub fn file_in_memory(name: &CStr) -> io::Result<std::fs::File> {
    // SAFETY: the name is a C string, and nothing else owns the new descriptor.
    unsafe { Ok(std::os::fd::FromRawFd::from_raw_fd(checked(libc::memfd_create(name.as_ptr(), libc::MFD_CLOEXEC))?)) }
}

/// Writes to stderr without its lock, unless it is full. A pipe that is not full takes at least 512 bytes.
pub fn write_stderr_if_ready(bytes: &[u8]) {
    let mut stderr = libc::pollfd { fd: libc::STDERR_FILENO, events: libc::POLLOUT, revents: 0 };
    // SAFETY: the pointers and lengths are those of live values.
    unsafe {
        if libc::poll(&mut stderr, 1, 0) == 1 {
            libc::write(stderr.fd, bytes.as_ptr().cast(), bytes.len());
        }
    }
}

/// Runs a signal handler's work, which must leave the interrupted code's `errno` as it was.
pub fn keeping_errno(work: impl FnOnce()) {
    #[cfg(target_os = "linux")]
    use libc::__errno_location as errno_location;
    #[cfg(not(target_os = "linux"))]
    use libc::__error as errno_location;

    // SAFETY: the place is this thread's own, for as long as it lives.
    let errno = unsafe { *errno_location() };
    work();
    // SAFETY: as above.
    unsafe { *errno_location() = errno };
}

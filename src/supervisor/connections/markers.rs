//! The kernel sends its notices of freed sockets later, from a queue on each processor. Markers show where those end.

use std::time::Instant;

use socket2::{Domain, Socket, Type};

/// Frees a socket on each processor that we may use, until `give_up`. Gives their cookies.
///
/// The calling thread stays bound to the last of them.
pub(super) fn send(give_up: Instant) -> Vec<u64> {
    let marker = || Socket::new(Domain::IPV4, Type::STREAM, None).and_then(|socket| socket.cookie()).ok();
    let reached = processors().into_iter().take_while(|_| Instant::now() < give_up);
    reached.inspect(|&processor| move_to(processor)).filter_map(|_| marker()).collect()
}

fn processors() -> Vec<usize> {
    // SAFETY: all zeroes is an empty set, the call is given its size, and each index is within it.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sched_getaffinity(0, size_of::<libc::cpu_set_t>(), &mut set);
        (0..libc::CPU_SETSIZE as usize).filter(|&processor| libc::CPU_ISSET(processor, &set)).collect()
    }
}

fn move_to(processor: usize) {
    // SAFETY: all zeroes is an empty set, the call is given its size, and the index is within it.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::CPU_SET(processor, &mut set);
        libc::sched_setaffinity(0, size_of::<libc::cpu_set_t>(), &set);
    }
}

//! Measures the heap as the C library sees it, which costs an allocation nothing.

/// The bytes that are allocated now, in all arenas and in mapped chunks.
pub fn in_use() -> usize {
    // SAFETY: it takes no argument, and locks each arena while it reads it.
    let heap = unsafe { libc::mallinfo2() };
    heap.uordblks + heap.hblkhd
}

//! A future that must wait clones its waker, so a backtrace taken in that clone leads to the `await`.

use std::backtrace::Backtrace;
use std::mem::ManuallyDrop;
use std::sync::{Mutex, PoisonError};
use std::task::{Context, RawWaker, RawWakerVTable, Waker};

/// A `select!` or a connection waits for several things.
const MAX_TRACES: usize = 4;

struct Tracer<'a> {
    real: &'a Waker,
    traces: Mutex<Vec<Backtrace>>,
}

/// Only a reference to the waker is given out, and its clones are the real waker's. So nothing can consume it.
static VTABLE: RawWakerVTable = RawWakerVTable::new(trace_and_clone, wake, wake, |_| {});

/// Calls `poll` with a stand-in for `waker`, and gives a backtrace of each place that kept it.
pub fn trace_poll<T>(waker: &Waker, poll: impl FnOnce(&mut Context) -> T) -> (T, Vec<Backtrace>) {
    let tracer = Tracer { real: waker, traces: Mutex::default() };
    // SAFETY: the stand-in does not outlive `tracer`, which is `Sync`, and no clone of it points there.
    let stand_in = unsafe { Waker::new((&raw const tracer).cast(), &VTABLE) };
    let polled = poll(&mut Context::from_waker(&stand_in));
    drop(stand_in);
    (polled, tracer.traces.into_inner().unwrap_or_else(PoisonError::into_inner))
}

#[inline(never)]
unsafe fn trace_and_clone(data: *const ()) -> RawWaker {
    // SAFETY: `trace_poll` made this pointer, and has not returned.
    let tracer = unsafe { &*data.cast::<Tracer>() };
    if let Ok(_not_naming) = super::NAMING.try_read()
        && let Ok(mut traces) = tracer.traces.try_lock()
        && traces.len() < MAX_TRACES
    {
        traces.push(Backtrace::force_capture());
    }
    let clone = ManuallyDrop::new(tracer.real.clone());
    RawWaker::new(clone.data(), clone.vtable())
}

unsafe fn wake(data: *const ()) {
    // SAFETY: as above.
    unsafe { &*data.cast::<Tracer>() }.real.wake_by_ref();
}

//! A step's futures that run as tasks of the app's runtime: the runner can look at them and cut them.

use std::backtrace::Backtrace;
use std::pin::Pin;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI32};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use slab::Slab;

use super::stack::{this_thread, trace_poll};

/// The stacks of at most this many tasks are taken at a time.
const MAX_SEEN: usize = 8;

/// How long a task gets to answer a look, or to end when it is cut.
pub(super) const ANSWER_TIME: Duration = Duration::from_millis(30);

#[derive(Debug, Default)]
pub(super) struct Strands {
    live: Mutex<Slab<Arc<Strand>>>,
    is_cut: AtomicBool,
}

#[derive(Debug, Default)]
struct Strand {
    waker: OnceLock<Waker>,
    wants_look: AtomicBool,
    /// The thread that is inside its poll, or 0.
    thread: AtomicI32,
    traces: Mutex<Option<Vec<Backtrace>>>,
}

pin_project_lite::pin_project! {
    /// Gives None if it is cut. It must be the whole of a task, whose waker never changes.
    pub(super) struct WatchedStrand<F> {
        #[pin]
        future: F,
        membership: Membership,
    }
}

struct Membership {
    strands: Arc<Strands>,
    key: usize,
    strand: Arc<Strand>,
}

/// Cuts the tasks when the step ends in any way, also if it never starts.
pub(super) struct CutOnDrop(pub Arc<Strands>);

impl Strands {
    pub fn watch<F: Future>(self: &Arc<Self>, future: F) -> WatchedStrand<F> {
        let strand = Arc::new(Strand::default());
        let key = self.lock().insert(strand.clone());
        WatchedStrand { future, membership: Membership { strands: self.clone(), key, strand } }
    }

    pub fn is_cut(&self) -> bool {
        self.is_cut.load(SeqCst)
    }

    pub fn wake_all(&self) {
        self.first(usize::MAX).iter().for_each(|strand| strand.wake());
    }

    /// Has some of the tasks polled once more, and gives the places at which they wait.
    pub fn look(&self) -> Vec<Backtrace> {
        let strands = self.first(MAX_SEEN);
        for strand in &strands {
            strand.traces().take();
            strand.wants_look.store(true, Release);
            strand.wake();
        }
        wait_until(|| strands.iter().all(|strand| strand.traces().is_some()));
        strands.iter().filter_map(|strand| strand.traces().take()).flatten().collect()
    }

    /// A thread that stays inside one of the tasks, where no cut can reach it.
    pub fn blocked_thread(&self) -> Option<i32> {
        let mut suspects = self.first(usize::MAX);
        wait_until(|| {
            suspects.retain(|strand| strand.thread.load(SeqCst) != 0);
            suspects.is_empty()
        });
        suspects.iter().map(|strand| strand.thread.load(SeqCst)).find(|&thread| thread != 0)
    }

    /// Gives the tasks that were cut a moment to be dropped.
    pub fn await_end(&self) {
        wait_until(|| self.lock().is_empty());
    }

    fn first(&self, count: usize) -> Vec<Arc<Strand>> {
        self.lock().iter().take(count).map(|(_, strand)| strand.clone()).collect()
    }

    fn lock(&self) -> MutexGuard<'_, Slab<Arc<Strand>>> {
        self.live.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn wait_until(mut is_done: impl FnMut() -> bool) {
    let asked = Instant::now();
    while !is_done() && asked.elapsed() < ANSWER_TIME {
        std::thread::sleep(Duration::from_micros(500));
    }
}

impl Strand {
    fn wake(&self) {
        // Pairs with the store before a task's first poll: either it sees the news, or we see its waker.
        std::sync::atomic::fence(SeqCst);
        if let Some(waker) = self.waker.get() {
            waker.wake_by_ref();
        }
    }

    fn traces(&self) -> MutexGuard<'_, Option<Vec<Backtrace>>> {
        self.traces.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<F: Future> Future for WatchedStrand<F> {
    type Output = Option<F::Output>;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<Self::Output> {
        let this = self.project();
        let Membership { strands, strand, .. } = &*this.membership;
        strand.waker.get_or_init(|| context.waker().clone());
        strand.thread.store(this_thread(), SeqCst);
        let polled = if strands.is_cut() {
            Poll::Ready(None)
        } else if strand.wants_look.load(Relaxed) {
            strand.wants_look.store(false, Relaxed);
            let (polled, traces) = trace_poll(context.waker(), |context| this.future.poll(context));
            *strand.traces() = Some(traces);
            polled.map(Some)
        } else {
            this.future.poll(context).map(Some)
        };
        strand.thread.store(0, Release);
        polled
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        // A poll that panicked has left its mark.
        self.strand.thread.store(0, Release);
        self.strands.lock().remove(self.key);
    }
}

impl Drop for CutOnDrop {
    fn drop(&mut self) {
        self.0.is_cut.store(true, SeqCst);
        self.0.wake_all();
    }
}

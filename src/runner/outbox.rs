//! Hands items to a thread that may block, so that the sender never does.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// An embedded runner's threads end after this long without work, and start again when there is some.
pub(super) const LINGER: Duration = Duration::from_millis(50);

/// The thread takes this many items at a time, so that a long queue shows progress.
const BATCH: usize = 256;

type Receiver<T> = Box<dyn FnMut(Vec<T>) + Send>;

pub(super) struct Outbox<T> {
    name: &'static str,
    is_permanent: bool,
    queue: Mutex<Queue<T>>,
    filled: Condvar,
    moved: Condvar,
    receiver: Mutex<Receiver<T>>,
}

struct Queue<T> {
    items: VecDeque<T>,
    sent: usize,
    received: usize,
    thread: Presence,
    /// When the thread was last given work or finished some.
    last_move: Instant,
}

/// What one of the runner's threads is doing.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Presence {
    #[default]
    Absent,
    Asleep,
    Awake,
}

impl<T: Send + 'static> Outbox<T> {
    pub fn start(
        name: &'static str,
        is_permanent: bool,
        receiver: impl FnMut(Vec<T>) + Send + 'static,
    ) -> io::Result<Arc<Self>> {
        let queue =
            Queue { items: VecDeque::new(), sent: 0, received: 0, thread: Presence::Absent, last_move: Instant::now() };
        let outbox = Arc::new(Self {
            name,
            is_permanent,
            queue: Mutex::new(queue),
            filled: Condvar::new(),
            moved: Condvar::new(),
            receiver: Mutex::new(Box::new(receiver)),
        });
        if is_permanent {
            outbox.rouse(&mut outbox.lock())?;
        }
        Ok(outbox)
    }

    pub fn send(self: &Arc<Self>, item: T) {
        let mut queue = self.lock();
        queue.items.push_back(item);
        queue.sent += 1;
        // Without a thread the item waits, and the next one tries again.
        let _ = self.rouse(&mut queue);
    }

    /// Waits for what has been sent so far, unless the thread makes no progress for `patience`.
    pub fn flush(&self, patience: Duration) {
        self.flush_within(patience, Duration::MAX);
    }

    /// The same, but for no longer than `limit` however steady the progress.
    pub fn flush_within(&self, patience: Duration, limit: Duration) {
        let asked = Instant::now();
        let mut queue = self.lock();
        let sent = queue.sent;
        while queue.received < sent {
            let left = patience.saturating_sub(queue.last_move.elapsed()).min(limit.saturating_sub(asked.elapsed()));
            if left.is_zero() {
                return;
            }
            queue = self.moved.wait_timeout(queue, left).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    fn rouse(self: &Arc<Self>, queue: &mut Queue<T>) -> io::Result<()> {
        match queue.thread {
            Presence::Awake => return Ok(()),
            Presence::Asleep => self.filled.notify_one(),
            Presence::Absent => {
                let outbox = self.clone();
                std::thread::Builder::new().name(self.name.into()).spawn(move || outbox.deliver())?;
            }
        }
        queue.thread = Presence::Awake;
        queue.last_move = Instant::now();
        Ok(())
    }

    fn deliver(&self) {
        let mut queue = self.lock();
        loop {
            if queue.items.is_empty() {
                queue.thread = Presence::Asleep;
                let linger = if self.is_permanent { Duration::MAX } else { LINGER };
                let woken = self.filled.wait_timeout_while(queue, linger, |queue| queue.items.is_empty());
                queue = woken.unwrap_or_else(PoisonError::into_inner).0;
            }
            let count = queue.items.len().min(BATCH);
            if count == 0 {
                queue.thread = Presence::Absent;
                return;
            }
            let batch = queue.items.drain(..count).collect();
            drop(queue);
            self.receiver.lock().unwrap_or_else(PoisonError::into_inner)(batch);
            queue = self.lock();
            queue.received += count;
            queue.last_move = Instant::now();
            self.moved.notify_all();
        }
    }

    fn lock(&self) -> MutexGuard<'_, Queue<T>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

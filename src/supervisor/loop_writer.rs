//! Writes for the init loop, so that a disk that hangs holds up neither a signal nor the deadline.

use std::cell::{Cell, OnceCell};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use super::AppJournal;
use crate::journal::Entry;

/// A write that takes longer than this is on a disk that hangs.
const PATIENCE: Duration = Duration::from_millis(200);

pub(super) struct LoopWriter {
    journal: Option<Arc<AppJournal>>,
    /// The way to the thread, which starts with the first entry. None if it could not start.
    queue: OnceCell<Option<mpsc::Sender<WriteOrder>>>,
    is_behind: Cell<bool>,
}

enum WriteOrder {
    Write(Box<Entry>),
    Confirm(mpsc::Sender<()>),
}

impl LoopWriter {
    pub(super) fn new(journal: Option<Arc<AppJournal>>) -> Self {
        Self { journal, queue: OnceCell::new(), is_behind: Cell::new(false) }
    }

    pub(super) fn record(&self, entry: Entry) {
        let Some(journal) = &self.journal else { return };
        match self.queue.get_or_init(|| start(Arc::clone(journal))) {
            Some(queue) => _ = queue.send(WriteOrder::Write(Box::new(entry))),
            None => journal.record(entry),
        }
    }

    /// Gives what was recorded a moment to reach the file, so that it stands before what the app writes next.
    pub(super) fn catch_up(&self) {
        if !self.is_behind.get() {
            self.is_behind.set(self.confirmation().recv_timeout(PATIENCE) == Err(mpsc::RecvTimeoutError::Timeout));
        }
    }

    /// Waits until all of it has.
    pub(super) fn finish(&self) {
        let _ = self.confirmation().recv();
    }

    fn confirmation(&self) -> mpsc::Receiver<()> {
        let (sender, receiver) = mpsc::channel();
        if let Some(Some(queue)) = self.queue.get() {
            let _ = queue.send(WriteOrder::Confirm(sender));
        }
        receiver
    }
}

fn start(journal: Arc<AppJournal>) -> Option<mpsc::Sender<WriteOrder>> {
    let (queue, orders) = mpsc::channel();
    let work = move || {
        for order in orders {
            match order {
                WriteOrder::Write(entry) => journal.record(*entry),
                WriteOrder::Confirm(asker) => _ = asker.send(()),
            }
        }
    };
    std::thread::Builder::new().name("journal".to_owned()).spawn(work).ok()?;
    Some(queue)
}

//! The supervisor's handle on the thread that ships, serves and exports.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use crate::console::say;
use crate::delivery::FlushSignal;

pub(super) struct Background {
    flush: FlushSignal,
    app_ended: CancellationToken,
    stopping: Arc<AtomicBool>,
    delivered: mpsc::Receiver<bool>,
    linger: oneshot::Sender<Duration>,
}

/// The thread's end of a [`Background`]. Dropping it says that the work is over.
pub(super) struct Link {
    pub(super) flush: FlushSignal,
    pub(super) app_ended: CancellationToken,
    pub(super) stopping: Arc<AtomicBool>,
    pub(super) delivered: mpsc::Sender<bool>,
    pub(super) linger: oneshot::Receiver<Duration>,
}

impl Background {
    pub(super) fn start<Work: Future<Output = ()> + Send + 'static>(work: impl FnOnce(Link) -> Work) -> Option<Self> {
        let (tell_delivered, delivered) = mpsc::channel();
        let (linger, asked_to_linger) = oneshot::channel();
        let link = Link {
            flush: FlushSignal::default(),
            app_ended: CancellationToken::new(),
            stopping: Arc::default(),
            delivered: tell_delivered,
            linger: asked_to_linger,
        };
        let background = Self {
            flush: link.flush.clone(),
            app_ended: link.app_ended.clone(),
            stopping: Arc::clone(&link.stopping),
            delivered,
            linger,
        };
        let work = work(link);
        let started = tokio::runtime::Builder::new_current_thread().enable_all().build().and_then(|runtime| {
            std::thread::Builder::new().name("ship".to_owned()).spawn(move || runtime.block_on(work))
        });
        started.map(|_| background).map_err(|error| say(format_args!("nothing is shipped or served: {error}"))).ok()
    }

    /// The shutdown has begun.
    pub(super) fn begin(&self) {
        self.stopping.store(true, Ordering::Relaxed);
        self.flush.nudge();
    }

    /// The app has ended, so the time for delivery runs.
    pub(super) fn note_exit(&self) {
        self.app_ended.cancel();
    }

    /// The journal is whole.
    pub(super) fn finish(&self) {
        self.stopping.store(true, Ordering::Relaxed);
        self.flush.finish();
    }

    /// Returns whether the journal arrived.
    pub(super) fn wait_for_delivery(&self) -> bool {
        self.delivered.recv().unwrap_or(false)
    }

    /// Serves until the final figures have been scraped, for at most `limit`.
    pub(super) fn linger(self, limit: Duration) {
        let _ = self.linger.send(limit);
        let _ = self.delivered.recv();
    }
}

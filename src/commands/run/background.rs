//! The supervisor's handle on the thread that ships, serves and exports.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use futures_util::future::OptionFuture;
use tokio::sync::{oneshot, watch};
use tokio::time::{Instant, sleep_until};

use crate::console::say;
use crate::delivery::FlushSignal;

pub(super) struct Background {
    flush: FlushSignal,
    give_up: watch::Sender<Option<Instant>>,
    stopping: Arc<AtomicBool>,
    delivered: mpsc::Receiver<bool>,
    linger: oneshot::Sender<Duration>,
}

/// The thread's end of a [`Background`]. Dropping it says that the work is over.
pub(super) struct Link {
    pub(super) flush: FlushSignal,
    /// When delivery has to end. None while the app runs.
    pub(super) give_up: watch::Receiver<Option<Instant>>,
    pub(super) stopping: Arc<AtomicBool>,
    pub(super) delivered: mpsc::Sender<bool>,
    pub(super) linger: oneshot::Receiver<Duration>,
}

impl Background {
    pub(super) fn start<Work: Future<Output = ()> + Send + 'static>(work: impl FnOnce(Link) -> Work) -> Option<Self> {
        let (tell_delivered, delivered) = mpsc::channel();
        let (linger, asked_to_linger) = oneshot::channel();
        let (give_up, told_to_give_up) = watch::channel(None);
        let link = Link {
            flush: FlushSignal::default(),
            give_up: told_to_give_up,
            stopping: Arc::default(),
            delivered: tell_delivered,
            linger: asked_to_linger,
        };
        let background =
            Self { flush: link.flush.clone(), give_up, stopping: Arc::clone(&link.stopping), delivered, linger };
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

    /// The app has ended, and delivery has `time` from now.
    pub(super) fn deliver_within(&self, time: Duration) {
        self.give_up.send_replace(Some(Instant::now() + time));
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

/// Runs `work` until it is done, or until the app has been gone for too long.
pub(super) async fn within_delivery_time(
    mut give_up: watch::Receiver<Option<Instant>>,
    work: impl Future<Output = ()>,
) {
    let mut work = std::pin::pin!(work);
    loop {
        let time = *give_up.borrow_and_update();
        tokio::select! {
            () = &mut work => return,
            Some(()) = OptionFuture::from(time.map(sleep_until)) => return,
            Ok(()) = give_up.changed() => {}
        }
    }
}

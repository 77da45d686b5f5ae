//! Gets this start's journal to a hub or to our own store, and says how that went.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, timeout};

use super::background::within_delivery_time;
use super::status_line::StatusLine;
use crate::console::say;
use crate::delivery::{Courier, FlushSignal, SendError, Sink};
use crate::hub::Health;
use crate::supervisor::AppJournal;

/// The start-up line waits this long for the hub's first answer.
const FIRST_ANSWER: Duration = Duration::from_secs(1);

pub(super) struct Delivery {
    journal: Arc<AppJournal>,
    /// The result of the latest attempt.
    latest: watch::Sender<Result<(), SendError>>,
    arrived: AtomicBool,
}

impl Delivery {
    pub(super) fn of(journal: Arc<AppJournal>) -> Self {
        let latest = watch::Sender::new(Err(SendError::Failed("no answer yet".to_owned())));
        Self { journal, latest, arrived: false.into() }
    }

    pub(super) fn journal(&self) -> &AppJournal {
        &self.journal
    }

    /// Sends the journal as it grows, until all of it has arrived or it has been refused.
    pub(super) async fn follow(&self, sink: &impl Sink, flush: &FlushSignal, health: &Health) {
        self.journal.reserve_space();
        let hear = |result: &Result<(), SendError>| {
            health.push_failures.inc_by(u64::from(result.is_err()));
            self.latest.send_modify(|latest| latest.clone_from(result));
        };
        let result = Courier::new(self.journal.reader()).follow(sink, flush, hear).await;
        self.arrived.store(result.is_ok(), Ordering::Relaxed);
    }

    /// Says the start-up line once the hub at `url` has answered, or has had its time.
    pub(super) fn announce(
        &self,
        url: String,
        status: &mut StatusLine,
        give_up: watch::Receiver<Option<Instant>>,
    ) -> impl Future<Output = ()> {
        let mut answers = self.latest.subscribe();
        async move {
            within_delivery_time(give_up, async { _ = timeout(FIRST_ANSWER, answers.changed()).await }).await;
            match &*answers.borrow() {
                Ok(()) => status.say(format_args!("hub {url} ok")),
                Err(error) => status.say(format_args!("hub {url} failed ({error})")),
            }
        }
    }

    pub(super) fn has_arrived(&self) -> bool {
        self.arrived.load(Ordering::Relaxed)
    }

    /// Says what became of a journal that `sink` has not taken.
    pub(super) fn say_if_missing(&self, sink: &str) {
        if !self.has_arrived() {
            let why = self.latest.borrow().as_ref().err().map_or("no answer".to_owned(), SendError::to_string);
            let fate = fate(self.journal.is_kept());
            say(format_args!("{sink} did not take the whole journal ({why}), and the rest {fate}"));
        }
    }
}

/// What becomes of something that was not delivered.
pub(super) fn fate(kept: bool) -> &'static str {
    if kept { "waits in the state directory" } else { "is lost; a working --state-dir would keep it" }
}

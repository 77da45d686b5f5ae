//! Gets one journal to a sink: as it grows, with heartbeats and retries.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use bytes::Bytes;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

use super::{Part, SendError, Sink};
use crate::journal::{RedactingReader, Stage};

/// How often the file is looked at during a shutdown: what is written later than this before a SIGKILL is lost.
const POLL_STOPPING: Duration = Duration::from_millis(20);

/// How often it is looked at otherwise. Polling needs no inotify instance, of which the app may want the last.
const POLL_RUNNING: Duration = Duration::from_millis(500);

/// Half the second that the hub may expect.
const HEARTBEAT_STOPPING: Duration = Duration::from_millis(500);

/// Keeps the hub from forgetting a service that runs for longer than ids are kept.
const HEARTBEAT_RUNNING: Duration = Duration::from_secs(3600);

/// A request that is older than this when the last bytes are ready is likely on a dead connection.
const PATIENCE_AT_THE_END: Duration = Duration::from_millis(200);

const FIRST_RETRY: Duration = Duration::from_millis(50);
const LONGEST_RETRY: Duration = Duration::from_secs(5);

/// Proxies commonly refuse a body of over 1 MB.
const MAX_PART_BYTES: usize = 512 << 10;

/// Wakes a [`Courier`], and tells it when nothing more will be written.
#[derive(Clone, Debug, Default)]
pub struct FlushSignal(watch::Sender<bool>);

impl FlushSignal {
    /// Has the courier look at the file now.
    pub fn nudge(&self) {
        self.0.send_modify(|_| {});
    }

    /// Says that the journal is whole.
    pub fn finish(&self) {
        self.0.send_replace(true);
    }

    /// Waits for [`FlushSignal::finish`].
    pub async fn finished(&self) {
        let _ = self.0.subscribe().wait_for(|&finished| finished).await;
    }
}

/// Carries one [`RedactingReader`].
#[derive(Debug)]
pub struct Courier {
    pub(super) reader: RedactingReader,
    last_sent: Instant,
    /// The next part replaces what the sink has.
    replaces: bool,
}

impl Courier {
    /// A courier that has sent nothing yet.
    pub fn new(reader: RedactingReader) -> Self {
        Self { reader, last_sent: Instant::now(), replaces: false }
    }

    /// Sends what is new. With nothing new and the writer `alive`, sends a heartbeat if one is due.
    ///
    /// Dropping the future loses nothing: the same bytes go again.
    ///
    /// # Errors
    /// When the file cannot be read or the sink does not store the bytes.
    pub async fn send(&mut self, sink: &impl Sink, alive: bool) -> Result<(), SendError> {
        let mut result = self.send_once(sink, alive).await;
        if result == Err(SendError::Gap) {
            self.reader = self.reader.rewound();
            result = self.send_once(sink, alive).await;
        }
        // Another release of ours may have sent the start of this life, masked in another way.
        if result == Err(SendError::Differs) {
            self.reader = self.reader.rewound();
            self.replaces = true;
            result = self.send_once(sink, alive).await;
        }
        result.map_err(|error| if error == SendError::Differs { SendError::Refused(error.to_string()) } else { error })
    }

    async fn send_once(&mut self, sink: &impl Sink, alive: bool) -> Result<(), SendError> {
        self.reader.fill().map_err(|error| SendError::Failed(format!("cannot read the journal: {error}")))?;
        let heartbeat =
            if self.reader.progress().stage == Stage::Stopping { HEARTBEAT_STOPPING } else { HEARTBEAT_RUNNING };
        let (offset, bytes) = self.reader.pending();
        let Some(id) = self.reader.id().filter(|_| !bytes.is_empty() || alive && self.last_sent.elapsed() >= heartbeat)
        else {
            return Ok(());
        };
        for start in (0..bytes.len().max(1)).step_by(MAX_PART_BYTES) {
            let part = &bytes[start..bytes.len().min(start + MAX_PART_BYTES)];
            let replace = self.replaces && start == 0;
            sink.send(Part { id, offset: offset + start, bytes: Bytes::copy_from_slice(part), replace }).await?;
        }
        self.reader.take();
        self.replaces = false;
        self.last_sent = Instant::now();
        Ok(())
    }

    /// Sends the journal as it grows, until `flush` says that it is whole and all of it has arrived.
    ///
    /// `tell` hears the result of each attempt. The caller bounds the time.
    ///
    /// # Errors
    /// When the sink will never take the journal.
    pub async fn follow(
        mut self,
        sink: &impl Sink,
        flush: &FlushSignal,
        mut tell: impl FnMut(&Result<(), SendError>),
    ) -> Result<(), SendError> {
        let mut changes = flush.0.subscribe();
        let mut retry_delay = FIRST_RETRY;
        loop {
            let whole = *changes.borrow_and_update();
            let result = tokio::select! {
                result = self.send(sink, true) => result,
                () = async { flush.finished().await; sleep(PATIENCE_AT_THE_END).await }, if !whole => continue,
            };
            tell(&result);
            let urgent = whole || self.reader.progress().stage == Stage::Stopping;
            let pause = match result {
                Ok(()) if whole => return result,
                Err(SendError::Refused(_)) => return result,
                Ok(()) => {
                    retry_delay = FIRST_RETRY;
                    if urgent { POLL_STOPPING } else { POLL_RUNNING }
                }
                Err(_) => {
                    // Senders that lost the hub together must not come back together.
                    let delay = retry_delay + retry_delay * u32::from(RandomState::new().hash_one(()) as u8) / 256;
                    retry_delay = LONGEST_RETRY.min(2 * retry_delay);
                    if urgent { delay.min(PATIENCE_AT_THE_END) } else { delay }
                }
            };
            let _ = timeout(pause, changes.changed()).await;
        }
    }
}

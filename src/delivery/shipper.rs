//! Ships one journal from a thread of its own, whatever the app's runtime is doing.

use std::io;
use std::path::Path;
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use super::{Courier, FlushSignal, Push, SendError};
use crate::journal::RedactingReader;

/// Sends a journal to a hub as it grows. Dropping it leaves the thread running.
#[derive(Debug)]
pub struct Shipper {
    flush: FlushSignal,
    done: Mutex<mpsc::Receiver<Result<(), SendError>>>,
}

impl Shipper {
    /// Starts to follow the file at `path` from byte `start`, where this process's `launch` line is.
    ///
    /// # Errors
    /// When no thread or runtime can be made.
    pub fn start(path: &Path, start: u64, push: Push) -> io::Result<Self> {
        let (flush, (tell_done, done)) = (FlushSignal::default(), mpsc::channel());
        let (reader, thread_flush) = (RedactingReader::new(path, start, ""), flush.clone());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        std::thread::Builder::new().name("lastgasp-ship".to_owned()).spawn(move || {
            // The app's subscriber may be stuck on a lock, and the HTTP client logs.
            let _quiet = tracing::subscriber::set_default(tracing::subscriber::NoSubscriber::new());
            let _ = tell_done.send(runtime.block_on(Courier::new(reader).follow(&push, &thread_flush, |_| {})));
        })?;
        Ok(Self { flush, done: Mutex::new(done) })
    }

    /// Has it look at the file now. Call this when the shutdown begins.
    pub fn nudge(&self) {
        self.flush.nudge();
    }

    /// Says that the journal is whole, and waits at most `timeout`. Returns whether the hub has all of it.
    pub fn finish(&self, timeout: Duration) -> bool {
        self.flush.finish();
        self.done.try_lock().is_ok_and(|done| done.recv_timeout(timeout) == Ok(Ok(())))
    }
}

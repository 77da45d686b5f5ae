//! Ends this process in time, whatever it is stuck in.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use crate::console::say;

/// A thread that exits when the time is up. A signal handler could not run while the main thread waits for a dead disk.
#[derive(Debug)]
pub struct ExitTimer(mpsc::Sender<Change>);

enum Change {
    Reset(Instant),
    LastWords(Option<&'static str>),
}

impl ExitTimer {
    /// Exits with `status` after `limit`.
    pub fn arm(limit: Duration, status: i32) -> Self {
        let (sender, changes) = mpsc::channel();
        let mut time = Instant::now() + limit;
        let mut last_words = None;
        let wait = move || {
            loop {
                match changes.recv_timeout(time.saturating_duration_since(Instant::now())) {
                    Ok(Change::Reset(other)) => time = other,
                    Ok(Change::LastWords(words)) => last_words = words,
                    Err(_) => break,
                }
            }
            std::thread::sleep(time.saturating_duration_since(Instant::now()));
            last_words.into_iter().for_each(say);
            // SAFETY: `_exit` runs no code of ours, so it needs nothing that a stuck thread holds.
            unsafe { libc::_exit(status) }
        };
        // With no room for a thread, each wait still has a limit of its own.
        let _ = std::thread::Builder::new().name("exit-timer".to_owned()).spawn(wait);
        Self(sender)
    }

    /// Replaces the limit with `limit` from now.
    pub fn reset(&self, limit: Duration) {
        let _ = self.0.send(Change::Reset(Instant::now() + limit));
    }

    /// Sets the line that is said if it comes to that.
    pub fn set_last_words(&self, words: Option<&'static str>) {
        let _ = self.0.send(Change::LastWords(words));
    }
}

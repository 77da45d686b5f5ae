//! Ends the process if the watchdog cannot. It shares no lock with any other thread, and writes nothing.

use std::io;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::Timing;
use crate::runner::process::{SHIPPING_TIME, exit_now};

/// How long after the deadline the watchdog may take for its last lines.
const SLACK: Duration = Duration::from_millis(500);

pub struct LastResort {
    armed: OnceLock<()>,
    status: AtomicI32,
}

impl LastResort {
    pub fn start(timing: &Timing, ships: bool) -> io::Result<Arc<Self>> {
        let slack = if ships { SHIPPING_TIME + SLACK / 10 } else { SLACK };
        let fuse = timing.drain_delay + timing.deadline + slack;
        let shared = Arc::new(Self { armed: OnceLock::new(), status: AtomicI32::new(timing.deadline_status.into()) });
        let last_resort = shared.clone();
        std::thread::Builder::new().name("lastgasp-last".into()).spawn(move || {
            last_resort.armed.wait();
            std::thread::sleep(fuse);
            exit_now(last_resort.status.load(Relaxed));
        })?;
        Ok(shared)
    }

    /// The shutdown begins.
    pub fn arm(&self) {
        let _ = self.armed.set(());
    }

    /// The app has chosen its status, and only the exit is left.
    pub fn set_status(&self, status: i32) {
        self.status.store(status, Relaxed);
    }
}

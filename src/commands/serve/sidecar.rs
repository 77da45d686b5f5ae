//! Follows a directory of journals, into the local store or on to a hub.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::POLL_STOPPING;
use crate::delivery::{Pass, Push, Watcher};
use crate::hub::{Health, Hub, log};

/// A shared volume may give no notice of changes, so the directory is polled.
const POLL_RUNNING: Duration = Duration::from_millis(200);
const RETRY: Duration = Duration::from_secs(1);

/// An app that is signalled together with us needs a moment to write its `begin`.
const BEGIN_TIME: Duration = Duration::from_millis(150);

pub(super) enum Destination {
    Hub(Push),
    Store(Hub),
}

pub(super) struct Sidecar {
    watcher: Watcher,
    destination: Destination,
    health: Health,
    /// What was wrong in the last pass, so that it is said once.
    said: HashSet<String>,
}

/// Makes the directory if need be: an app that found none would write a file of that name.
pub(super) fn prepare(directory: &Path) -> Result<()> {
    let made = if directory.exists() { Ok(()) } else { std::fs::create_dir_all(directory) };
    made.and_then(|()| directory.read_dir().map(drop)).with_context(|| format!("cannot watch {}", directory.display()))
}

impl Sidecar {
    pub(super) fn new(directory: &Path, destination: Destination, lost_after: Duration, health: Health) -> Self {
        // Our own store counts the silence itself; a hub must hear from us during it.
        let vouched_for = if matches!(destination, Destination::Hub(_)) { lost_after } else { Duration::ZERO };
        Self { watcher: Watcher::new(directory, vouched_for, lost_after), destination, health, said: HashSet::new() }
    }

    /// Follows until `stop`, and then until all is delivered and no shutdown is open, for at most `patience`.
    pub(super) async fn follow(mut self, stop: &CancellationToken, patience: Duration) {
        while let Some(pause) = stop.run_until_cancelled(self.pass()).await {
            stop.run_until_cancelled(sleep(pause.unwrap_or(POLL_RUNNING))).await;
        }
        let stopped = Instant::now();
        loop {
            let elapsed = stopped.elapsed();
            let is_done = self.pass().await.is_none() && !self.health.has_open_shutdowns();
            if is_done && elapsed >= BEGIN_TIME || elapsed >= patience {
                return;
            }
            sleep(POLL_STOPPING).await;
        }
    }

    /// Gives the pause before the next pass, or None when nothing is outstanding.
    async fn pass(&mut self) -> Option<Duration> {
        let Pass { stopping, errors } = match &self.destination {
            Destination::Hub(push) => self.watcher.pass(push).await,
            Destination::Store(hub) => self.watcher.pass(hub).await,
        };
        self.health.push_failures.inc_by(errors.len() as u64);
        let pause = if stopping { Some(POLL_STOPPING) } else { (!errors.is_empty()).then_some(RETRY) };
        let said = std::mem::take(&mut self.said);
        for (path, error) in errors {
            if self.said.insert(error.to_string()) && !said.contains(&error.to_string()) {
                log::warn(format_args!("cannot deliver {}: {error}", path.display()));
            }
        }
        pause
    }
}

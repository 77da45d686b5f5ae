//! Follows a directory of journals, into the local store or on to a hub.

use std::collections::{HashMap, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::POLL_STOPPING;
use crate::delivery::{Part, Pass, Push, SendError, Sink, Watcher};
use crate::hub::{Health, Hub, log};
use crate::journal::derived_id;

/// A shared volume may give no notice of changes, so the directory is polled.
const POLL_RUNNING: Duration = Duration::from_millis(200);
const RETRY: Duration = Duration::from_secs(1);

/// An app that is signalled together with us needs a moment to write its `begin`.
const BEGIN_TIME: Duration = Duration::from_millis(150);

/// When we exit, an app that has written within this time is taken to be alive.
const STILL_WRITING: Duration = Duration::from_secs(2);

pub(super) enum Destination {
    Hub(Push),
    Store(Hub),
}

pub(super) struct Sidecar {
    watcher: Watcher,
    sink: Forwarder,
    health: Health,
    /// What was wrong in the last pass, so that it is said once.
    said: HashSet<String>,
}

struct Forwarder {
    destination: Destination,
    /// When each journal last grew. None until we have been told to stop and have caught up.
    grown: Mutex<Option<HashMap<String, Instant>>>,
}

/// Makes the directory if need be: an app that found none would write a file of that name.
pub(super) fn prepare(directory: &Path) -> Result<()> {
    let made = if directory.exists() { Ok(()) } else { std::fs::create_dir_all(directory) };
    made.and_then(|()| directory.read_dir().map(drop)).with_context(|| format!("cannot watch {}", directory.display()))
}

/// Tells `directory` from every other, here or in another pod, and stays the same when we restart.
pub(super) fn identity(directory: &Path) -> Result<String> {
    let metadata = directory.metadata()?;
    let seed = format!("{:?} {} {:?}", crate::os::host_name(), metadata.ino(), metadata.created().ok());
    Ok(derived_id(seed.as_bytes())[..12].to_owned())
}

impl Sidecar {
    pub(super) fn new(directory: &Path, destination: Destination, lost_after: Duration, health: Health) -> Self {
        // Our own store counts the silence itself; a hub must hear from us during it.
        let vouched_for = if matches!(destination, Destination::Hub(_)) { lost_after } else { Duration::ZERO };
        let sink = Forwarder { destination, grown: Mutex::default() };
        Self { watcher: Watcher::new(directory, vouched_for, lost_after), sink, health, said: HashSet::new() }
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
            if is_done && elapsed >= BEGIN_TIME {
                return;
            }
            if elapsed >= patience {
                return self.leave().await;
            }
            self.sink.grown.get_mut().unwrap_or_else(PoisonError::into_inner).get_or_insert_default();
            sleep(POLL_STOPPING).await;
        }
    }

    /// Tells the hub of each app that outlives us. The hub would take the silence for a kill.
    async fn leave(self) {
        let Destination::Hub(push) = self.sink.destination else { return };
        let grown = self.sink.grown.into_inner().unwrap_or_else(PoisonError::into_inner);
        for (id, _) in grown.into_iter().flatten().filter(|(_, at)| at.elapsed() < STILL_WRITING) {
            push.leave(&id).await;
        }
    }

    /// Gives the pause before the next pass, or None when nothing is outstanding.
    async fn pass(&mut self) -> Option<Duration> {
        let Pass { stopping, errors } = self.watcher.pass(&self.sink).await;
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

impl Sink for Forwarder {
    async fn send(&self, part: Part<'_>) -> Result<(), SendError> {
        if let Some(grown) = &mut *self.grown.lock().unwrap_or_else(PoisonError::into_inner)
            && !part.bytes.is_empty()
        {
            grown.insert(part.id.to_owned(), Instant::now());
        }
        match &self.destination {
            Destination::Hub(push) => push.send(part).await,
            Destination::Store(hub) => hub.send(part).await,
        }
    }
}

//! Follows a directory of journals, into the local store or on to a hub.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::{JOURNALS_TIME, Options};
use crate::console::say;
use crate::delivery::{Pass, Push, Watcher};
use crate::hub::{Health, Hub};

/// A shared volume may give no notice of changes, so the directory is polled.
const POLL_RUNNING: Duration = Duration::from_millis(200);
const POLL_STOPPING: Duration = Duration::from_millis(25);
const RETRY: Duration = Duration::from_secs(1);

/// An app that is signalled together with us needs a moment to write its `begin`.
const BEGIN_TIME: Duration = Duration::from_millis(150);

/// Leaves time for one more pass inside the step's timeout.
const LAST_PASS: Duration = Duration::from_millis(200);

pub(super) struct Sidecar {
    watcher: Watcher,
    push: Option<Push>,
    hub: Option<Hub>,
    health: Health,
    /// What was wrong in the last pass, so that it is said once.
    said: HashSet<String>,
}

/// Makes the directory if need be: an app that found none would write a file of that name.
pub(super) fn prepare(directory: &Path) -> Result<(), String> {
    let made = if directory.exists() { Ok(()) } else { std::fs::create_dir_all(directory) };
    made.and_then(|()| directory.read_dir().map(drop))
        .map_err(|error| format!("cannot watch {}: {error}", directory.display()))
}

impl Sidecar {
    pub(super) fn new(directory: &Path, options: &Options, hub: Option<Hub>, health: Health) -> Self {
        // Our own store counts the silence itself; a hub must hear from us during it.
        let patience = if options.push.is_some() { options.lost_after } else { Duration::ZERO };
        Self {
            watcher: Watcher::new(directory, patience, options.lost_after),
            push: options.push.clone(),
            hub,
            health,
            said: HashSet::new(),
        }
    }

    /// Follows until `stop`, and then until all is delivered and no shutdown is open, or the time is up.
    pub(super) async fn follow(mut self, stop: &CancellationToken, linger: Duration) {
        while let Some(pause) = stop.run_until_cancelled(self.pass()).await {
            stop.run_until_cancelled(sleep(pause.unwrap_or(POLL_RUNNING))).await;
        }
        let stopped = Instant::now();
        loop {
            let elapsed = stopped.elapsed();
            let is_done = self.pass().await.is_none() && !self.health.has_open_shutdowns();
            if is_done && elapsed >= BEGIN_TIME || elapsed >= (JOURNALS_TIME - LAST_PASS).saturating_add(linger) {
                return;
            }
            sleep(POLL_STOPPING).await;
        }
    }

    /// Gives the pause before the next pass, or None when nothing is outstanding.
    async fn pass(&mut self) -> Option<Duration> {
        let pass = match (&self.push, &self.hub) {
            (Some(push), _) => self.watcher.pass(push).await,
            (None, hub) => self.watcher.pass(hub.as_ref()?).await,
        };
        let Pass { stopping, errors } = pass;
        self.health.push_failures.inc_by(errors.len() as u64);
        let pause = if stopping { Some(POLL_STOPPING) } else { (!errors.is_empty()).then_some(RETRY) };
        let said = std::mem::take(&mut self.said);
        for (path, error) in errors {
            if self.said.insert(error.to_string()) && !said.contains(&error.to_string()) {
                say(format_args!("cannot deliver {}: {error}", path.display()));
            }
        }
        pause
    }
}

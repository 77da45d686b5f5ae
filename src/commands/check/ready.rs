//! Waits until the app has started.

use std::time::Duration;

use anyhow::anyhow;
use tokio::time::{Instant, sleep, timeout};

use super::CheckArguments;
use crate::delivery::{connector, readiness};
use crate::supervisor::activity;
use crate::timeline::span;

const POLL: Duration = Duration::from_millis(25);

/// An app that listens on no port has started once it has been idle for this long.
const IDLE: Duration = Duration::from_secs(1);

/// One that is never idle, such as a busy worker, is taken to have started after this long.
const BUSY: Duration = Duration::from_secs(5);

pub(super) async fn wait(rehearsal: &CheckArguments) -> anyhow::Result<()> {
    let mut last_problem = "it listens on no port".to_owned();
    let ready = async {
        let Some(url) = &rehearsal.ready else { return by_watching(rehearsal).await };
        let connector = connector(url);
        while let Err(problem) = readiness(connector.clone(), url.clone()).await {
            last_problem = format!("--ready gave: {problem}");
            sleep(POLL).await;
        }
    };
    let waited = timeout(rehearsal.ready_timeout, ready).await;
    waited.map_err(|_| {
        anyhow!("the app was not ready after {} ({last_problem})", span(rehearsal.ready_timeout.as_secs_f64()))
    })
}

async fn by_watching(rehearsal: &CheckArguments) {
    let (started, mut last_busy) = (Instant::now(), Instant::now());
    loop {
        let activity = activity();
        if activity.busy {
            last_busy = Instant::now();
        }
        let settled = last_busy.elapsed() > IDLE || started.elapsed() > BUSY;
        let listening = !activity.ports.is_empty();
        // The first port may be a debugger's or a metrics server's, and the requests' port a proxy's.
        let takes_requests = rehearsal.request.iter().all(|target| activity.ports.contains(&target.port()));
        if listening && takes_requests || settled && (listening || rehearsal.request.is_empty()) {
            return;
        }
        sleep(POLL).await;
    }
}

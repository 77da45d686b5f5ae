//! What `--listen` serves.

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use hyper::Uri;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::gauges;
use super::time_left::DELIVERY_TIME;
use crate::hub::{Health, HttpState, Hub};
use crate::supervisor::AppJournal;

/// A port that has been taken, and is not served yet.
pub(super) struct Bound {
    pub(super) listener: TcpListener,
    pub(super) address: SocketAddr,
    pub(super) ready: Option<Uri>,
    pub(super) service: String,
    pub(super) journal: Option<Arc<AppJournal>>,
}

pub(super) struct Server {
    http: Arc<HttpState>,
    stop: CancellationToken,
    task: JoinHandle<std::io::Result<()>>,
}

impl Bound {
    pub(super) fn serve(self, hub: Option<Hub>, health: Health, stopping: Arc<AtomicBool>) -> Server {
        let Self { listener, address, ready, service, journal } = self;
        let journal = journal.filter(|_| hub.is_none());
        let mut http = HttpState::new(address, health);
        http.live_metrics = Box::new(move || {
            let owners = journal.iter().flat_map(|journal| gauges::signal_owners(&service, journal));
            owners.chain(gauges::memory(&service)).collect()
        });
        (http.hub, http.stopping) = (hub, stopping);
        ready.into_iter().for_each(|url| http.follow_readiness(url));
        let (http, stop) = (Arc::new(http), CancellationToken::new());
        Server { task: tokio::spawn(Arc::clone(&http).serve(listener, stop.clone())), http, stop }
    }
}

impl Server {
    /// Ends once a scrape that starts from now on has been answered.
    pub(super) fn next_scrape(&self) -> JoinHandle<()> {
        let http = Arc::clone(&self.http);
        tokio::spawn(async move { http.next_scrape().await })
    }

    /// Serves until `scrape`, for at most `limit`, and then finishes the answers in flight.
    pub(super) async fn linger(self, scrape: JoinHandle<()>, limit: Duration) {
        let _ = timeout(limit, scrape).await;
        self.stop.cancel();
        let _ = timeout(DELIVERY_TIME, self.task).await;
    }
}

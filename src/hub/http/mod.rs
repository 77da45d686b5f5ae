//! The HTTP interface.

mod access;
mod connections;
mod journals;
mod metrics;
mod pages;
mod reply;

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use access::Access;
pub use access::is_loopback;
pub use connections::bind;
use hyper::body::Incoming;
use hyper::{Method, Request, StatusCode, Uri};
use prometheus::proto::MetricFamily;
use reply::Reply;
use tokio::sync::{Semaphore, watch};

use super::{Health, Hub};
use crate::delivery::{Connector, connector, readiness};

/// The most that request bodies may hold in memory together. Pages have as much again, so that no reader starves a sender.
const BODY_BUDGET_BYTES: usize = 64 << 20;

/// Each holds the totals as they were when it began.
const MAX_SCRAPES: usize = 64;

/// What one listening address serves.
pub struct Site {
    access: Access,
    health: Health,
    /// None when journals are pushed elsewhere.
    pub hub: Option<Hub>,
    /// Whether others may post journals here.
    pub takes_journals: bool,
    /// Metrics that are read at each scrape.
    pub live_metrics: Box<dyn Fn() -> Vec<MetricFamily> + Send + Sync>,
    /// Set from the signal on.
    pub stopping: Arc<AtomicBool>,
    app_readiness: Option<(Connector, Uri)>,
    body_budget: Semaphore,
    page_budget: Arc<Semaphore>,
    scrapes: Arc<Semaphore>,
    /// Reading a full journal takes several times its size, so reports are made one at a time.
    rendering: Arc<Semaphore>,
    scrapes_started: AtomicU64,
    last_scrape_finished: watch::Sender<u64>,
}

impl Site {
    /// A site on `address` with only the probes and our own health.
    pub fn new(address: SocketAddr, health: Health) -> Self {
        Self {
            access: Access::new(address),
            health,
            hub: None,
            takes_journals: false,
            live_metrics: Box::new(Vec::new),
            stopping: Arc::default(),
            app_readiness: None,
            body_budget: Semaphore::new(BODY_BUDGET_BYTES),
            page_budget: Arc::new(Semaphore::new(BODY_BUDGET_BYTES)),
            scrapes: Arc::new(Semaphore::new(MAX_SCRAPES)),
            rendering: Arc::new(Semaphore::new(1)),
            scrapes_started: AtomicU64::new(0),
            last_scrape_finished: watch::Sender::new(0),
        }
    }

    /// Has `/readyz` ask the app at `url`.
    pub fn follow_readiness(&mut self, url: Uri) {
        self.app_readiness = Some((connector(&url), url));
    }

    async fn answer(&self, request: Request<Incoming>) -> Reply {
        let path = request.uri().path();
        let reads = matches!(*request.method(), Method::GET | Method::HEAD);
        match path {
            "/metrics" if reads => return self.metrics(request.method()).await,
            "/healthz" if reads => return reply::text(StatusCode::OK, "ok"),
            "/readyz" if reads => return self.readiness().await,
            _ => {}
        }
        let journal = path.strip_prefix("/v1/journals/").map(str::to_owned);
        if let Some(denial) = self.access.denial(&request) {
            journals::discard(request.into_body());
            return if journal.is_some() { self.refuse("unauthorized", denial) } else { denial };
        }
        let Some(hub) = &self.hub else { return reply::error(StatusCode::NOT_FOUND, "reports are on the hub") };
        match journal {
            Some(_) if !self.takes_journals => {
                reply::error(StatusCode::NOT_FOUND, "this is no hub; push to `lastgasp serve`")
            }
            Some(id) if request.method() == Method::POST => self.take_journal(hub, &id, request).await,
            Some(_) => reply::wrong_method("POST"),
            None if reads => self
                .page(hub, request.uri())
                .await
                .unwrap_or_else(|error| reply::error(StatusCode::INTERNAL_SERVER_ERROR, &error)),
            None => reply::wrong_method("GET, HEAD"),
        }
    }

    async fn readiness(&self) -> Reply {
        let app = match &self.app_readiness {
            Some((connector, url)) if !self.stopping.load(Ordering::Relaxed) => {
                readiness(connector.clone(), url.clone()).await
            }
            _ => Ok(()),
        };
        match app {
            _ if self.stopping.load(Ordering::Relaxed) => reply::text(StatusCode::SERVICE_UNAVAILABLE, "stopping"),
            Ok(()) => reply::text(StatusCode::OK, "ready"),
            Err(_) => reply::text(StatusCode::SERVICE_UNAVAILABLE, "the app is not ready"),
        }
    }

    fn refuse(&self, reason: &str, reply: Reply) -> Reply {
        self.health.refused_journals.with_label_values(&[reason]).inc();
        reply
    }
}

//! The HTTP interface.

mod access;
mod connections;
mod journals;
mod metrics;
mod pages;
mod refusal;

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use access::Access;
pub use access::is_loopback;
use axum::Router;
use axum::extract::State;
use axum::middleware::from_fn_with_state;
use axum::routing::{get, post};
pub use connections::bind;
use hyper::header::{HeaderValue, X_CONTENT_TYPE_OPTIONS};
use hyper::{StatusCode, Uri};
use prometheus::proto::MetricFamily;
use refusal::Refusal;
use tokio::sync::{Semaphore, watch};
use tower_http::compression::{CompressionLayer, CompressionLevel};
use tower_http::set_header::SetResponseHeaderLayer;

use super::{Health, Hub};
use crate::delivery::{Connector, connector, readiness};

/// The most that request bodies may hold in memory together. Pages have as much again, so that no reader starves a
/// sender.
const BODY_BUDGET_BYTES: usize = 64 << 20;

/// Each holds the totals as they were when it began.
const MAX_SCRAPES: usize = 64;

/// What one listening address serves.
pub struct HttpState {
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
    /// Searches of the list take turns too.
    searching: Semaphore,
    scrapes_started: AtomicU64,
    last_scrape_finished: watch::Sender<u64>,
}

type Shared = State<Arc<HttpState>>;

impl HttpState {
    /// Serves only `/healthz`, `/readyz` and our own metrics on `address`.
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
            searching: Semaphore::new(2),
            scrapes_started: AtomicU64::new(0),
            last_scrape_finished: watch::Sender::new(0),
        }
    }

    /// Has `/readyz` ask the app at `url`.
    pub fn follow_readiness(&mut self, url: Uri) {
        self.app_readiness = Some((connector(&url), url));
    }

    fn router(self: Arc<Self>) -> Router {
        Router::new()
            .route("/", get(pages::index))
            .route("/shutdowns/{id}", get(pages::report))
            .route("/services/{name}", get(pages::service))
            .route("/v1/services/{*name}", get(pages::service_json))
            .route("/v1/shutdowns", get(pages::index_json))
            .route("/v1/shutdowns/{id}", get(pages::report_json))
            .route("/v1/journals/", post(journals::take))
            .route("/v1/journals/{*id}", post(journals::take))
            .fallback(async || Refusal::not_found("there is no page at this address"))
            .method_not_allowed_fallback(async || Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "use another method"))
            // This guards the routes above it. Those below are open to all.
            .layer(from_fn_with_state(Arc::clone(&self), access::guard))
            .route("/metrics", get(metrics::scrape).layer(CompressionLayer::new().quality(CompressionLevel::Fastest)))
            .route("/healthz", get("ok\n"))
            .route("/readyz", get(ready))
            .layer(SetResponseHeaderLayer::overriding(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")))
            .with_state(self)
    }

    fn hub(&self) -> Result<&Hub, Refusal> {
        self.hub.as_ref().ok_or_else(|| Refusal::not_found("reports are on the hub"))
    }
}

async fn ready(State(state): Shared) -> (StatusCode, &'static str) {
    let is_stopping = || state.stopping.load(Ordering::Relaxed);
    let app = match &state.app_readiness {
        Some((connector, url)) if !is_stopping() => readiness(connector.clone(), url.clone()).await,
        _ => Ok(()),
    };
    match app {
        _ if is_stopping() => (StatusCode::SERVICE_UNAVAILABLE, "stopping\n"),
        Ok(()) => (StatusCode::OK, "ready\n"),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "the app is not ready\n"),
    }
}

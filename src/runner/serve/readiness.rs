//! The answer to a readiness probe.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::task::{Context, Poll};

use hyper::{Request, Response, StatusCode};
use tokio_util::sync::CancellationToken;
use tower_service::Service;

use crate::runner::Runner;

/// A tower service that answers 200, and 503 once the shutdown has begun. See [`Runner::readiness`].
#[derive(Clone, Debug)]
pub struct Readiness(CancellationToken);

/// Marks a response as a probe's, whose 503 is no failed request.
#[derive(Clone)]
pub(super) struct ReadinessAnswer;

impl Runner {
    /// The readiness probe's route: in axum, `.route_service("/health", runner.readiness())`.
    ///
    /// Probes see the 503 during the [drain delay](crate::Builder::drain_delay). After it the listener closes.
    pub fn readiness(&self) -> Readiness {
        Readiness(self.engine.stopping.clone())
    }
}

impl<B> Service<Request<B>> for Readiness {
    type Response = Response<String>;
    type Error = Infallible;
    type Future = Ready<Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: Request<B>) -> Self::Future {
        let (status, text) = if self.0.is_cancelled() {
            (StatusCode::SERVICE_UNAVAILABLE, "stopping\n")
        } else {
            (StatusCode::OK, "ok\n")
        };
        let mut response = Response::new(text.to_owned());
        *response.status_mut() = status;
        response.extensions_mut().insert(ReadinessAnswer);
        ready(Ok(response))
    }
}

//! An HTTP server whose step drains it.

mod activity;
mod body;
mod connection;
mod draining;
mod listener;
mod readiness;
mod server;
mod socket;

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;

use hyper::body::{Body, Incoming};
use hyper::{Request, Response};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tower_service::Service;

use self::activity::Activity;
use self::connection::Connection;
pub use self::draining::Draining;
pub use self::listener::ServerSocket;
pub use self::readiness::Readiness;
use self::server::Server;
use super::dispose::BoxError;
use super::engine::StepKind;
use super::{Component, Error, Phase, Runner, Step};

/// Out of file descriptors, `accept` fails at once until a connection closes.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Linux's default limit on a backlog. It keeps clients that go on connecting from holding the listener open.
const MAX_BACKLOG: usize = 4096;

/// What [`Runner::serve`] can serve: any tower service of HTTP requests, such as an `axum::Router`.
pub trait App:
    Service<Request<Incoming>, Response = Response<Self::Body>, Error: Into<BoxError>, Future: Send>
    + Clone
    + Send
    + 'static
{
    /// The body of its responses.
    type Body: Body<Data: Send, Error: Into<BoxError>> + Send + 'static;
}

impl<S, B> App for S
where
    S: Service<Request<Incoming>, Response = Response<B>, Error: Into<BoxError>, Future: Send> + Clone + Send + 'static,
    B: Body<Data: Send, Error: Into<BoxError>> + Send + 'static,
{
    type Body = B;
}

impl Runner {
    /// Serves `app` as the step `http` of [`Phase::TRAFFIC`]. See [`Step::serve`].
    ///
    /// # Errors
    /// When that phase has begun.
    #[track_caller]
    pub fn serve(&self, listener: impl ServerSocket, app: impl App) -> Result<Component, Error> {
        self.step(Phase::TRAFFIC, "http").serve(listener, app)
    }
}

impl Step<'_> {
    /// Serves HTTP/1 and cleartext HTTP/2 from now on. The step drains the server:
    ///
    /// - The listener closes, and each request that was accepted gets its whole response.
    /// - Idle and silent connections are closed. One that was active in the last 250 ms may send one more request.
    /// - Event streams that answer a `GET` are ended. Other streams and WebSockets learn of it through [`Draining`].
    /// - If the step's time runs out, the connections are cut and the step names the requests that were left.
    ///
    /// Each request carries [`Draining`] and the client's address as extensions, the address also as axum's `ConnectInfo`.
    ///
    /// # Errors
    /// See [`Step`].
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub fn serve(mut self, listener: impl ServerSocket, app: impl App) -> Result<Component, Error> {
        let server = Arc::new(Server::new(self.recipe.name.clone(), self.runner.engine.ledger.clone()));
        self.recipe.kind = StepKind::Server;
        self.recipe.drain = Some(server.clone());
        self.supervise(server.strands.clone(), |stop| accept(listener, app, server, stop))
    }
}

async fn accept(
    listener: impl ServerSocket,
    app: impl App,
    server: Arc<Server>,
    stop: CancellationToken,
) -> io::Result<()> {
    let sockets = TaskTracker::new();
    let open_sockets = sockets.clone();
    let shared = server.clone();
    let drain = stop.clone();
    let serve = move |(stream, peer)| {
        // Each connection has a count of its own, so that requests do not contend.
        let draining = Draining(Arc::new(drain.clone()));
        let activity = Activity::new(shared.clone(), draining, open_sockets.token());
        tokio::spawn(shared.strands.watch(Connection::new(app.clone(), peer, activity).serve(stream)));
    };
    loop {
        tokio::select! {
            biased;
            () = stop.cancelled() => break,
            accepted = std::future::poll_fn(|context| listener.poll_client(context)) => match accepted {
                Ok(client) => serve(client),
                Err(error) if matches!(error.kind(), ErrorKind::ConnectionAborted | ErrorKind::ConnectionReset) => {}
                Err(error) => {
                    tracing::error!(target: "lastgasp", "cannot accept a connection: {error}");
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
            },
        }
    }

    // The kernel has told these clients that they are connected, and closing the listener would reset them.
    listener.into_backlog()?.take(MAX_BACKLOG).for_each(serve);
    sockets.close();
    sockets.wait().await;
    Ok(())
}

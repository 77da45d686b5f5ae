//! An HTTP server whose step drains it.

mod body;
mod connection;
mod draining;
mod readiness;
mod socket;

use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use hyper::body::{Body, Incoming};
use hyper::{Request, Response};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_util::task::TaskTracker;
use tower_service::Service;

use self::connection::Connection;
pub use self::draining::Draining;
pub use self::readiness::Readiness;
use super::dispose::BoxError;
use super::roster::Roster;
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
    pub fn serve(&self, listener: TcpListener, app: impl App) -> Result<Component, Error> {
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
    /// Each request carries two extensions: [`Draining`] and the client's `SocketAddr`.
    ///
    /// # Errors
    /// See [`Step`].
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub fn serve(self, listener: TcpListener, app: impl App) -> Result<Component, Error> {
        let requests = Arc::new(Requests::default());
        let counted = requests.clone();
        let progress = move |time| {
            let (finished, left) = counted.roster.counts();
            counted.roster.describe(finished.saturating_sub(counted.finished_before_drain.load(Relaxed)), left, time)
        };
        self.progress(Box::new(progress)).spawn(|stop| run(listener, app, requests, Draining(stop)))
    }
}

#[derive(Default)]
struct Requests {
    roster: Arc<Roster>,
    finished_before_drain: AtomicUsize,
}

async fn run(listener: TcpListener, app: impl App, requests: Arc<Requests>, draining: Draining) -> std::io::Result<()> {
    // Sockets are counted, because one that was upgraded outlives its connection's task.
    let sockets = TaskTracker::new();
    let shared = Connection { app, roster: requests.roster.clone(), draining, presence: sockets.token() };
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            biased;
            () = shared.draining.wait() => break,
            Some(_) = connections.join_next() => {}
            accepted = listener.accept() => match accepted {
                Ok((stream, peer)) => drop(connections.spawn(shared.clone().serve(stream, peer))),
                Err(error) if matches!(error.kind(), ErrorKind::ConnectionAborted | ErrorKind::ConnectionReset) => {}
                Err(error) => {
                    tracing::error!("cannot accept a connection: {error}");
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
            },
        }
    }
    requests.finished_before_drain.store(requests.roster.counts().0, Relaxed);

    // The kernel has told these clients that they are connected, and closing the listener would reset them.
    let listener = listener.into_std()?;
    for (stream, peer) in std::iter::from_fn(move || listener.accept().ok()).take(MAX_BACKLOG) {
        if let Ok(stream) = stream.set_nonblocking(true).and_then(|()| TcpStream::from_std(stream)) {
            connections.spawn(shared.clone().serve(stream, peer));
        }
    }
    drop(shared);
    sockets.close();
    sockets.wait().await;
    Ok(())
}

//! One connection, from its first request to its close.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::header::{CONNECTION, CONTENT_TYPE, HeaderValue};
use hyper::{Method, Request, Response, StatusCode, Version};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto;
use tokio::net::TcpStream;
use tokio::time::{sleep, sleep_until};
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::body::Watched;
use super::socket::{Activity, Socket};
use super::{App, Draining};
use crate::runner::dispose::BoxError;
use crate::runner::roster::Roster;

/// A client that was active this recently may have its next request on the wire, and a close would fail it.
const SETTLE_TIME: Duration = Duration::from_millis(250);

/// How long a client with no request in flight gets to finish a request's head or to answer GOAWAY.
const SILENCE: Duration = Duration::from_millis(500);

/// What all the connections of a server share.
#[derive(Clone)]
pub struct Connection<A> {
    pub app: A,
    pub roster: Arc<Roster>,
    pub draining: Draining,
    pub presence: TaskTrackerToken,
}

impl<A: App> Connection<A> {
    pub async fn serve(self, stream: TcpStream, peer: SocketAddr) {
        let _ = stream.set_nodelay(true);
        let (activity, draining) = (Arc::new(Activity::new(self.presence.clone())), self.draining.clone());
        let socket = TokioIo::new(Socket { stream, activity: activity.clone(), draining: draining.clone() });
        let service = hyper::service::service_fn({
            let activity = activity.clone();
            move |request| self.answer(request, peer, activity.clone())
        });
        let mut builder = auto::Builder::new(TokioExecutor::new());
        // With a timer, hyper gives a client 30 s to send a request's head.
        builder.http1().timer(TokioTimer::new());
        builder.http2().enable_connect_protocol();
        let mut connection = pin!(builder.serve_connection_with_upgrades(socket, service));

        let settled = async {
            draining.wait().await;
            sleep_until(activity.last() + SETTLE_TIME).await;
        };
        tokio::select! {
            biased;
            _ = &mut connection => return,
            () = settled => connection.as_mut().graceful_shutdown(),
        }
        let silent = async {
            sleep(SILENCE).await;
            while activity.is_busy() || activity.last().elapsed() < SILENCE {
                sleep(SILENCE / 10).await;
            }
        };
        tokio::select! {
            biased;
            _ = connection => {}
            () = silent => {}
        }
    }

    fn answer(
        &self,
        mut request: Request<Incoming>,
        peer: SocketAddr,
        activity: Arc<Activity>,
    ) -> impl Future<Output = Result<Response<Watched<A::Body>>, BoxError>> + Send + use<A> {
        let (mut app, draining) = (self.app.clone(), self.draining.clone());
        let (method, version) = (request.method().clone(), request.version());
        activity.is_http2.store(version == Version::HTTP_2, Relaxed);
        let mut in_flight = activity.request(self.roster.list(format!("{method} {}", request.uri().path())));
        request.extensions_mut().insert(draining.clone());
        request.extensions_mut().insert(peer);
        async move {
            std::future::poll_fn(|context| app.poll_ready(context)).await.map_err(Into::into)?;
            let mut response = app.call(request).await.map_err(Into::into)?;
            let is_tunnel = method == Method::CONNECT && response.status().is_success();
            if is_tunnel || response.status() == StatusCode::SWITCHING_PROTOCOLS {
                in_flight.outlive_response(version < Version::HTTP_2);
            } else if draining.has_begun() && version < Version::HTTP_2 {
                response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
            }
            // A subscriber reconnects when its stream ends. Events that answer a POST are one result, so they run on.
            let kind = response.headers().get(CONTENT_TYPE).map(HeaderValue::as_bytes).unwrap_or_default();
            let ends_at = (method == Method::GET && kind.starts_with(b"text/event-stream")).then_some(draining);
            Ok(response.map(|body| Watched::new(body, in_flight, ends_at)))
        }
    }
}

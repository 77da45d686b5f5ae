//! One connection, from its first request to its close.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Poll;
use std::time::Duration;

use axum::extract::ConnectInfo;
use hyper::body::{Body, Incoming};
use hyper::header::{CONNECTION, CONTENT_LENGTH, CONTENT_TYPE, HeaderValue};
use hyper::http::Extensions;
use hyper::{Method, Request, Response, StatusCode, Version};
use hyper_util::rt::TokioIo;
use hyper_util::server::conn::auto;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::{Instant, sleep, sleep_until};

use super::App;
use super::activity::{Activity, OpenRequest, Served};
use super::body::ResponseBody;
use super::draining::LastWords;
use super::readiness::ReadinessAnswer;
use super::socket::Socket;
use crate::runner::dispose::{BoxError, describe};
use crate::runner::strands::Strands;

/// A client that was active this recently may have its next request on the wire, and a close would fail it.
const SETTLE_TIME: Duration = Duration::from_millis(250);

/// How long a client with no request in flight gets to finish a request's head or to answer GOAWAY.
const SILENCE: Duration = Duration::from_millis(500);

/// How long an HTTP/1 client gets to send its next request's head. hyper would set a timer for each request.
const HEAD_TIME: Duration = Duration::from_secs(30);

/// An event stream may send this many frames in this time after the drain has begun, such as a goodbye.
const LAST_FRAMES: u8 = 64;
const LAST_FRAMES_TIME: Duration = Duration::from_millis(250);

pub struct Connection<A> {
    app: A,
    /// What each request gets. A copy costs less than inserting them anew.
    extensions: Extensions,
    activity: Arc<Activity>,
}

/// Runs the streams of an HTTP/2 connection.
#[derive(Clone)]
struct StreamExecutor(Arc<Strands>);

impl<F: Future<Output: Send> + Send + 'static> hyper::rt::Executor<F> for StreamExecutor {
    fn execute(&self, stream: F) {
        tokio::spawn(self.0.watch(stream));
    }
}

impl<A: App> Connection<A> {
    pub fn new(app: A, peer: impl Clone + Send + Sync + 'static, activity: Activity) -> Self {
        let mut extensions = Extensions::new();
        extensions.insert(activity.draining.clone());
        extensions.insert(peer.clone());
        extensions.insert(ConnectInfo(peer));
        // A fourth makes the table grow now, and not in each request when the router adds its own.
        extensions.insert(());
        extensions.remove::<()>();
        Self { app, extensions, activity: Arc::new(activity) }
    }

    /// It must run as one of the server's strands, which are woken when the drain begins.
    pub async fn serve(self, stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) {
        let activity = self.activity.clone();
        let socket = TokioIo::new(Socket { stream, activity: activity.clone(), joined: Vec::new() });
        let service = hyper::service::service_fn(move |request| self.answer(request));
        let mut builder = auto::Builder::new(StreamExecutor(activity.server.strands.clone()));
        builder.http2().enable_connect_protocol();
        let mut connection = pin!(builder.serve_connection_with_upgrades(socket, service));

        let mut head_timer = pin!(sleep(HEAD_TIME));
        let mut is_timer_set = false;
        let is_closed = std::future::poll_fn(|context| {
            if connection.as_mut().poll(context).is_ready() {
                return Poll::Ready(true);
            }
            while !is_timer_set || head_timer.is_elapsed() {
                is_timer_set = true;
                if head_timer.as_mut().poll(context).is_pending() {
                    break;
                }
                let is_excused = activity.is_busy() || activity.is_http2.load(Relaxed);
                let due = if is_excused { Instant::now() } else { activity.last() } + HEAD_TIME;
                if due <= Instant::now() {
                    return Poll::Ready(false);
                }
                head_timer.as_mut().reset(due);
                is_timer_set = false;
            }
            if activity.server.is_draining() { Poll::Ready(false) } else { Poll::Pending }
        });
        if is_closed.await {
            return;
        }

        tokio::select! {
            biased;
            _ = &mut connection => return,
            () = sleep_until(activity.last() + SETTLE_TIME) => connection.as_mut().graceful_shutdown(),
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
    ) -> impl Future<Output = Result<Response<ResponseBody<A::Body>>, BoxError>> + Send + use<A> {
        let mut app = self.app.clone();
        let method = request.method().clone();
        let is_http2 = request.version() == Version::HTTP_2;
        self.activity.is_http2.store(is_http2, Relaxed);
        let open = self.activity.open(&request);
        let from_hyper = std::mem::replace(request.extensions_mut(), self.extensions.clone());
        request.extensions_mut().extend(from_hyper);
        async move {
            // As a local it is dropped while a handler's panic unwinds, which is how it learns of that.
            let mut open = open;
            let mut fail = |error: BoxError| {
                open.fate = Served::Failed(describe(&*error));
                error
            };
            std::future::poll_fn(|context| app.poll_ready(context)).await.map_err(|error| fail(error.into()))?;
            let response = app.call(request).await.map_err(|error| fail(error.into()))?;
            Ok(watch_response(response, open, &method, is_http2))
        }
    }
}

fn watch_response<B: Body>(
    mut response: Response<B>,
    mut open: OpenRequest,
    method: &Method,
    is_http2: bool,
) -> Response<ResponseBody<B>> {
    let status = response.status();
    let server = &open.activity.server;
    if status == StatusCode::SWITCHING_PROTOCOLS || method == Method::CONNECT && status.is_success() {
        open.fate = Served::Upgraded { takes_socket: !is_http2 };
    } else {
        if server.is_draining() && !is_http2 {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        if server.ledger.is_open() && response.extensions().get::<ReadinessAnswer>().is_some() {
            open.fate = Served::ReadinessProbe;
        }
    }

    let header = |name| response.headers().get(name).map(HeaderValue::as_bytes).unwrap_or_default();
    let exact_length = response.body().size_hint().exact();
    let length = match status {
        _ if method == Method::HEAD => Some(0),
        StatusCode::NO_CONTENT | StatusCode::NOT_MODIFIED => Some(0),
        _ => exact_length.or_else(|| str::from_utf8(header(CONTENT_LENGTH)).ok()?.parse().ok()),
    };
    // A subscriber reconnects when its stream ends. Events that answer a POST are one result, so they run on.
    let is_subscription =
        exact_length.is_none() && method == Method::GET && header(CONTENT_TYPE).starts_with(b"text/event-stream");
    let last_words =
        is_subscription.then(|| Box::new(LastWords::new(&open.activity.draining, LAST_FRAMES, LAST_FRAMES_TIME)));
    response.map(|body| ResponseBody::new(body, status, length, open, last_words))
}

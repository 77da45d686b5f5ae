//! One HTTP/1 connection to the app. Nothing is retried or pooled, so each request's fate is the app's doing.

use std::error::Error;
use std::io;

use anyhow::anyhow;
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper::header::CONTENT_TYPE;
use hyper::{Request, StatusCode};
use tokio_util::task::AbortOnDropHandle;
use tower_service::Service;

use super::target::{Header, Target};
use crate::delivery::{Connector, connector, root_cause, says_ready};

/// A target, with all that it takes to send it.
#[derive(Clone)]
pub(super) struct Client {
    pub target: Target,
    headers: Vec<Header>,
    connector: Connector,
}

/// Dropping it closes the connection.
pub(super) struct Connection {
    sender: SendRequest<Full<Bytes>>,
    request: Request<Full<Bytes>>,
    task: AbortOnDropHandle<hyper::Result<()>>,
}

/// The start of a response.
#[derive(Clone, Copy)]
pub(super) struct Head {
    pub status: StatusCode,
    pub is_stream: bool,
}

/// How a request ended.
pub(super) enum RequestEnd {
    Answered(StatusCode),
    /// The connection broke before the response was whole.
    Cut {
        why: String,
        was_reset: bool,
    },
    /// The connection had closed before any of the request was written.
    Unsent,
}

impl RequestEnd {
    fn cut_by(error: &hyper::Error) -> Self {
        let kind = error.source().and_then(|source| source.downcast_ref::<io::Error>()).map(io::Error::kind);
        let was_reset = matches!(kind, Some(io::ErrorKind::ConnectionReset | io::ErrorKind::BrokenPipe));
        Self::Cut { why: root_cause(error), was_reset }
    }
}

impl Client {
    pub fn new(target: &Target, headers: &[Header]) -> Self {
        Self { target: target.clone(), headers: headers.to_vec(), connector: connector(&target.url) }
    }

    pub async fn connect(&self) -> anyhow::Result<Connection> {
        let stream = self.connector.clone().call(self.target.url.clone()).await;
        let (sender, connection) = handshake(stream.map_err(|error| anyhow!(root_cause(&*error)))?).await?;
        let task = AbortOnDropHandle::new(tokio::spawn(connection));
        Ok(Connection { sender, request: self.target.request(&self.headers), task })
    }

    /// Asks whether the app is ready. The error is what it answered instead.
    pub async fn ask_readiness(&self) -> anyhow::Result<()> {
        match self.connect().await?.send(|_| {}).await {
            RequestEnd::Answered(status) if says_ready(status) => Ok(()),
            RequestEnd::Answered(status) => Err(anyhow!(status)),
            RequestEnd::Cut { why, .. } => Err(anyhow!(why)),
            RequestEnd::Unsent => Err(anyhow!("the connection closed")),
        }
    }
}

impl Connection {
    /// Waits until the connection can take a request. False if it has closed.
    pub async fn is_open(&mut self) -> bool {
        self.sender.ready().await.is_ok()
    }

    /// Sends the request, and reads the whole response.
    pub async fn send(&mut self, on_head: impl FnOnce(Head)) -> RequestEnd {
        let mut response = match self.sender.try_send_request(self.request.clone()).await {
            Ok(response) => response,
            Err(error) if error.message().is_some() => return RequestEnd::Unsent,
            Err(error) => return RequestEnd::cut_by(&error.into_error()),
        };
        let kind = response.headers().get(CONTENT_TYPE);
        let is_stream = kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
        on_head(Head { status: response.status(), is_stream });
        while let Some(frame) = response.frame().await {
            if let Err(error) = frame {
                return RequestEnd::cut_by(&error);
            }
        }
        RequestEnd::Answered(response.status())
    }

    /// Holds the connection open until the app closes it.
    pub async fn closed(mut self) {
        let _ = (&mut self.task).await;
    }
}

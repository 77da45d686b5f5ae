//! Sends a request on a connection of its own, holds that open, and records what becomes of both.

use std::error::Error;
use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Context, anyhow};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::header::{CONTENT_LENGTH, CONTENT_TYPE, HOST};
use hyper::{Method, Response, Uri};
use tower_service::Service;

use crate::delivery::{connector, parse_url, root_cause};
use crate::journal::{Entry, Event, Request, RequestState};
use crate::supervisor::AppJournal;

/// One `--request`.
#[derive(Clone, Debug)]
pub struct Target {
    method: Method,
    url: Uri,
}

impl FromStr for Target {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let (method, url) = text.trim().split_once(' ').unwrap_or(("GET", text));
        let method = method.to_ascii_uppercase().parse().context("expected 'METHOD URL'")?;
        Ok(Self { method, url: parse_url(url).map_err(anyhow::Error::msg)? })
    }
}

impl Target {
    /// Method and path. The query may be private.
    pub(super) fn name(&self) -> String {
        format!("{} {}", self.method, self.url.path())
    }

    pub(super) fn port(&self) -> u16 {
        self.url.port_u16().unwrap_or(if self.url.scheme_str() == Some("https") { 443 } else { 80 })
    }

    /// Connects, and gives the future that carries the request until the connection has closed.
    pub(super) async fn send(
        &self,
        id: u32,
        journal: Arc<AppJournal>,
    ) -> anyhow::Result<impl Future<Output = ()> + use<>> {
        let unable = |error: &(dyn Error + 'static)| anyhow!("cannot send {}: {}", self.name(), root_cause(error));
        let stream = connector(&self.url).call(self.url.clone()).await.map_err(|error| unable(&*error))?;
        let (mut sender, connection) =
            hyper::client::conn::http1::handshake(stream).await.map_err(|error| unable(&error))?;
        let answer = sender.send_request(self.request().map_err(|error| unable(&error))?);
        let mut log = Log { fact: Request { id, name: self.name(), ..Request::default() }, journal };
        log.record(RequestState::Sent);
        Ok(async move {
            // Dropping the sender would close the connection.
            let _held = sender;
            let (_, answered) = tokio::join!(connection, log.follow(answer));
            if answered {
                log.record(RequestState::Closed);
            }
        })
    }

    fn request(&self) -> hyper::http::Result<hyper::Request<String>> {
        let host = format!("{}:{}", self.url.host().unwrap_or_default(), self.port());
        let target = self.url.path_and_query().map_or("/", |target| target.as_str());
        let request = hyper::Request::builder().method(&self.method).uri(target).header(HOST, host);
        if self.method.is_safe() { request } else { request.header(CONTENT_LENGTH, 0) }.body(String::new())
    }
}

struct Log {
    fact: Request,
    journal: Arc<AppJournal>,
}

impl Log {
    fn record(&mut self, state: RequestState) {
        self.fact.state = state;
        self.journal.record(Entry::now(Event::Request(self.fact.clone())));
    }

    /// Returns whether the whole response came.
    async fn follow(&mut self, answer: impl Future<Output = hyper::Result<Response<Incoming>>>) -> bool {
        self.fact.error = self.read(answer).await.err().map(|error| root_cause(&error));
        let answered = self.fact.error.is_none();
        self.record(if answered { RequestState::Answered } else { RequestState::Cut });
        answered
    }

    async fn read(&mut self, answer: impl Future<Output = hyper::Result<Response<Incoming>>>) -> hyper::Result<()> {
        let mut response = answer.await?;
        self.fact.status = Some(response.status().as_u16());
        self.fact.stream =
            response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
        self.record(RequestState::Answering);
        while response.frame().await.transpose()?.is_some() {}
        Ok(())
    }
}

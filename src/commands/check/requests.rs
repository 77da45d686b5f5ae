//! Sends a `--request` on a connection of its own, holds that open, and records what becomes of both.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

use anyhow::Context;

use super::connection::{Client, Head, RequestEnd};
use crate::journal::{Entry, Event, Request, RequestState};
use crate::supervisor::AppJournal;

/// Connects, and gives the future that carries the request until the connection has closed.
pub(super) async fn send(
    client: Client,
    journal: &Arc<AppJournal>,
) -> anyhow::Result<impl Future<Output = ()> + use<>> {
    let name = client.target.name();
    let mut connection = client.connect().await.with_context(|| format!("cannot send {name}"))?;
    let mut log = RequestLog::new(name, journal);
    log.record(RequestState::Sent);
    Ok(async move {
        let on_head = |head| {
            log.note_head(head);
            log.record(RequestState::Answering);
        };
        let fate = connection.send(on_head).await;
        log.record_fate(&fate);
        if let RequestEnd::Answered(_) = fate {
            connection.closed().await;
            log.record(RequestState::Closed);
        }
    })
}

/// Writes the events of one request.
pub(super) struct RequestLog {
    pub fact: Request,
    sent: Instant,
    journal: Arc<AppJournal>,
}

impl RequestLog {
    pub fn new(name: String, journal: &Arc<AppJournal>) -> Self {
        static NEXT_ID: AtomicU32 = AtomicU32::new(0);
        let fact = Request { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), name, ..Request::default() };
        Self { fact, sent: Instant::now(), journal: Arc::clone(journal) }
    }

    /// Seconds since the request was sent.
    pub fn age(&self) -> f64 {
        self.sent.elapsed().as_micros() as f64 / 1e6
    }

    pub fn note_head(&mut self, head: Head) {
        self.fact.status = Some(head.status.as_u16());
        self.fact.stream = head.is_stream;
    }

    pub fn record(&mut self, state: RequestState) {
        self.fact.state = state;
        self.fact.age = Some(self.age());
        self.journal.record(Entry::now(Event::Request(self.fact.clone())));
    }

    pub fn record_fate(&mut self, fate: &RequestEnd) {
        match fate {
            RequestEnd::Answered(_) => self.record(RequestState::Answered),
            RequestEnd::Unsent if self.fact.load => self.record(RequestState::Withdrawn),
            RequestEnd::Unsent => {
                self.fact.error = Some("the app closed the connection at once".to_owned());
                self.record(RequestState::Cut);
            }
            RequestEnd::Cut { why, was_reset } => {
                self.fact.reset = *was_reset;
                self.fact.error = Some(why.clone());
                self.record(RequestState::Cut);
            }
        }
    }
}

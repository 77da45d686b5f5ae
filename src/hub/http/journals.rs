//! `POST /v1/journals/{id}`.

use std::time::Duration;

use axum::Json;
use axum::body::{Body, HttpBody};
use axum::extract::{Query, Request, State};
use http_body_util::BodyExt;
use hyper::StatusCode;
use hyper::header::{CONTENT_ENCODING, CONTENT_TYPE};
use hyper::http::request::Parts as Head;
use serde::{Deserialize, Serialize};
use tokio::sync::SemaphorePermit;
use tokio::time::{Instant, timeout, timeout_at};

use super::{HttpState, Refusal, Shared};
use crate::delivery::Part;
use crate::hub::store::Rejection;
use crate::journal::{MAX_JOURNAL_BYTES, is_valid_id};

pub(super) const PATH: &str = "/v1/journals/";

/// A sender gives up after as long.
const BODY_TIMEOUT: Duration = Duration::from_secs(10);

const DISCARD_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Position {
    offset: usize,
    replace: bool,
    /// The sender will say no more, although the app goes on.
    leaving: bool,
}

#[derive(Serialize)]
pub(super) struct Taken {
    length: usize,
}

pub(super) async fn take(State(state): Shared, request: Request) -> Result<Json<Taken>, Refusal> {
    let hub = state.hub()?;
    if !state.takes_journals {
        return Err(Refusal::not_found("this address takes no journals; push to `lastgasp serve`"));
    }
    let (head, mut body) = request.into_parts();
    let id = head.uri.path().strip_prefix(PATH).unwrap_or_default();
    let received = async { Ok::<_, Refusal>((state.position(id, &head)?, state.receive(&mut body).await?)) }.await;
    let (Position { offset, replace, leaving }, (bytes, _budget)) = received.inspect_err(|_| discard(body))?;
    let length = hub.append(Part { id, offset, bytes: bytes.into(), replace }).await?;
    if leaving {
        let id = id.to_owned();
        hub.with(move |store| store.note_leaving(&id)).await?;
    }
    Ok(Json(Taken { length }))
}

/// A client that sends before it reads sees a reset, not our answer, unless its body is read for a moment.
pub(super) fn discard(mut body: Body) {
    tokio::spawn(timeout(DISCARD_TIMEOUT, async move { while let Some(Ok(_)) = body.frame().await {} }));
}

impl HttpState {
    fn position(&self, id: &str, head: &Head) -> Result<Position, Refusal> {
        if !is_valid_id(id) {
            return Err(self.invalid(StatusCode::BAD_REQUEST, "an id matches [A-Za-z0-9_-]{1,64}"));
        }
        // A web page cannot send this type to another site without asking first.
        let kind = head.headers.get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()?.split(';').next());
        if !kind.is_some_and(|kind| kind.trim().eq_ignore_ascii_case("application/x-ndjson"))
            || head.headers.get(CONTENT_ENCODING).is_some_and(|encoding| encoding != "identity")
        {
            return Err(self.invalid(StatusCode::UNSUPPORTED_MEDIA_TYPE, "send application/x-ndjson, uncompressed"));
        }
        match Query::<Position>::try_from_uri(&head.uri) {
            Ok(Query(position)) if !position.replace || position.offset == 0 => Ok(position),
            _ => Err(self.invalid(StatusCode::BAD_REQUEST, "offset is a number of bytes, and 0 with replace=true")),
        }
    }

    /// Reads the body. Each byte takes from the budget as it arrives, so a slow client holds only what it has sent.
    async fn receive(&self, body: &mut Body) -> Result<(Vec<u8>, Option<SemaphorePermit<'_>>), Refusal> {
        let mut bytes = Vec::new();
        let mut budget = None::<SemaphorePermit>;
        let deadline = Instant::now() + BODY_TIMEOUT;
        loop {
            if body.size_hint().lower().saturating_add(bytes.len() as u64) > MAX_JOURNAL_BYTES as u64 {
                self.health.refuse(Rejection::TooLarge.reason());
                return Err(Rejection::TooLarge.into());
            }
            let data = match timeout_at(deadline, body.frame()).await {
                Ok(Some(Ok(frame))) => frame.into_data().unwrap_or_default(),
                Ok(None) => return Ok((bytes, budget)),
                Ok(Some(Err(_))) => return Err(self.invalid(StatusCode::BAD_REQUEST, "the body broke off")),
                Err(_) => return Err(self.invalid(StatusCode::REQUEST_TIMEOUT, "the body took over 10 s")),
            };
            let Ok(permit) = self.body_budget.try_acquire_many(data.len() as u32) else {
                self.health.refuse("busy");
                return Err(Refusal::busy());
            };
            match &mut budget {
                Some(held) => held.merge(permit),
                None => budget = Some(permit),
            }
            bytes.extend_from_slice(&data);
        }
    }

    fn invalid(&self, status: StatusCode, why: &str) -> Refusal {
        self.health.refuse("invalid");
        Refusal::new(status, why)
    }
}

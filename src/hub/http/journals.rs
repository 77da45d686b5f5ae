//! `POST /v1/journals/{id}`.

use std::time::Duration;

use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use hyper::header::{CONTENT_ENCODING, CONTENT_TYPE};
use hyper::{Request, StatusCode};
use serde_json::json;
use tokio::sync::SemaphorePermit;

use super::Site;
use super::reply::{self, Reply};
use crate::hub::Hub;
use crate::hub::store::Rejection;
use crate::journal::{MAX_JOURNAL_BYTES, is_valid_id};

/// A sender gives up after as long.
const BODY_TIMEOUT: Duration = Duration::from_secs(10);

const DISCARD_TIMEOUT: Duration = Duration::from_secs(1);

impl Site {
    pub(super) async fn take_journal(&self, hub: &Hub, id: &str, request: Request<Incoming>) -> Reply {
        let offset = offset_of(id, &request);
        let mut body = request.into_body();
        let received = match offset {
            Ok(offset) => self.receive(&mut body).await.map(|(bytes, budget)| (offset, bytes, budget)),
            Err((status, why)) => Err(self.refuse("invalid", reply::error(status, why))),
        };
        let (offset, bytes, _budget) = match received {
            Ok(received) => received,
            Err(refusal) => {
                discard(body);
                return refusal;
            }
        };
        match hub.append(id, offset, bytes.into()).await {
            Ok(length) => reply::json(StatusCode::OK, &json!({ "length": length })),
            Err(rejection) => rejected(&rejection),
        }
    }

    /// Reads the body. Each byte takes from the budget as it arrives, so a slow client holds only what it has sent.
    async fn receive(&self, body: &mut Incoming) -> Result<(Vec<u8>, Option<SemaphorePermit<'_>>), Reply> {
        let (mut bytes, mut budget) = (Vec::new(), None::<SemaphorePermit>);
        let deadline = tokio::time::Instant::now() + BODY_TIMEOUT;
        let invalid = |status, why| self.refuse("invalid", reply::error(status, why));
        loop {
            if bytes.len() as u64 + body.size_hint().lower().min(u32::MAX.into()) > MAX_JOURNAL_BYTES as u64 {
                return Err(self.refuse("too_large", rejected(&Rejection::TooLarge)));
            }
            let frame = tokio::time::timeout_at(deadline, body.frame()).await;
            let Some(frame) = frame.map_err(|_| invalid(StatusCode::REQUEST_TIMEOUT, "the body took over 10 s"))?
            else {
                return Ok((bytes, budget));
            };
            let data = frame
                .map_err(|_| invalid(StatusCode::BAD_REQUEST, "the body broke off"))?
                .into_data()
                .unwrap_or_default();
            let permit =
                self.body_budget.try_acquire_many(data.len() as u32).map_err(|_| self.refuse("busy", reply::busy()))?;
            match &mut budget {
                Some(held) => held.merge(permit),
                None => budget = Some(permit),
            }
            bytes.extend_from_slice(&data);
        }
    }
}

/// A client that sends before it reads sees a reset, not our answer, unless its body is read for a moment.
pub(super) fn discard(mut body: Incoming) {
    tokio::spawn(tokio::time::timeout(DISCARD_TIMEOUT, async move { while let Some(Ok(_)) = body.frame().await {} }));
}

fn offset_of(id: &str, request: &Request<Incoming>) -> Result<usize, (StatusCode, &'static str)> {
    if !is_valid_id(id) {
        return Err((StatusCode::BAD_REQUEST, "an id matches [A-Za-z0-9_-]{1,64}"));
    }
    // A web page cannot send this type to another site without asking first.
    let kind = request.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()?.split(';').next());
    if !kind.is_some_and(|kind| kind.trim().eq_ignore_ascii_case("application/x-ndjson"))
        || request.headers().get(CONTENT_ENCODING).is_some_and(|encoding| encoding != "identity")
    {
        return Err((StatusCode::UNSUPPORTED_MEDIA_TYPE, "send application/x-ndjson, uncompressed"));
    }
    let mut query = form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
    let offset = query.find(|(name, _)| name == "offset").map_or(Ok(0), |(_, offset)| offset.parse());
    offset.map_err(|_| (StatusCode::BAD_REQUEST, "offset is a number of bytes"))
}

fn rejected(rejection: &Rejection) -> Reply {
    let message = rejection.to_string();
    match rejection {
        Rejection::Gap { length } | Rejection::Differs { length } => {
            reply::json(StatusCode::CONFLICT, &json!({ "error": message, "length": length }))
        }
        Rejection::TooLarge => reply::error(StatusCode::PAYLOAD_TOO_LARGE, &message),
        Rejection::TooManyServices => reply::error(StatusCode::UNPROCESSABLE_ENTITY, &message),
        Rejection::Failed(_) => reply::error(StatusCode::SERVICE_UNAVAILABLE, &message),
    }
}

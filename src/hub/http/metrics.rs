//! `GET /metrics`.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use axum::body::Body;
use axum::extract::State;
use axum::response::IntoResponse;
use futures_util::StreamExt;
use hyper::Method;
use hyper::header::CONTENT_TYPE;

use super::{HttpState, Refusal, Shared};
use crate::export::metrics::{Totals, encode};

/// After this much text, others get a turn. Gzip would otherwise work through megabytes before the socket is full.
const TURN_BYTES: usize = 64 << 10;

pub(super) async fn scrape(State(state): Shared, method: Method) -> Result<impl IntoResponse, Refusal> {
    let turn = Arc::clone(&state.scrapes).acquire_owned().await;
    let scrape = state.scrapes_started.fetch_add(1, Ordering::SeqCst) + 1;
    let totals = match &state.hub {
        Some(hub) => hub.with(|store| Ok(store.totals().clone())).await?,
        None => Totals::default(),
    };
    let mut own = state.health.families();
    own.extend((state.live_metrics)().into_iter().filter(|family| !family.get_metric().is_empty()));
    let at_the_end = std::iter::from_fn(move || {
        let _held_until_now = &turn;
        if method == Method::GET {
            state.last_scrape_finished.send_modify(|last| *last = scrape.max(*last));
        }
        None
    });
    let pieces = totals.into_text().chain(encode(&own)).chain(at_the_end);
    let mut written = 0;
    let in_turns = futures_util::stream::iter(pieces).then(move |piece| {
        let ends_turn = written % TURN_BYTES + piece.len() >= TURN_BYTES;
        written += piece.len();
        async move {
            if ends_turn {
                tokio::task::yield_now().await;
            }
            Ok::<_, Infallible>(piece)
        }
    });
    let body = Body::from_stream(in_turns);
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], body))
}

impl HttpState {
    /// Waits until a scrape that starts after this call has been answered.
    pub async fn next_scrape(&self) {
        let started = self.scrapes_started.load(Ordering::SeqCst);
        let _ = self.last_scrape_finished.subscribe().wait_for(|&last| last > started).await;
    }
}

//! The list of shutdowns, and each one's report.

use std::sync::Arc;

use axum::extract::{Path, RawQuery, State};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use hyper::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use tokio::sync::OwnedSemaphorePermit;

use super::{BODY_BUDGET_BYTES, HttpState, Refusal, Shared};
use crate::export::Report;
use crate::export::otlp::trace::trace_id;
use crate::hub::pages::{self, Index};
use crate::hub::store::{Filter, Signal, judged};
use crate::journal::now;

const HTML: &str = "text/html; charset=utf-8";
const JSON: &str = "application/json";

/// The pages have no script and load nothing.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; frame-ancestors 'none'";

const PAGE_LENGTH: u32 = 100;

pub(super) async fn index(State(state): Shared, RawQuery(query): RawQuery) -> Result<Response, Refusal> {
    let filter = Filter::parse(&query.unwrap_or_default());
    let index = state.hub()?.with(move |store| {
        let mut shutdowns = store.recent(&filter, PAGE_LENGTH + 1)?;
        let older = shutdowns.drain(shutdowns.len().min(PAGE_LENGTH as usize)..).next().map(|(number, _)| number + 1);
        let shutdowns = shutdowns.into_iter().map(|(_, listing)| listing).collect();
        Ok(Index { shutdowns, older, services: store.totals().services.keys().cloned().collect(), filter, now: now() })
    });
    state.within_budget(HTML, pages::index(&index.await?))
}

pub(super) async fn report(State(state): Shared, Path(id): Path<String>) -> Result<Response, Refusal> {
    state.within_budget(HTML, state.render(id, pages::report).await?)
}

pub(super) async fn report_json(State(state): Shared, Path(id): Path<String>) -> Result<Response, Refusal> {
    state.within_budget(JSON, state.render(id, Report::to_json).await?)
}

impl HttpState {
    async fn render(&self, id: String, render: fn(&Report) -> String) -> Result<String, Refusal> {
        let hub = self.hub()?;
        let unknown = || Refusal::not_found("no shutdown is stored under this id");
        let turn = Arc::clone(&self.rendering).acquire_owned().await;
        let found = hub.with(move |store| Ok((store.journal(&id)?, store.signals.contains(&Signal::Traces))));
        let (stored, traced) = found.await?;
        let rendered = hub.read(stored.ok_or_else(unknown)?, move |stored| {
            let _held_until_now = turn;
            let id = stored.id.clone();
            let mut report = judged(&id, &stored.journal(), Report::of)?;
            report.trace_id = report.trace_id.or_else(|| traced.then(|| trace_id(&id)));
            Some(render(&Report { id, ..report }))
        });
        rendered.await?.ok_or_else(unknown)
    }

    /// A reply whose bytes count against the budget until the client has read them.
    fn within_budget(&self, kind: &'static str, text: String) -> Result<Response, Refusal> {
        struct Counted {
            text: String,
            _budget: OwnedSemaphorePermit,
        }
        impl AsRef<[u8]> for Counted {
            fn as_ref(&self) -> &[u8] {
                self.text.as_bytes()
            }
        }
        let cost = text.len().min(BODY_BUDGET_BYTES / 2) as u32;
        let budget = Arc::clone(&self.page_budget).try_acquire_many_owned(cost).map_err(|_| Refusal::busy())?;
        let body = Bytes::from_owner(Counted { text, _budget: budget });
        Ok(([(CONTENT_TYPE, kind), (CONTENT_SECURITY_POLICY, POLICY)], body).into_response())
    }
}

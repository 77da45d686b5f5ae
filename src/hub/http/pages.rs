//! The list of shutdowns, each one's report and each service's releases, as pages and as JSON.

use std::sync::Arc;

use axum::extract::{Path, RawQuery, State};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use hyper::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use serde_json::json;
use tokio::sync::OwnedSemaphorePermit;
use tokio::task::spawn_blocking;

use super::{BODY_BUDGET_BYTES, HttpState, Refusal, Shared};
use crate::export::Report;
use crate::export::otlp::trace::trace_id;
use crate::hub::pages::{self, Index};
use crate::hub::releases::{COMPARED_SHUTDOWNS, Releases};
use crate::hub::search::{Filter, Found};
use crate::hub::store::{Listing, Signal, judged};
use crate::journal::now;

pub(super) const HTML: &str = "text/html; charset=utf-8";
const JSON: &str = "application/json";

/// The pages have no script and load nothing.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; frame-ancestors 'none'";

const PAGE_LENGTH: usize = 100;

pub(super) async fn index(State(state): Shared, RawQuery(query): RawQuery) -> Result<Response, Refusal> {
    let filter = Filter::parse(&query.unwrap_or_default());
    let found = state.page_of(&filter).await?;
    let services = state.hub()?.with(|store| Ok(store.totals().services.keys().cloned().collect())).await?;
    state.within_budget(HTML, pages::index(&Index { found, services, filter, now: now() }))
}

pub(super) async fn index_json(State(state): Shared, RawQuery(query): RawQuery) -> Result<Response, Refusal> {
    let filter = Filter::parse(&query.unwrap_or_default());
    let Found { shutdowns, older } = state.page_of(&filter).await?;
    let with_end = |listing: &Listing| {
        let mut fields = json!(listing);
        fields["ended_at"] = json!(listing.ended_at());
        fields
    };
    let shutdowns: Vec<_> = shutdowns.iter().map(with_end).collect();
    let next = older.map(|older| filter.at(Some(older)).query());
    state.within_budget(JSON, format!("{}\n", json!({ "shutdowns": shutdowns, "next": next })))
}

pub(super) async fn service(State(state): Shared, Path(name): Path<String>) -> Result<Response, Refusal> {
    state.within_budget(HTML, pages::service(&state.releases(name).await?, now()))
}

pub(super) async fn service_json(State(state): Shared, Path(name): Path<String>) -> Result<Response, Refusal> {
    state.within_budget(JSON, format!("{}\n", json!(state.releases(name).await?)))
}

pub(super) async fn report(State(state): Shared, Path(id): Path<String>) -> Result<Response, Refusal> {
    state.within_budget(HTML, state.render(id, pages::report).await?)
}

pub(super) async fn report_json(State(state): Shared, Path(id): Path<String>) -> Result<Response, Refusal> {
    state.within_budget(JSON, state.render(id, Report::to_json).await?)
}

impl HttpState {
    async fn page_of(&self, filter: &Filter) -> Result<Found, Refusal> {
        let _turn = self.searching.acquire().await;
        Ok(self.hub()?.search(filter, PAGE_LENGTH, |listing| listing).await?)
    }

    async fn releases(&self, service: String) -> Result<Releases, Refusal> {
        let hub = self.hub()?;
        let _turn = self.searching.acquire().await;
        let without_findings = |listing| Listing { findings: Vec::new(), counted_as: None, ..listing };
        let found = hub.search(&Filter::of_service(&service), COMPARED_SHUTDOWNS, without_findings).await?;
        let name = service.clone();
        if !hub.with(move |store| Ok(store.totals().services.contains_key(&*name))).await? {
            return Err(Refusal::not_found("this hub has not heard from that service"));
        }
        Ok(spawn_blocking(move || Releases::of(service, &found.shutdowns)).await.map_err(anyhow::Error::from)?)
    }

    async fn render(&self, id: String, render: fn(&Report) -> String) -> Result<String, Refusal> {
        let hub = self.hub()?;
        let unknown = || Refusal::not_found("no shutdown is stored under this id");
        let turn = Arc::clone(&self.rendering).acquire_owned().await;
        let found = hub.with(move |store| Ok((store.journal(&id, now())?, store.signals.contains(&Signal::Traces))));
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

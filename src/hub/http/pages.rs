//! The list of shutdowns, and each one's report.

use std::sync::Arc;

use bytes::Bytes;
use http_body_util::Full;
use hyper::header::CONTENT_SECURITY_POLICY;
use hyper::{StatusCode, Uri};
use tokio::sync::OwnedSemaphorePermit;

use super::reply::{self, Reply};
use super::{BODY_BUDGET_BYTES, Site};
use crate::export::html::{self, Filter, Index};
use crate::export::{Report, trace};
use crate::hub::Hub;
use crate::journal::now;

const HTML: &str = "text/html; charset=utf-8";

/// The pages have no script and load nothing.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; frame-ancestors 'none'";

const PAGE_LENGTH: u32 = 100;

impl Site {
    pub(super) async fn page(&self, hub: &Hub, uri: &Uri) -> Result<Reply, String> {
        if let Some(id) = uri.path().strip_prefix("/v1/shutdowns/") {
            self.report(hub, id, reply::JSON, Report::to_json).await
        } else if let Some(id) = uri.path().strip_prefix("/shutdowns/") {
            self.report(hub, id, HTML, html::hub_report).await
        } else if uri.path() == "/" {
            self.index(hub, Filter::parse(uri.query().unwrap_or_default())).await
        } else {
            Ok(reply::error(StatusCode::NOT_FOUND, "no such page"))
        }
    }

    async fn index(&self, hub: &Hub, filter: Filter) -> Result<Reply, String> {
        let index = hub.with(move |store| {
            let mut shutdowns = store.recent(&filter, PAGE_LENGTH + 1)?;
            let older =
                shutdowns.drain(shutdowns.len().min(PAGE_LENGTH as usize)..).next().map(|(number, _)| number + 1);
            let shutdowns = shutdowns.into_iter().map(|(_, listing)| listing).collect();
            Ok(Index {
                shutdowns,
                older,
                services: store.totals().services.keys().cloned().collect(),
                filter,
                now: now(),
            })
        });
        Ok(self.within_budget(HTML, html::index(&index.await?)))
    }

    async fn report(
        &self,
        hub: &Hub,
        id: &str,
        kind: &'static str,
        render: fn(&Report) -> String,
    ) -> Result<Reply, String> {
        let (id, turn) = (id.to_owned(), Arc::clone(&self.rendering).acquire_owned().await);
        let (stored, traced) = hub.with(move |store| Ok((store.journal(&id)?, store.exports_traces))).await?;
        let rendered = tokio::task::spawn_blocking(move || {
            let (_turn, stored) = (turn, stored?);
            let mut report = Report::of(&stored.journal())?;
            report.trace_id = report.trace_id.or_else(|| traced.then(|| trace::trace_id(&stored.id)));
            Some(render(&Report { id: stored.id, ..report }))
        });
        Ok(match rendered.await.map_err(|error| error.to_string())? {
            Some(text) => self.within_budget(kind, text),
            None => reply::error(StatusCode::NOT_FOUND, "no shutdown is stored under this id"),
        })
    }

    /// A reply whose bytes count against the budget until the client has read them.
    fn within_budget(&self, kind: &'static str, text: String) -> Reply {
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
        let Ok(budget) = Arc::clone(&self.page_budget).try_acquire_many_owned(cost) else { return reply::busy() };
        let body = Full::new(Bytes::from_owner(Counted { text, _budget: budget }));
        reply::with_header(reply::of(StatusCode::OK, kind, body), CONTENT_SECURITY_POLICY, POLICY)
    }
}

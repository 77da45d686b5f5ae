//! `GET /metrics`.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use http_body_util::StreamBody;
use hyper::body::Frame;
use hyper::{Method, StatusCode};

use super::Site;
use super::reply::{self, Reply};
use crate::export::metrics::{Totals, encode};

impl Site {
    pub(super) async fn metrics(&self, method: &Method) -> Reply {
        let turn = Arc::clone(&self.scrapes).acquire_owned().await;
        let scrape = self.scrapes_started.fetch_add(1, Ordering::SeqCst) + 1;
        let totals = match &self.hub {
            Some(hub) => hub.with(|store| Ok(store.totals().clone())).await,
            None => Ok(Totals::default()),
        };
        let totals = match totals {
            Ok(totals) => totals,
            Err(error) => return reply::text(StatusCode::SERVICE_UNAVAILABLE, &error),
        };
        let mut own = self.health.families();
        own.extend((self.live_metrics)().into_iter().filter(|family| !family.get_metric().is_empty()));
        let (finished, counts) = (self.last_scrape_finished.clone(), method == Method::GET);
        let at_the_end = std::iter::from_fn(move || {
            let _held_until_now = &turn;
            finished.send_modify(|last| *last = if counts { scrape.max(*last) } else { *last });
            None
        });
        let pieces =
            totals.into_text().chain(encode(&own)).chain(at_the_end).map(|text| Ok(Frame::data(Bytes::from(text))));
        reply::of(
            StatusCode::OK,
            "text/plain; version=0.0.4; charset=utf-8",
            StreamBody::new(futures_util::stream::iter(pieces)),
        )
    }

    /// Waits until a scrape that starts after this call has been answered.
    pub async fn next_scrape(&self) {
        let started = self.scrapes_started.load(Ordering::SeqCst);
        let _ = self.last_scrape_finished.subscribe().wait_for(|&last| last > started).await;
    }
}

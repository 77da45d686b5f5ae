//! Works through one signal's queue, with retries.

use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::Otlp;
use super::client::{Client, Failure};
use super::settings::Backend;
use crate::export::otlp::trace::Trace;
use crate::hub::Hub;
use crate::hub::health::ExportHealth;
use crate::hub::log::{self, Notice};
use crate::hub::store::{Pending, Signal, Stored, judged};

/// With the longest texts, this many stay under the 4 MiB that a gRPC collector takes.
const SPANS_PER_REQUEST: usize = 512;

/// A backend that asks for a longer pause is tried after this.
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);

pub(super) struct Exporter<'a> {
    hub: &'a Hub,
    otlp: &'a Otlp,
    signal: Signal,
    client: Client,
    health: &'a ExportHealth,
    rejections: Notice,
}

impl<'a> Exporter<'a> {
    pub(super) fn new(hub: &'a Hub, otlp: &'a Otlp, backend: &Backend) -> Self {
        let signal = backend.signal;
        let health = &hub.health.exports[signal as usize];
        Self { hub, otlp, signal, client: Client::new(backend.clone()), health, rejections: Notice::default() }
    }

    pub(super) async fn run(mut self, stop: &CancellationToken) {
        let retries = ExponentialBuilder::new().with_min_delay(Duration::from_millis(200)).without_max_times();
        let retries = retries.with_max_delay(Duration::from_secs(10)).with_jitter();
        let mut delays = None;
        let mut queued = self.hub.exports_queued.clone();
        loop {
            let stopping = stop.is_cancelled();
            queued.mark_unchanged();
            let (why, retry_after) = match self.export_next().await {
                Ok(false) if stopping => return,
                Ok(false) if matches!(stop.run_until_cancelled(queued.changed()).await, Some(Err(_))) => return,
                Ok(_) | Err(Failure::Rejected(_)) => {
                    delays = None;
                    continue;
                }
                Err(Failure::Unavailable { why, retry_after }) => (why, retry_after),
            };
            self.health.failures.inc();
            let delays = delays.get_or_insert_with(|| {
                log::warn(format_args!("{} could not be exported, and wait in the store: {why}", self.signal.name()));
                retries.build()
            });
            let now = Instant::now();
            let allowed = now + retry_after.unwrap_or_default().min(LONGEST_PAUSE);
            let next_attempt = allowed.max(now + delays.next().unwrap_or_default());
            stop.run_until_cancelled(sleep_until(next_attempt)).await;
            // A stop cuts our own pause short, for one last attempt. It does not cut the backend's.
            if stopping || Instant::now() < allowed {
                return;
            }
        }
    }

    /// Returns whether there was anything to export.
    async fn export_next(&mut self) -> Result<bool, Failure> {
        let signal = self.signal;
        let next = self.hub.with(move |store| store.next_export(signal)).await?;
        let Some(Pending { stored, mut sent_spans }) = next else { return Ok(false) };
        let key = stored.key;
        let id = stored.id.clone();
        match self.send_trace(stored, &mut sent_spans).await {
            Ok(()) => {}
            Err(Failure::Rejected(why)) => {
                self.health.dropped.inc();
                self.rejections.warn(format_args!("the backend rejected the {} of {id} ({why})", signal.name()));
            }
            Err(unavailable) => {
                self.hub.change(move |store| store.postpone_export(signal, key, sent_spans)).await?;
                return Err(unavailable);
            }
        }
        self.hub.change(move |store| store.forget_export(signal, key)).await?;
        Ok(true)
    }

    /// A rejection of some spans does not keep the others back.
    async fn send_trace(&mut self, stored: Stored, sent_spans: &mut usize) -> Result<(), Failure> {
        let attributes = Arc::clone(&self.otlp.attributes);
        let trace = self.hub.read(stored, move |stored| {
            let id = stored.id.clone();
            judged(&id, &stored.journal(), |journal| Trace::of(&id, journal, &attributes))
        });
        let trace = trace.await?.ok_or_else(|| Failure::Rejected("it holds no shutdown".to_owned()))?;
        let mut result = Ok(());
        for request in trace.requests(*sent_spans, SPANS_PER_REQUEST) {
            match self.client.send(request).await {
                Ok(()) => {}
                Err(Failure::Rejected(why)) => result = Err(Failure::Rejected(why)),
                unavailable => return unavailable,
            }
            *sent_spans += SPANS_PER_REQUEST;
        }
        result
    }
}

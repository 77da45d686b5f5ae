//! Works through one signal's queue, with retries.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::client::{Client, Failure};
use super::settings::Backend;
use super::totals::TotalsSender;
use super::{Complaints, Otlp};
use crate::export::Report;
use crate::export::otlp::trace::Trace;
use crate::export::otlp::{log, metrics};
use crate::hub::log::Notice;
use crate::hub::store::{Pending, Signal, Stored, judged};
use crate::hub::{Hub, Role};
use crate::journal::Journal;

/// With the longest texts, this many stay under the 4 MiB that a gRPC collector takes.
const SPANS_PER_REQUEST: usize = 512;

/// A backend that asks for a longer pause is tried after this.
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);

/// In a rollout, shutdowns that close within this time share one export of the totals.
const TOTALS_PAUSE: Duration = Duration::from_secs(1);

pub(super) struct Exporter<'a> {
    hub: &'a Hub,
    otlp: &'a Otlp,
    signal: Signal,
    client: Client,
    complaints: &'a Complaints,
    rejections: Notice,
    totals: TotalsSender,
    totals_repeated: Instant,
}

impl<'a> Exporter<'a> {
    pub(super) fn new(hub: &'a Hub, otlp: &'a Otlp, backend: &Backend, complaints: &'a Complaints) -> Self {
        Self {
            hub,
            otlp,
            signal: backend.signal,
            client: Client::new(backend.clone()),
            complaints,
            rejections: Notice::default(),
            totals: TotalsSender::new((*hub.totals_at_start).clone(), Arc::clone(&otlp.attributes)),
            totals_repeated: Instant::now(),
        }
    }

    pub(super) async fn run(mut self, stop: &CancellationToken) {
        let retries = ExponentialBuilder::new().with_min_delay(Duration::from_millis(200)).without_max_times();
        let retries = retries.with_max_delay(Duration::from_secs(10)).with_jitter();
        let mut delays = retries.build();
        let mut closings = self.hub.closings.clone();
        loop {
            let stopping = stop.is_cancelled();
            closings.mark_unchanged();
            let exported = if self.sends_totals() { self.export_totals().await } else { self.export_next().await };
            if let Err(Failure::Unavailable { why, retry_after }) = exported {
                self.hub.health.exports[self.signal as usize].failures.inc();
                self.complaints.note_failure(self.signal, Some(&why));
                let now = Instant::now();
                let allowed = now + retry_after.unwrap_or_default().min(LONGEST_PAUSE);
                stop.run_until_cancelled(sleep_until(allowed.max(now + delays.next().unwrap_or_default()))).await;
                // A stop cuts our own pause short, for one last attempt. It does not cut the backend's.
                if stopping || Instant::now() < allowed {
                    return;
                }
                continue;
            }
            delays = retries.build();
            self.complaints.note_failure(self.signal, None);
            self.complaints.say_unsupported(&self.hub.health);
            if matches!(exported, Ok(false)) {
                let waiting = stop.run_until_cancelled(timeout(self.until_repeat(), closings.changed()));
                if stopping || matches!(waiting.await, Some(Ok(Err(_)))) {
                    return;
                }
            } else if self.sends_totals() {
                stop.run_until_cancelled(sleep(TOTALS_PAUSE)).await;
            }
        }
    }

    fn sends_totals(&self) -> bool {
        self.signal == Signal::Metrics && !self.otlp.wants_deltas
    }

    /// `run` never repeats its totals: it must not wake up beside an app that is not stopping.
    fn until_repeat(&self) -> Duration {
        if self.sends_totals() && self.hub.health.role != Role::Run {
            self.otlp.interval.saturating_sub(self.totals_repeated.elapsed())
        } else {
            Duration::MAX
        }
    }

    /// Sends the totals of the services that have a shutdown in the queue, or of all when it is time to repeat them.
    /// Returns whether the queue held anything.
    async fn export_totals(&mut self) -> Result<bool, Failure> {
        let (totals, queued) = self.hub.with(|store| Ok((store.totals().clone(), store.queued_metrics()?))).await?;
        let mut services = BTreeMap::<String, Vec<i64>>::new();
        let repeats = self.until_repeat().is_zero();
        if repeats {
            services.extend(totals.services.keys().map(|name| (name.to_string(), Vec::new())));
        }
        let had_any = !queued.is_empty();
        queued.into_iter().for_each(|(key, service)| services.entry(service).or_default().push(key));
        for (service, keys) in services {
            let sent = self.totals.send(&mut self.client, &totals, &service).await;
            self.settle(sent, &service, keys).await?;
        }
        if repeats {
            self.totals_repeated = Instant::now();
        }
        Ok(had_any)
    }

    /// Sends the next shutdown in the queue. Returns whether there was one.
    async fn export_next(&mut self) -> Result<bool, Failure> {
        let signal = self.signal;
        let next = self.hub.with(move |store| store.next_export(signal)).await?;
        let Some(Pending { stored, mut sent_spans }) = next else { return Ok(false) };
        let key = stored.key;
        let id = stored.id.clone();
        let sent = self.send(stored, &mut sent_spans).await;
        if matches!(sent, Err(Failure::Unavailable { .. })) {
            self.hub.change(move |store| store.postpone_export(signal, key, sent_spans)).await?;
        }
        self.settle(sent, &id, vec![key]).await.map(|()| true)
    }

    /// Takes the shutdowns `keys` off the queue, unless the backend may still take them.
    async fn settle(&mut self, sent: Result<(), Failure>, subject: &str, keys: Vec<i64>) -> Result<(), Failure> {
        let signal = self.signal;
        let dropped = if sent.is_ok() { 0 } else { keys.len() as u64 };
        match sent {
            Ok(()) => {}
            Err(Failure::Unsupported(why)) => self.complaints.note_unsupported(signal, why),
            Err(Failure::Rejected(why)) => {
                self.rejections.warn(format_args!("the backend rejected the {} of {subject} ({why})", signal.name()));
            }
            unavailable => return unavailable,
        }
        self.hub.health.exports[signal as usize].dropped.inc_by(dropped);
        let forget =
            self.hub.change(move |store| keys.iter().try_for_each(|&key| store.forget_export(signal, key).map(drop)));
        Ok(forget.await?)
    }

    async fn send(&mut self, stored: Stored, sent_spans: &mut usize) -> Result<(), Failure> {
        let extra = Arc::clone(&self.otlp.attributes);
        match self.signal {
            Signal::Traces => {
                let trace = build(self.hub, stored, move |id, journal| Trace::of(id, journal, &extra)).await?;
                self.send_trace(trace, sent_spans).await
            }
            Signal::Metrics => {
                let delta = move |_: &str, journal: &Journal| Some(metrics::delta(&Report::of(journal)?, &extra));
                self.client.send(build(self.hub, stored, delta).await?).await
            }
            Signal::Logs => {
                let is_traced = self.otlp.signals().contains(&Signal::Traces);
                let record = move |id: &str, journal: &Journal| log::request(id, journal, &extra, is_traced);
                self.client.send(build(self.hub, stored, record).await?).await
            }
        }
    }

    /// A rejection of some spans does not keep the others back.
    async fn send_trace(&mut self, trace: Trace, sent_spans: &mut usize) -> Result<(), Failure> {
        let mut result = Ok(());
        for request in trace.requests(*sent_spans, SPANS_PER_REQUEST) {
            match self.client.send(request).await {
                Ok(()) => {}
                Err(Failure::Rejected(why)) => result = Err(Failure::Rejected(why)),
                failed => return failed,
            }
            *sent_spans += SPANS_PER_REQUEST;
        }
        result
    }
}

async fn build<T: Send + 'static>(
    hub: &Hub,
    stored: Stored,
    make: impl Fn(&str, &Journal) -> Option<T> + Send + 'static,
) -> Result<T, Failure> {
    let built = hub.read(stored, move |stored| {
        let id = stored.id.clone();
        judged(&id, &stored.journal(), |journal| make(&id, journal))
    });
    built.await?.ok_or_else(|| Failure::Rejected("it holds no shutdown".to_owned()))
}

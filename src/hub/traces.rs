//! Exports the traces in the store's queue, and takes one off it only when the backend has it.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use opentelemetry_otlp::SpanExporter;
use opentelemetry_sdk::trace::SpanExporter as _;
use tokio_util::sync::CancellationToken;

use super::notices::Notice;
use super::store::PendingTrace;
use super::verdict::Verdict;
use super::{Hub, Otlp};
use crate::console::say;
use crate::export::trace::Trace;
use crate::journal::{mask, now};

/// With the longest texts, this many stay under the 4 MiB that a gRPC collector takes.
const SPANS_PER_REQUEST: usize = 512;

/// Exports traces as they are queued. After `stop`, it returns once the queue is empty or an export has failed.
pub async fn export_traces(hub: Hub, otlp: Otlp, stop: CancellationToken) {
    let mut exporter = match otlp.exporter() {
        Ok(exporter) => exporter,
        Err(error) => return say(format_args!("traces are not exported: {}", mask(&error))),
    };
    let retries = ExponentialBuilder::new().with_min_delay(Duration::from_millis(200)).without_max_times();
    let retries = retries.with_max_delay(Duration::from_secs(10)).with_jitter();
    let (mut delays, mut rejections) = (None, Notice::default());
    loop {
        let stopping = stop.is_cancelled();
        let result = match hub.with(|store| store.next_trace()).await {
            Ok(Some(pending)) => export(&hub, &mut exporter, pending, &mut rejections).await,
            Ok(None) if stopping => return,
            Ok(None) => {
                stop.run_until_cancelled(hub.traces_queued.notified()).await;
                continue;
            }
            Err(error) => Err(error),
        };
        let Err(error) = result else {
            delays = None;
            continue;
        };
        hub.health.trace_failures.inc();
        let delays = delays.get_or_insert_with(|| {
            say(format_args!("a trace could not be exported, and waits in the store: {error}"));
            retries.build()
        });
        if stopping {
            return;
        }
        stop.run_until_cancelled(tokio::time::sleep(delays.next().unwrap_or_default())).await;
    }
}

async fn export(
    hub: &Hub,
    exporter: &mut SpanExporter,
    PendingTrace { key, stored, mut sent_spans }: PendingTrace,
    rejections: &mut Notice,
) -> Result<(), String> {
    let id = stored.id.clone();
    // A full journal takes long enough to hold up a scrape.
    let trace = tokio::task::spawn_blocking(move || Trace::of(&stored.id, &stored.journal())).await;
    if let Ok(Some(Trace { resource, spans })) = trace {
        exporter.set_resource(&resource);
        let (mut spans, mut whole) = (spans.into_iter().skip(sent_spans).peekable(), true);
        while spans.peek().is_some() {
            match Verdict::of(exporter.export(spans.by_ref().take(SPANS_PER_REQUEST).collect())).await {
                Verdict::Accepted => {}
                Verdict::Rejected(why) => {
                    rejections.say(format_args!("the trace backend rejected the trace of {id} ({why})"));
                    hub.health.dropped_traces.inc_by(std::mem::take(&mut whole).into());
                }
                Verdict::Failed(why) => {
                    hub.with(move |store| store.change(now(), |store| store.postpone_trace(key, sent_spans))).await?;
                    return Err(why);
                }
            }
            sent_spans += SPANS_PER_REQUEST;
        }
    } else {
        hub.health.dropped_traces.inc();
    }
    hub.with(move |store| store.change(now(), |store| store.forget_trace(key))).await.map(drop)
}

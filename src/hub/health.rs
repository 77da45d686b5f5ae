//! Our own health, as metrics. These start at zero with the process.

use prometheus::core::Collector;
use prometheus::proto::MetricFamily;
use prometheus::{IntCounter, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry};

use super::store::Rejection;

/// What this process is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// `serve`.
    Hub,
    /// `serve --watch`.
    Sidecar,
    /// `run`.
    Run,
}

/// The `reason` of each way that a journal can be refused.
const REFUSALS: [&str; 7] =
    ["unauthorized", "invalid", "too_large", "conflict", "store_failed", "service_limit", "busy"];

/// A clone counts into the same metrics.
#[derive(Clone, Debug)]
pub struct Health {
    registry: Registry,
    pub(super) refused_journals: IntCounterVec,
    pub(super) evicted_journals: IntCounter,
    pub(super) forgotten_ids: IntCounter,
    pub(super) stored_bytes: IntGauge,
    pub(super) open_shutdowns: IntGauge,
    pub(super) pending_traces: IntGauge,
    pub(super) trace_failures: IntCounter,
    pub(super) dropped_traces: IntCounter,
    /// Attempts to send a journal that failed.
    pub push_failures: IntCounter,
}

impl Health {
    /// Every metric at zero, so that its first rise shows.
    pub fn new(role: Role) -> Self {
        fn add<Metric: Collector + Clone + 'static>(registry: &Registry, metric: prometheus::Result<Metric>) -> Metric {
            let metric = metric.expect("a valid name");
            registry.register(Box::new(metric.clone())).expect("a name of its own");
            metric
        }
        let registry = Registry::new();
        let options = |name, help| Opts::new(name, help).namespace("lastgasp");
        let counter = |name, help| add(&registry, IntCounter::with_opts(options(name, help)));
        let gauge = |name, help| add(&registry, IntGauge::with_opts(options(name, help)));
        let role = match role {
            Role::Hub => "hub",
            Role::Sidecar => "sidecar",
            Role::Run => "run",
        };
        let build = add(&registry, IntGaugeVec::new(options("build_info", "Always 1."), &["version", "role"]));
        build.with_label_values(&[env!("CARGO_PKG_VERSION"), role]).set(1);
        let refused = options("refused_journals_total", "Parts of journals that were not stored, by reason.");
        let refused_journals = add(&registry, IntCounterVec::new(refused, &["reason"]));
        REFUSALS.iter().for_each(|reason| refused_journals.with_label_values(&[reason]).reset());
        Self {
            refused_journals,
            evicted_journals: counter("evicted_journals_total", "Journals deleted to stay within the store's size."),
            forgotten_ids: counter("forgotten_ids_total", "Ids forgotten early to stay within the store's size."),
            stored_bytes: gauge("stored_journal_bytes", "Size of the stored journals."),
            open_shutdowns: gauge("open_shutdowns", "Shutdowns that have begun and are not yet counted."),
            pending_traces: gauge("pending_traces", "Traces that wait for the trace backend."),
            trace_failures: counter("trace_export_failures_total", "Attempts to export a trace that failed."),
            dropped_traces: counter(
                "dropped_traces_total",
                "Traces that were deleted or rejected, in whole or in part.",
            ),
            push_failures: counter("push_failures_total", "Attempts to send a journal to the hub that failed."),
            registry,
        }
    }

    /// Whether any trace waits for the backend.
    pub fn has_pending_traces(&self) -> bool {
        self.pending_traces.get() > 0
    }

    /// Whether any shutdown has begun and is not yet counted.
    pub fn has_open_shutdowns(&self) -> bool {
        self.open_shutdowns.get() > 0
    }

    pub(super) fn refuse(&self, rejection: &Rejection) {
        let reason = match rejection {
            Rejection::Gap { .. } | Rejection::Differs { .. } => "conflict",
            Rejection::TooLarge => "too_large",
            Rejection::TooManyServices => "service_limit",
            Rejection::Failed(_) => "store_failed",
        };
        self.refused_journals.with_label_values(&[reason]).inc();
    }

    pub(super) fn families(&self) -> Vec<MetricFamily> {
        self.registry.gather()
    }
}

//! Our own health, as metrics. These start at zero with the process.

use prometheus::core::Collector;
use prometheus::proto::MetricFamily;
use prometheus::{IntCounter, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry};

use super::store::Signal;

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
    pub(super) role: Role,
    refused_journals: IntCounterVec,
    pub(super) evicted_journals: IntCounter,
    pub(super) forgotten_ids: IntCounter,
    pub(super) stored_bytes: IntGauge,
    pub(super) open_shutdowns: IntGauge,
    /// By [`Signal`].
    pub(super) exports: [ExportHealth; Signal::ALL.len()],
    /// Attempts to send a journal that failed.
    pub push_failures: IntCounter,
}

#[derive(Clone, Debug)]
pub(super) struct ExportHealth {
    pub(super) pending: IntGauge,
    pub(super) failures: IntCounter,
    pub(super) dropped: IntCounter,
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
        let options = |name: &str, help: &str| Opts::new(name, help).namespace("lastgasp");
        let counter = |name: &str, help: &str| add(&registry, IntCounter::with_opts(options(name, help)));
        let gauge = |name: &str, help: &str| add(&registry, IntGauge::with_opts(options(name, help)));
        let role_label = match role {
            Role::Hub => "hub",
            Role::Sidecar => "sidecar",
            Role::Run => "run",
        };
        let build = add(&registry, IntGaugeVec::new(options("build_info", "Always 1."), &["version", "role"]));
        build.with_label_values(&[env!("CARGO_PKG_VERSION"), role_label]).set(1);
        let refused = options("refused_journals_total", "Parts of journals that were not stored, by reason.");
        let refused_journals = add(&registry, IntCounterVec::new(refused, &["reason"]));
        REFUSALS.iter().for_each(|reason| refused_journals.with_label_values(&[reason]).reset());
        let exports = Signal::ALL.map(|signal| {
            let many = signal.name();
            let one = many.trim_end_matches('s');
            ExportHealth {
                pending: gauge(
                    &format!("pending_{many}"),
                    "Shutdowns whose export of this signal waits for the backend.",
                ),
                failures: counter(
                    &format!("{one}_export_failures_total"),
                    "Exports that failed, and will be tried again.",
                ),
                dropped: counter(
                    &format!("dropped_{many}_total"),
                    "Exports that were deleted or rejected, in whole or in part.",
                ),
            }
        });
        Self {
            role,
            refused_journals,
            exports,
            evicted_journals: counter("evicted_journals_total", "Journals deleted to stay within the store's size."),
            forgotten_ids: counter("forgotten_ids_total", "Ids forgotten early to stay within the store's size."),
            stored_bytes: gauge("stored_journal_bytes", "Size of the stored journals."),
            open_shutdowns: gauge("open_shutdowns", "Shutdowns that have begun and are not yet counted."),
            push_failures: counter("push_failures_total", "Attempts to send a journal to the hub that failed."),
            registry,
        }
    }

    /// The name of each signal that waits for its backend.
    pub fn pending_exports(&self) -> impl Iterator<Item = &'static str> {
        Signal::ALL.into_iter().filter(|&signal| self.exports[signal as usize].pending.get() > 0).map(Signal::name)
    }

    /// Whether any shutdown has begun and is not yet counted.
    pub fn has_open_shutdowns(&self) -> bool {
        self.open_shutdowns.get() > 0
    }

    pub(super) fn refuse(&self, reason: &str) {
        self.refused_journals.with_label_values(&[reason]).inc();
    }

    pub(super) fn families(&self) -> Vec<MetricFamily> {
        self.registry.gather()
    }
}

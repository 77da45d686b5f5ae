//! Exports closed shutdowns over OTLP. One leaves the store's queue only when the backend has answered for it.

mod client;
mod complaints;
mod exporter;
mod settings;
mod totals;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use complaints::Complaints;
use exporter::Exporter;
use settings::{Backend, Variables};
use tokio_util::sync::CancellationToken;

use super::store::Signal;
use super::{Hub, log};

/// What the standard `OTEL_*` variables ask for.
#[derive(Clone, Debug)]
pub struct Otlp {
    backends: Vec<Backend>,
    attributes: Arc<[(String, String)]>,
    /// Each shutdown's metrics go by themselves, and not as running totals.
    wants_deltas: bool,
    /// How often a hub or sidecar repeats its totals, so that the backend does not take them for gone.
    interval: Duration,
}

impl Otlp {
    /// None when there is nowhere to export to. Warns of each value that it ignores.
    pub fn from_environment() -> Result<Option<Self>> {
        let mut variables = Variables::default();
        let backends = Signal::ALL.iter().filter_map(|&signal| variables.backend(signal).transpose());
        let backends = backends.collect::<Result<Vec<_>>>()?;
        let is_on = !backends.is_empty();
        let otlp = is_on.then(|| Self {
            backends,
            attributes: variables.resource_attributes().into(),
            wants_deltas: variables.wants_deltas(),
            interval: variables.export_interval(),
        });
        variables.warnings.iter().for_each(log::warn);
        Ok(otlp)
    }

    pub(super) fn signals(&self) -> Vec<Signal> {
        self.backends.iter().map(|backend| backend.signal).collect()
    }

    /// Exports shutdowns as they are queued, the signals side by side. After `stop`, it returns once each queue is
    /// empty or has failed.
    pub async fn export(self, hub: Hub, stop: CancellationToken) {
        let complaints = Complaints::default();
        let export = |backend: &Backend| Exporter::new(&hub, &self, backend, &complaints).run(&stop);
        futures_util::future::join_all(self.backends.iter().map(export)).await;
    }
}

//! Exports closed shutdowns over OTLP. One leaves the store's queue only when the backend has answered for it.

mod client;
mod exporter;
mod settings;

use std::sync::Arc;

use anyhow::Result;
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
}

impl Otlp {
    /// None when there is nowhere to export to. Warns of each value that it ignores.
    pub fn from_environment() -> Result<Option<Self>> {
        let mut variables = Variables::default();
        let backends = Signal::ALL.iter().filter_map(|&signal| variables.backend(signal).transpose());
        let backends = backends.collect::<Result<Vec<_>>>()?;
        let is_on = !backends.is_empty();
        let otlp = is_on.then(|| Self { backends, attributes: variables.resource_attributes().into() });
        variables.warnings.iter().for_each(log::warn);
        Ok(otlp)
    }

    pub(super) fn signals(&self) -> Vec<Signal> {
        self.backends.iter().map(|backend| backend.signal).collect()
    }

    /// Exports shutdowns as they are queued. After `stop`, it returns once each queue is empty or has failed.
    pub async fn export(self, hub: Hub, stop: CancellationToken) {
        let export = |backend: &Backend| Exporter::new(&hub, &self, backend).run(&stop);
        futures_util::future::join_all(self.backends.iter().map(export)).await;
    }
}

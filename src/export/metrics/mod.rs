//! The metrics: running totals of reports, and their Prometheus form.

mod families;
mod service;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use families::gauge;
use prometheus::TextEncoder;
use prometheus::proto::MetricFamily;
pub use service::{BUCKETS, OTHER_COMPONENTS, ServiceTotals};

/// The totals of every service in one store. A clone is cheap, and does not change with the original.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    /// A random id that changes only when the totals are lost, so that no counter falls within one `store` label.
    pub store: String,
    /// By service name.
    pub services: BTreeMap<Arc<str>, Arc<ServiceTotals>>,
}

impl Totals {
    /// Empty totals under the label `store`.
    pub fn new(store: String) -> Self {
        Self { store, services: BTreeMap::new() }
    }

    /// One service's totals, to add to.
    pub fn service(&mut self, name: &str) -> &mut ServiceTotals {
        Arc::make_mut(self.services.entry(name.into()).or_default())
    }

    /// Every metric that has a sample, for a [`prometheus::core::Collector`].
    pub fn families(&self) -> Vec<MetricFamily> {
        families_of(&self.store, self.services.iter().map(|(name, totals)| (&**name, &**totals)))
    }

    /// The text format in pieces of one metric of one service, so that a scrape's memory does not grow with the fleet.
    pub fn into_text(self) -> impl Iterator<Item = String> + Send {
        let totals = Arc::new(self);
        families::FAMILIES.iter().flat_map(move |family| {
            let (totals, mut described) = (Arc::clone(&totals), false);
            totals.services.clone().into_iter().filter_map(move |(name, service)| {
                // The encoder refuses a family without samples, and starts every other with HELP and TYPE lines.
                let mut text = encode(&[family.of(&totals.store, [(&*name, &*service)])])?;
                if std::mem::replace(&mut described, true) {
                    text.drain(..=text.match_indices('\n').nth(1)?.0);
                }
                Some(text)
            })
        })
    }
}

impl ServiceTotals {
    /// Every metric of this service that has a sample.
    pub fn families(&self, store: &str, service: &str) -> Vec<MetricFamily> {
        families_of(store, std::iter::once((service, self)))
    }
}

fn families_of<'a>(
    store: &str,
    services: impl Iterator<Item = (&'a str, &'a ServiceTotals)> + Clone,
) -> Vec<MetricFamily> {
    let all = families::FAMILIES.iter().map(|family| family.of(store, services.clone()));
    all.filter(|family| !family.get_metric().is_empty()).collect()
}

/// `families` in the text format. None if one of them has no sample.
pub fn encode(families: &[MetricFamily]) -> Option<String> {
    TextEncoder::new().encode_to_string(families).ok()
}

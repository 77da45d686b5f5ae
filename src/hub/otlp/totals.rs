//! Exports running totals. Sending them twice changes nothing, so a retry cannot count a shutdown twice.

use std::sync::Arc;

use super::client::{Client, Failure};
use crate::export::metrics::Totals;
use crate::export::otlp::metrics::Cumulative;
use crate::journal::now;

/// Prometheus keeps times to the millisecond, and refuses a second value for one time.
const SMALLEST_STEP: f64 = 0.002;

pub(super) struct TotalsSender {
    /// The backend has seen nothing higher than these.
    announced: Totals,
    attributes: Arc<[(String, String)]>,
    /// Of the latest request, in Unix seconds.
    time: f64,
}

impl TotalsSender {
    pub(super) fn new(at_start: Totals, attributes: Arc<[(String, String)]>) -> Self {
        Self { announced: at_start, attributes, time: 0.0 }
    }

    /// Sends the totals of `service`. If they have changed, their earlier values go just before.
    pub(super) async fn send(&mut self, client: &mut Client, all: &Totals, service: &str) -> Result<(), Failure> {
        let Some(totals) = all.services.get(service) else { return Ok(()) };
        let attributes = Arc::clone(&self.attributes);
        let metrics = Cumulative { store: &all.store, service, totals, extra: &attributes };
        let earlier = self.announced.services.get(service).cloned().unwrap_or_default();
        if !Arc::ptr_eq(&earlier, totals) {
            match client.send(metrics.baseline(&earlier, self.next_time())).await {
                Ok(()) | Err(Failure::Rejected(_)) => {}
                failed => return failed,
            }
            // From here on the backend may have the new values, and the earlier ones would look like a reset.
            self.announced.services.insert(service.into(), Arc::clone(totals));
        }
        client.send(metrics.current(self.next_time())).await
    }

    fn next_time(&mut self) -> f64 {
        self.time = now().max(self.time + SMALLEST_STEP);
        self.time
    }
}

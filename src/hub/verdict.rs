//! What a trace backend answered. The exporter tells that only to `tracing`, so one export gets a subscriber of its own.

use std::collections::HashMap;
use std::fmt::Debug;
use std::sync::{Arc, Mutex, PoisonError};

use opentelemetry_sdk::error::OTelSdkResult;
use tracing::field::Field;
use tracing::instrument::WithSubscriber;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use crate::journal::mask;

/// What became of one request's spans.
pub(super) enum Verdict {
    Accepted,
    /// Some or all of them will never be taken.
    Rejected(String),
    /// They may be taken later.
    Failed(String),
}

impl Verdict {
    pub(super) async fn of(export: impl Future<Output = OTelSdkResult>) -> Self {
        let logged = Arc::new(Logged::default());
        let result = export.with_subscriber(Arc::clone(&logged)).await;
        let fields = logged.0.lock().unwrap_or_else(PoisonError::into_inner);
        let field = |name| fields.get(name).map(|value| value.trim_matches('"'));
        let rejected = field("rejected_spans").filter(|&count| count != "0");
        match (result, field("status_code").or(field("grpc_code"))) {
            (Ok(()), _) => rejected.map_or(Self::Accepted, |count| {
                Self::Rejected(mask(&format!("{count} of its spans: {}", field("error_message").unwrap_or_default())))
            }),
            // These blame the spans. A wrong key or path can still be put right.
            (_, Some(code @ ("400" | "413" | "InvalidArgument" | "OutOfRange"))) => {
                Self::Rejected(format!("status {code}"))
            }
            (Err(error), _) => Self::Failed(mask(field("error").unwrap_or(&error.to_string()))),
        }
    }
}

/// The fields of the exporter's events.
#[derive(Default)]
struct Logged(Mutex<HashMap<&'static str, String>>);

impl Subscriber for Logged {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.is_event() && metadata.target() == "opentelemetry-otlp"
    }

    fn event(&self, event: &Event) {
        let mut fields = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        event.record(&mut |field: &Field, value: &dyn Debug| _ = fields.insert(field.name(), format!("{value:?}")));
    }

    fn new_span(&self, _: &Attributes) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}

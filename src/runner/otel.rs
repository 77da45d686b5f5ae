//! The OpenTelemetry side of a span, and the flush of the app's provider.

use opentelemetry::Context;
use opentelemetry::trace::{Status, TraceContextExt};
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing_opentelemetry::OpenTelemetrySpanExt;

use super::{Error, Runner};
use crate::journal::Trace;

pub(super) struct Exported(Context);

impl Exported {
    pub fn of(span: &tracing::Span) -> Self {
        Self(span.context())
    }

    pub fn trace(&self) -> Option<Trace> {
        let span = self.0.span();
        let ids = span.span_context();
        ids.is_sampled().then(|| Trace { trace_id: ids.trace_id().to_string(), span_id: ids.span_id().to_string() })
    }

    pub fn end(&self, error: Option<&str>) {
        if let Some(error) = error {
            self.0.span().set_status(Status::error(error.to_owned()));
        }
        self.0.span().end();
    }
}

impl Runner {
    /// Flushes `provider` after every other step, for at most a second.
    ///
    /// Give it the provider behind the app's `tracing-opentelemetry` layer. The backend then shows one trace, with
    /// each dispose once and the app's own spans under it: the hub rebuilds only the spans that did not get out.
    /// Needs the feature `otel`.
    ///
    /// # Errors
    /// When the shutdown is already past this point.
    #[track_caller]
    pub fn flush_traces(&self, provider: SdkTracerProvider) -> Result<(), Error> {
        self.flush_last("traces", true, move || provider.force_flush())
    }
}

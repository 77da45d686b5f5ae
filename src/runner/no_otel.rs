//! Stands in for `otel.rs` without the feature `otel`: no span is exported.

use crate::journal::Trace;

pub(super) struct Exported;

impl Exported {
    pub fn of(_: &tracing::Span) -> Self {
        Self
    }

    pub fn trace(&self) -> Option<Trace> {
        None
    }

    pub fn end(&self, _: Option<&str>) {}
}

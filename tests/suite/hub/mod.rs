//! The hub, the sidecar and traces.

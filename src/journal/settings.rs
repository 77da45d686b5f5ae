//! Settings that affect a verdict. They are events, so that a journal gives the same report everywhere.

use serde::{Deserialize, Serialize};

/// See [`Event::Settings`](super::Event::Settings). The supervisor and a runner may each write their own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// When a step counts as slow.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub slow: Vec<Slow>,
    /// Findings to leave out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignore: Vec<Ignore>,
    /// Seconds from the signal until the platform kills the service.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grace: Option<f64>,
    /// Seconds that the writer waits before it lets the shutdown proceed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drain_delay: Option<f64>,
    /// Seconds after that delay at which the writer ends the process.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadline: Option<f64>,
}

/// A threshold for `slow-dispose`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slow {
    /// The component that it is for. None for all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub component: Option<String>,
    /// A step that takes longer is slow.
    pub seconds: f64,
}

/// A finding to leave out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ignore {
    /// The finding's code.
    pub code: String,
    /// The component to leave it out for. None for all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub component: Option<String>,
}

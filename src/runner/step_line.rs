//! The lines that every step has. They borrow their texts, because there may be thousands of them.

use std::fmt;
use std::panic::Location;

use serde::{Serialize, Serializer};

use crate::journal::SkipReason;

/// A `start`, a `skip`, or the `end` of a step that went well.
#[derive(Default, Serialize)]
pub(super) struct StepLine<'a> {
    pub t: f64,
    pub event: &'static str,
    pub component: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<SourceLine<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub span: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<SkipReason>,
    pub mono: Option<f64>,
    pub pid: u32,
}

/// A place in the source as journals spell it.
pub(super) struct SourceLine<'a>(pub &'a Location<'a>);

impl fmt::Display for SourceLine<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.0.file(), self.0.line())
    }
}

impl Serialize for SourceLine<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

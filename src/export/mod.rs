//! Every output: reports, metrics and traces. Each only renders what the findings decided.

#[cfg(feature = "cli")]
pub mod html;
pub mod metrics;
#[cfg(feature = "cli")]
pub mod otlp;
mod report;
mod rows;
pub mod text;

pub use report::{Outcome, Report, ReportOwner, ReportStep};

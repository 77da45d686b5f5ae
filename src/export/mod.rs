//! Every output: reports, metrics and traces. Each only renders what the findings decided.

#[cfg(feature = "cli")]
pub mod html;
pub mod metrics;
mod report;
mod rows;
pub mod text;
#[cfg(feature = "cli")]
pub mod trace;

pub use report::{Outcome, Report, ReportOwner, ReportStep};

//! Every output: reports, metrics and traces. Each only renders what the findings decided.

#[cfg(feature = "cli")]
pub mod html;
pub mod metrics;
#[cfg(feature = "cli")]
pub mod otlp;
mod report;
mod rows;
#[cfg(feature = "cli")]
pub mod text;
mod work;

pub use report::{Outcome, Repeats, Report, ReportOwner, ReportStep};
pub use work::ReportWork;

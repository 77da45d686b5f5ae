//! Runs a service's shutdown in order, times every dispose, and says what went wrong.

pub mod journal;
#[cfg(feature = "cli")]
pub mod probe;

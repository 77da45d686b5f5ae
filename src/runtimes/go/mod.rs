//! Go, which has no probe. Its runtime prints its goroutines when it dies.

mod advice;
#[cfg(feature = "cli")]
mod stuck;
#[cfg(feature = "cli")]
mod tooling;
#[cfg(feature = "cli")]
mod traceback;

#[cfg(feature = "cli")]
pub use tooling::GoTooling;

use super::{Runtime, UNKNOWN};

pub static RUNTIME: Runtime = Runtime { id: "go", name: "Go", advice: advice::ADVICE, ..UNKNOWN };

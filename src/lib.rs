//! Runs a service's shutdown in order, times every dispose, and says what went wrong.

pub mod export;
pub mod findings;
pub mod journal;
#[cfg(feature = "cli")]
pub mod probe;
mod runner;
pub mod ship;
mod standalone;
pub mod timeline;

pub use runner::{
    App, Builder, Component, Disposal, Dispose, DisposeResult, Disposed, Draining, Error, InFlight, Outcome, Phase,
    Readiness, Runner, Scope, Step, Summary, Tracker,
};

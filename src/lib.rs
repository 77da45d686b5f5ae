//! Runs a service's shutdown in order, times every dispose, and says what went wrong.

pub mod journal;
#[cfg(feature = "cli")]
pub mod probe;
mod runner;
mod standalone;

pub use runner::{
    App, Builder, Component, Disposal, Dispose, DisposeResult, Disposed, Draining, Error, InFlight, Outcome, Phase,
    Readiness, Runner, Scope, Step, Summary, Tracker,
};

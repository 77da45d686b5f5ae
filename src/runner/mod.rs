//! The library: phases, scopes, the signals, the deadline and drains. It only states facts, in the journal.

mod builder;
mod component;
mod dispose;
mod engine;
mod error;
mod handle;
#[cfg_attr(not(feature = "otel"), path = "no_otel.rs")]
mod otel;
mod outbox;
mod phase;
mod process;
mod recorder;
mod roster;
mod scope;
mod scribe;
mod serve;
mod spans;
mod standalone;
mod step;
mod summary;
mod tracker;

pub use builder::Builder;
pub use component::Component;
pub use dispose::{BoxError, Dispose, DisposeResult};
pub use error::{Disposed, Error};
pub use handle::Runner;
pub use phase::Phase;
pub use scope::Scope;
pub use serve::{App, Draining, Readiness};
pub use step::Step;
pub use summary::{Disposal, Outcome, Summary};
pub use tracker::{InFlight, Tracker};

//! The library: phases, scopes, the signals, the deadline and drains. It only states facts, in the journal.

mod builder;
mod cause;
mod component;
mod dispose;
mod drain;
mod engine;
mod error;
mod handle;
mod log;
#[cfg_attr(not(feature = "otel"), path = "no_otel.rs")]
mod otel;
mod outbox;
mod phase;
mod process;
mod recorder;
mod scope;
mod scribe;
mod serve;
mod signals;
mod spans;
mod stack;
mod standalone;
mod start_up;
mod step;
mod step_line;
mod strands;
mod summary;
mod task;
mod tracker;

pub use builder::Builder;
pub use cause::Cause;
pub use component::Component;
pub use dispose::{BoxError, Dispose, DisposeResult};
pub use error::{Disposed, Error};
pub use handle::Runner;
pub use phase::Phase;
pub use scope::Scope;
pub use serve::{App, Draining, Readiness, ServerSocket};
pub use step::Step;
pub use summary::{Disposal, Outcome, Summary};
pub use tokio_util::sync::CancellationToken;
pub use tracker::{InFlight, Tracker};

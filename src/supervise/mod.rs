//! Init duties and the process tree: starts the app, passes signals on, reaps, and records what it sees.

mod app;
mod memory;
mod package;
mod recording;
mod scratch;
mod signals;
mod tree;
mod watch;

pub use app::{App, Plan, Prepared};
pub use memory::Memory;
pub use package::launch;
pub use recording::Recording;
pub use scratch::directories as scratch_directories;
pub use signals::Signals;
pub use tree::activity;
pub use watch::{Ended, Policy};

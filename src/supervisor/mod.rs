//! Init duties and the process tree: starts the app, passes signals on, reaps, and records what it sees.

mod app;
mod family;
mod memory;
mod package;
mod recording;
mod scratch;
mod shutdown;
mod signals;
mod sockets;
mod terminal;
mod tree;
mod watch;

pub use app::{App, Plan, Prepared};
pub use memory::Memory;
pub use package::launch;
pub use recording::Recording;
pub use scratch::directories as scratch_directories;
pub use shutdown::Policy;
pub use signals::Signals;
pub use tree::activity;
pub use watch::Ended;

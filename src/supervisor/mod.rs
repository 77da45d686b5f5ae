//! Init duties and the process tree: starts the app, passes signals on, reaps, and records what it sees.

mod app_journal;
mod connections;
mod entrypoint;
mod family;
mod identity;
mod last_resort;
mod memory;
mod nesting;
mod orders;
mod places;
mod policy;
mod prepare;
mod probes;
mod scribe;
mod shutdown;
mod signals;
mod sockets;
mod stacks;
mod start;
mod systemd;
mod terminal;
mod tree;
mod undeclared;
mod watch;

pub use app_journal::AppJournal;
pub use last_resort::LastResort;
pub use memory::Memory;
pub use orders::{Order, Remote, remote_control};
pub use policy::Policy;
pub use prepare::{AppSpec, Prepared};
pub use signals::Signals;
pub use start::Streams;
pub use tree::activity;
pub use watch::{Ended, Milestone};

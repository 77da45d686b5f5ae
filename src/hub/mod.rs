//! The hub: a store that counts each shutdown once, and the HTTP server in front of it.

mod handle;
mod health;
mod http;
mod intake;
pub mod log;
mod otlp;
mod pages;
mod releases;
mod search;
mod state_directory;
mod store;
mod store_thread;

pub use handle::Hub;
pub use health::{Health, Role};
pub use http::{HttpState, bind, is_loopback};
pub use otlp::Otlp;
pub use state_directory::StateDirectory;

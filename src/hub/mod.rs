//! The hub: a store that counts each shutdown once, and the HTTP server in front of it.

mod handle;
mod health;
mod http;
mod keeper;
mod notices;
mod otlp;
mod state_directory;
mod store;
mod traces;
mod verdict;

pub use handle::Hub;
pub use health::{Health, Role};
pub use http::{Site, bind, is_loopback};
pub use otlp::Otlp;
pub use state_directory::StateDirectory;
pub use traces::export_traces;

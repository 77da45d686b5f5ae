//! Follows a journal and sends it on as it grows.

mod courier;
mod http;
mod push;
mod shipper;
mod watch;

use bytes::Bytes;
pub use courier::{Courier, Hurry};
#[cfg(feature = "tls")]
pub use http::tls_connector;
pub use http::{Connector, connector, parse_url, readiness};
pub use push::{Push, TOKEN_VARIABLE, root_cause};
pub use shipper::Shipper;
pub use watch::{JournalFile, Pass, Watcher, journals_in};

/// Where journals go: a hub over HTTP, or a store in this process.
pub trait Sink {
    /// Stores `bytes` as the part of journal `id` from `offset`. No bytes say that the sender is still there.
    fn send(&self, id: &str, offset: usize, bytes: Bytes) -> impl Future<Output = Result<(), SendError>> + Send;
}

/// Why a part of a journal was not stored.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SendError {
    /// The sink lacks an earlier part.
    #[error("an earlier part is missing")]
    Gap,
    /// The sink will never take this journal.
    #[error("{0}")]
    Refused(String),
    /// It may work later.
    #[error("{0}")]
    Failed(String),
}

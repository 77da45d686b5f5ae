//! Follows a journal and sends it on as it grows.

mod courier;
mod http;
mod push;
mod shipper;
mod watch;

use bytes::Bytes;
pub use courier::{Courier, FlushSignal};
#[cfg(feature = "tls")]
pub use http::tls_connector;
pub use http::{Connector, connector, parse_url, readiness, says_ready};
pub use push::{Push, TOKEN_VARIABLE, root_cause};
pub use shipper::Shipper;
pub use watch::{FoundJournal, Pass, Watcher, journals_in};

/// Where journals go: a hub over HTTP, or a store in this process.
pub trait Sink {
    fn send(&self, part: Part<'_>) -> impl Future<Output = Result<(), SendError>> + Send;
}

/// The bytes of journal `id` from `offset`. No bytes say that the sender is still there.
#[derive(Debug)]
pub struct Part<'a> {
    pub id: &'a str,
    pub offset: usize,
    pub bytes: Bytes,
    /// The sink should forget the bytes that it has of this life, and start again from these.
    pub replace: bool,
}

/// Why a part of a journal was not stored.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SendError {
    /// The sink lacks an earlier part.
    #[error("an earlier part is missing")]
    Gap,
    /// The sink has other bytes there, as when another release of ours sent them.
    #[error("it differs from what is stored under its id")]
    Differs,
    /// The sink will never take this journal.
    #[error("{0}")]
    Refused(String),
    /// It may work later.
    #[error("{0}")]
    Failed(String),
}

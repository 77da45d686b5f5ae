//! What keeps a process alive.

use serde::{Deserialize, Serialize};

use super::Key;

/// See [`Event::Holding`](super::Event::Holding).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Holding {
    pub holders: Vec<Holder>,
}

/// Things of one sort that keep a process alive.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Holder {
    pub kind: HolderKind,
    /// A code that narrows the kind, such as a server's protocol or `idle` for a connection.
    pub form: Option<String>,
    pub count: u32,
    pub port: Option<u16>,
    /// A timer's length.
    pub millis: Option<f64>,
    /// The name of its queue, program, thread or request.
    pub label: Option<String>,
    /// The function that it runs.
    pub function: Option<String>,
    /// Where it was made, as `file:line`.
    pub at: Option<String>,
    /// The listener that made it.
    pub owner: Option<Key>,
    /// Release 0.1.0 wrote it in words.
    pub name: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HolderKind {
    /// A server that still listens.
    Server,
    /// A worker that still takes jobs.
    Worker,
    /// An idle or streaming connection to a server that no longer listens.
    Connection,
    /// An outgoing connection.
    Socket,
    /// A timer that fires once.
    Timer,
    /// A timer that repeats.
    Interval,
    Thread,
    Task,
    /// A child process.
    Child,
    #[default]
    #[serde(other)]
    Other,
}

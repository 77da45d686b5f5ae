//! The facts about the work that `check` gives the app.

use serde::{Deserialize, Serialize};

/// See [`Event::Request`](super::Event::Request).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    /// Which of the rehearsal's requests.
    pub id: u32,
    /// Method and path, without the query.
    pub name: String,
    /// How far it has come.
    pub state: RequestState,
    /// The response's status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// The response is an event stream.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stream: bool,
    /// Why it was cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// It was cut by a reset, as when the app closes a connection without having read it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reset: bool,
    /// Seconds since it was sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub age: Option<f64>,
    /// It is one of a steady stream.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub load: bool,
}

/// How far a rehearsal's request has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RequestState {
    /// It is on its way.
    #[default]
    Sent,
    /// The response's head has arrived.
    Answering,
    /// The whole response has arrived. The connection is held open.
    Answered,
    /// The connection broke before the response was whole.
    Cut,
    /// The app closed the connection after answering.
    Closed,
    /// Its connection had closed before any of it was written, so it was never sent.
    Withdrawn,
    #[serde(other)]
    Unknown,
}

/// See [`Event::Load`](super::Event::Load). The counts are of the requests since the signal that have no events.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Load {
    /// Method and path.
    pub name: String,
    pub connections: u32,
    pub finished: u32,
    pub failed: u32,
    pub cut: u32,
    /// The new connections that could not be made.
    pub refused: u32,
    /// The seconds that the quickest answer took.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quickest: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped: Option<LoadStop>,
}

/// Why no more requests were sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LoadStop {
    /// The readiness URL no longer said yes.
    Readiness,
    /// The port took no more connections.
    Listener,
    #[serde(other)]
    Unknown,
}

/// See [`Event::Exercise`](super::Event::Exercise).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Exercise {
    pub id: u32,
    /// The command's program, without arguments.
    pub program: String,
    /// Its status, once it has ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<i32>,
}

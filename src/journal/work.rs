//! Requests and jobs, as the app itself sees them.

use serde::{Deserialize, Serialize};

use super::Key;

/// See [`Event::Work`](super::Event::Work).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    /// Tells it from others in its process.
    pub id: Key,
    pub kind: WorkKind,
    /// What it came through, such as `http` or `bullmq:mail`.
    pub component: String,
    /// A request's method and path, or a job's name and id.
    pub name: String,
    /// The response has no end of its own.
    pub stream: bool,
    pub state: WorkState,
    /// Why it failed.
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkKind {
    Request,
    #[default]
    #[serde(other)]
    Job,
}

/// How far a request or job has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkState {
    #[default]
    Running,
    Done,
    /// It threw, or was answered with a status of 500 or more.
    Failed,
    /// The app closed its connection before the response was whole.
    Cut,
    /// Its client went away.
    Left,
    /// It ended in a way that a later release added.
    #[serde(other)]
    Unknown,
}

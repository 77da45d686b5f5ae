//! Requests and jobs, as the app itself sees them.

use serde::{Deserialize, Serialize};

use super::{Frame, Key};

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
    /// It arrived after the signal.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub late: bool,
    /// The response's status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The function that does it, and its `file:line`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
    /// Where it failed or was cut.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stack: Vec<Frame>,
}

/// See [`Event::Tally`](super::Event::Tally). It counts the requests that have `work` events too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub finished: u32,
    pub failed: u32,
    pub cut: u32,
    pub running: u32,
    /// Those that were in flight at the signal, and how many of them failed.
    pub early: u32,
    pub early_failed: u32,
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

//! The events that frame a service's life: its start, and its shutdown's beginning and end.

use serde::{Deserialize, Serialize};

use super::{FORMAT_VERSION, Frame, Key, random_id};

/// See [`Event::Launch`](super::Event::Launch).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Launch {
    /// The format version.
    pub v: u32,
    /// Names the journal on a hub.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The service's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service: Option<String>,
    /// The host or pod.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance: Option<String>,
    /// The service's version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The value of `NODE_ENV`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_env: Option<String>,
    /// Who supervises the app. Only that supervisor's `exit` closes the journal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub supervisor: Option<Supervisor>,
}

impl Launch {
    /// A launch of `service` on this host, under a new id.
    pub fn of(service: &str) -> Self {
        Self {
            v: FORMAT_VERSION,
            id: Some(random_id()),
            service: Some(service.to_owned()),
            instance: crate::os::host_name(),
            ..Self::default()
        }
    }

    /// The variable and value that put the app in a mode other than production.
    pub fn development_mode(&self) -> Option<(&'static str, &str)> {
        Some(("NODE_ENV", self.node_env.as_deref().filter(|&mode| mode != "production")?))
    }
}

/// The command that watches the app from outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Supervisor {
    /// `lastgasp run`.
    Run,
    /// `lastgasp check`.
    Check,
    /// One that a later release added.
    #[serde(other)]
    Unknown,
}

/// See [`Event::Begin`](super::Event::Begin).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Begin {
    /// The format version.
    pub v: u32,
    /// The service's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service: Option<String>,
    /// The signal, such as `SIGTERM`. None when code asked for the shutdown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<Key>,
    /// The failure that began it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// The service had not finished starting.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub startup: bool,
}

/// A failure that begins a shutdown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cause {
    /// The task that failed. None when other code failed the service.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub component: Option<String>,
    pub error: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stack: Vec<Frame>,
}

impl Begin {
    /// The beginning of `service`'s shutdown.
    pub fn of(service: &str, signal: Option<&str>) -> Self {
        Self { v: FORMAT_VERSION, service: Some(service.to_owned()), signal: signal.map(Key::from), ..Self::default() }
    }
}

/// See [`Event::Deadline`](super::Event::Deadline).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Deadline {
    /// The deadline's length.
    pub seconds: f64,
}

/// See [`Event::Lost`](super::Event::Lost).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lost {
    /// Whoever held the journal was away when the reports stopped, so the shutdown may have ended well.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unheard: bool,
}

/// See [`Event::Exit`](super::Event::Exit).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Exit {
    /// The status as a shell gives it: 128+n after signal n.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<i32>,
    /// The signal that the process died of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<Key>,
    /// The supervisor saw this from outside.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub supervisor: bool,
}

//! The events of one dispose.

use serde::{Deserialize, Serialize};

use super::{Frame, Key};

/// See [`Event::Start`](super::Event::Start).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Start {
    /// What is being disposed.
    pub component: String,
    /// Seconds that the step may take.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<f64>,
    /// Tells two objects of one component apart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance: Option<Key>,
    /// Tells two hooks of one object apart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hook: Option<String>,
    /// Pairs the step with its `end`, and names it for its children. Unique in its process.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<Key>,
    /// The `id` of the step that this one runs inside.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<Key>,
    /// The signal listener or runner that started the step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<Key>,
    /// Where the step is defined, as `file:line`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
    /// The id of the app's own span for this step, in hexadecimal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub span: Option<String>,
}

/// See [`Event::End`](super::Event::End).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct End {
    /// As on `start`. May be left out when `id` is given.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub component: String,
    /// How the step ended.
    pub outcome: Ending,
    /// As on `start`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance: Option<Key>,
    /// As on `start`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hook: Option<String>,
    /// As on `start`. Without it, the oldest open match is closed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<Key>,
    /// What went wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Seconds on a monotonic clock, preferred to `t`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration: Option<f64>,
    /// What the step has to say, such as "56 of 56 in 211 ms".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Where the error was raised, or where the step was when it timed out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stack: Vec<Frame>,
    /// The step could not be stopped and may still be running.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub abandoned: bool,
}

/// How a step ended, as its producer saw it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// It finished.
    #[default]
    #[serde(alias = "OK", alias = "Ok")]
    Ok,
    /// It passed its timeout.
    #[serde(alias = "TIMEOUT", alias = "Timeout")]
    Timeout,
    /// It threw, panicked or returned an error. An outcome that we do not know reads as this.
    #[serde(other)]
    Error,
}

/// See [`Event::Skip`](super::Event::Skip).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Skip {
    /// What was not disposed.
    pub component: String,
    /// Why not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Why not, as a code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<SkipReason>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SkipReason {
    /// The app ended the process without waiting for the step.
    Exited,
    #[serde(other)]
    Unknown,
}

impl Skip {
    /// The note of a step that the app did not wait for. Release 0.1.0 wrote only this, and no `reason`.
    pub const EXITED: &str = "the process exited";

    pub fn was_not_awaited(&self) -> bool {
        self.reason == Some(SkipReason::Exited) || self.note.as_deref() == Some(Self::EXITED)
    }
}

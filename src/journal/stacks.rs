//! Where a process's threads are. A stack holds no values.

use serde::{Deserialize, Serialize};

use super::Key;

/// One call on a stack. Lists of frames are innermost first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Frame {
    pub function: String,
    /// As `file:line`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
    /// It is the runtime's or a package's code, and not the app's own.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub library: bool,
}

/// See [`Event::Stacks`](super::Event::Stacks).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stacks {
    pub source: StackSource,
    pub threads: Vec<Thread>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StackSource {
    #[default]
    Probe,
    /// The kernel, which knows the system call and no function.
    Kernel,
    /// The runtime's own dump.
    #[serde(other)]
    Dump,
}

/// A thread, task, goroutine or chain of awaits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Thread {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub role: ThreadRole,
    pub state: ThreadState,
    /// The id of the step, the listener, or the request or job that it runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<Key>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<Key>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work: Option<Key>,
    /// What it waits in, such as `read`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    /// The peer or file that it waits on, or in a deadlock the holder of the lock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The package that it works for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// How many have this very stack, if more than one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u32>,
    pub frames: Vec<Frame>,
}

/// What a thread is for. The first is the most likely to explain a slow shutdown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ThreadRole {
    /// A hook, a handler, or something that they started.
    Cleanup,
    /// The exit waits for it.
    Foreground,
    /// A request or a job.
    Work,
    Main,
    #[default]
    #[serde(other)]
    Background,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ThreadState {
    Running,
    Deadlocked,
    #[default]
    #[serde(other)]
    Waiting,
}

/// See [`Event::Crash`](super::Event::Crash).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Crash {
    pub error: String,
    pub stack: Vec<Frame>,
}

//! The facts that `run` and `check` see from outside the app.

use serde::{Deserialize, Serialize};

/// See [`Event::Sent`](super::Event::Sent). The entry's `pid` is the process that was signalled.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sent {
    /// The signal, such as `SIGTERM`.
    pub signal: String,
    /// The process was orphaned when its launcher died of the signal.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub rescue: bool,
    /// The terminal sent it, to every process in the foreground group.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub terminal: bool,
}

/// See [`Event::Process`](super::Event::Process). The entry's `pid` is the process that was looked at.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Process {
    /// When the supervisor looked.
    pub when: Moment,
    /// The program's name, without arguments.
    pub name: String,
    /// The program's file, where it goes by another name, as a script's interpreter does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub program: Option<String>,
    /// The id of its runtime, if that was recognised.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runtime: Option<String>,
    /// Its parent. None for a child of the supervisor.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<u32>,
    /// It catches or ignores the shutdown's signal, or its masks cannot be read.
    pub handles_signal: bool,
    /// It has a session of its own, as a daemon does. Only said of a leftover.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detached: Option<bool>,
    /// It was on a processor or waiting for one.
    pub running: bool,
    /// How many threads it had.
    pub threads: u32,
    /// Its TCP sockets. None where they were not looked at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sockets: Option<Sockets>,
}

impl Process {
    /// Whether it was seen to listen on a port.
    pub fn is_listening(&self) -> bool {
        self.sockets.as_ref().is_some_and(|sockets| !sockets.listening.is_empty())
    }
}

/// When the supervisor looked at a process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Moment {
    /// Just before it sent the signal. `run` looks at its child, `check` at the whole tree.
    #[default]
    Signal,
    /// The process had just been orphaned by the death of the supervisor's child.
    Orphaned,
    /// Just before it killed the tree.
    Deadline,
    /// The app had ended, and this process was left running.
    Leftover,
    #[serde(other)]
    Unknown,
}

/// The TCP sockets of one process.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sockets {
    /// The ports that it listens on.
    pub listening: Vec<u16>,
    /// The local port of each established connection. One that was accepted has its listener's.
    pub connected: Vec<u16>,
}

/// See [`Event::Unanswered`](super::Event::Unanswered). The counts of several add up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Unanswered {
    pub count: u32,
    /// The port that they had come to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    /// The kernel lost some of its notices, so there may have been more.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub at_least: bool,
}

//! The facts that a probe sees from inside the app.

use serde::{Deserialize, Serialize};

use super::{Frame, Holder, Key, Thread};

/// See [`Event::Probe`](super::Event::Probe).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Probe {
    /// The runtime's id. Release 0.1.0 wrote none, and probed only Node.
    pub runtime: Option<String>,
    /// The entry script or module.
    pub script: Option<String>,
    /// The processes between this one and the journal's owner, nearest first.
    pub ancestors: Vec<Ancestor>,
    /// It is a fork of a probed process.
    pub forked: bool,
    /// Release 0.1.0 wrote the launcher that this process is, in place of `script`.
    pub launcher: Option<String>,
    /// Release 0.1.0 wrote whether the app started this process, in place of `ancestors`.
    pub helper: bool,
}

/// A process above a probed one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ancestor {
    pub pid: u32,
    pub program: String,
    pub script: Option<String>,
    /// It restarts its child when a file changes.
    pub watch: bool,
}

/// Something that is closed in a shutdown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Resource {
    /// It takes requests.
    Server,
    /// It takes jobs.
    Worker,
    /// Requests and jobs use it, as they do a database's client.
    #[default]
    Client,
    #[serde(other)]
    Unknown,
}

/// See [`Event::Serving`](super::Event::Serving).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Serving {
    pub resource: Resource,
}

/// See [`Event::Heard`](super::Event::Heard).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Heard {
    pub signal: String,
    /// The process sent it to itself.
    pub own: bool,
}

/// See [`Event::Handler`](super::Event::Handler).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Handler {
    pub owner: Key,
    /// It has returned, and any promise that it returned has settled.
    pub done: bool,
    /// It waits for a promise that another listener made. Such an event is no new call.
    pub joined: bool,
    /// It only sleeps and then gives up. Such an event is no new call either.
    pub watchdog: bool,
    /// With `done`: what it raised, and where.
    pub error: Option<String>,
    pub stack: Vec<Frame>,
}

/// See [`Event::Kill`](super::Event::Kill).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Kill {
    pub signal: String,
    /// The process or process group that it went to.
    pub target: u32,
}

/// See [`Event::Close`](super::Event::Close). Every call is written, but only a resource's first is a step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Close {
    pub resource: Resource,
    /// Its name, such as `http` or `pg pool`.
    pub component: String,
    /// Tells it from others in its process.
    pub instance: Key,
    /// The listener that the call goes back to.
    pub owner: Option<Key>,
    /// The `id` of the step that made the call.
    pub within: Option<Key>,
    /// The `id` of the step that times the close.
    pub step: Option<Key>,
    /// Where the call was made, as `file:line`.
    pub at: Option<String>,
}

/// See [`Event::Use`](super::Event::Use). Use by a listener or a step is not written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Use {
    /// As on `close`.
    pub instance: Key,
    pub at: Option<String>,
}

/// See [`Event::Cleanup`](super::Event::Cleanup).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cleanup {
    pub id: Key,
    /// `atexit`, `lifespan` or `finally`.
    pub kind: String,
    pub function: String,
    pub at: Option<String>,
    /// It has started, or was withdrawn.
    pub done: bool,
}

/// See [`Event::Spawned`](super::Event::Spawned).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spawned {
    pub child: u32,
    /// What it runs, and where it was started.
    pub function: Option<String>,
    pub at: Option<String>,
    /// The runtime started it for its own needs.
    pub internal: bool,
}

/// See [`Event::Leaving`](super::Event::Leaving).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Leaving {
    pub how: Departure,
    /// The status as a shell gives it.
    pub code: i32,
    /// The listener that the ending goes back to.
    pub owner: Option<Key>,
    /// The function that ended the process, its `file:line` and its package.
    pub function: Option<String>,
    pub at: Option<String>,
    pub package: Option<String>,
    /// The listener had waited for something before it ended the process.
    pub deferred: bool,
    /// The servers and workers that nobody has closed.
    pub unclosed: Vec<Holder>,
    /// Release 0.1.0 wrote those in words.
    pub open: Vec<String>,
    /// The listeners whose clean-up was to go on after a short timer.
    pub waiting: Vec<Key>,
    /// The uncaught error.
    pub error: Option<String>,
    /// Where it was ended, or where that error was raised.
    pub stack: Vec<Frame>,
    /// The threads and tasks that the exit cuts.
    pub cut: Vec<Thread>,
}

impl Leaving {
    /// Whether a server or worker was still open.
    pub fn leaves_something_open(&self) -> bool {
        !self.unclosed.is_empty() || !self.open.is_empty()
    }

    /// Whether the app's code chose to end the process.
    pub fn is_deliberate(&self) -> bool {
        matches!(self.how, Departure::Exit | Departure::Raise)
    }
}

/// What ends a process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Departure {
    /// A call of the runtime's `exit`.
    Exit,
    /// A signal that it sends itself.
    Raise,
    /// An uncaught error.
    Crash,
    /// Nothing is left to keep it alive.
    #[default]
    Idle,
    #[serde(other)]
    Unknown,
}

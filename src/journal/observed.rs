//! The facts that the Node probe sees from inside the app.

use serde::{Deserialize, Serialize};

use super::Key;

/// See [`Event::Probe`](super::Event::Probe).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Probe {
    /// Node's version.
    pub node: String,
    /// The parent process.
    pub parent: Option<u32>,
    /// The launcher that this process is, such as `npm`.
    pub launcher: Option<String>,
    /// It was started by the app, not by the supervisor or a launcher.
    pub helper: bool,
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
    #[serde(other)]
    Client,
}

/// See [`Event::Serving`](super::Event::Serving).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Serving {
    /// Through what.
    pub resource: Resource,
}

/// See [`Event::Heard`](super::Event::Heard).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Heard {
    /// The signal, such as `SIGTERM`.
    pub signal: String,
    /// The process sent it to itself.
    pub own: bool,
}

/// See [`Event::Handler`](super::Event::Handler).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Handler {
    /// The listener.
    pub owner: Key,
    /// It has returned, and the promise that it returned has settled.
    pub done: bool,
    /// It waits for a promise that another listener made. Such an event is no new call.
    pub joined: bool,
}

/// See [`Event::Kill`](super::Event::Kill).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Kill {
    /// The signal, such as `SIGTERM`.
    pub signal: String,
    /// The process or process group that it went to.
    pub target: u32,
}

/// See [`Event::Close`](super::Event::Close). Every call is written, but only a resource's first is a step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Close {
    /// What kind of thing is closed.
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
    /// Where it was used, as `file:line`.
    pub at: Option<String>,
}

/// See [`Event::Work`](super::Event::Work).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    /// Tells it from others in its process.
    pub id: Key,
    /// A request or a job.
    pub kind: WorkKind,
    /// What it came through, such as `http` or `bullmq:mail`.
    pub component: String,
    /// A request's method and path, or a job's name and id.
    pub name: String,
    /// The response is an event stream.
    pub stream: bool,
    /// How far it has come.
    pub state: WorkState,
    /// Why it failed.
    pub error: Option<String>,
}

/// What a piece of work is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkKind {
    /// An HTTP request.
    Request,
    /// A queue's job.
    #[default]
    #[serde(other)]
    Job,
}

/// How far a piece of work has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkState {
    /// It has not ended.
    #[default]
    Running,
    /// It threw, or was answered with a status of 500 or more.
    Failed,
    /// The app closed its connection before the response was whole.
    Cut,
    /// Its client went away.
    Left,
    /// It finished.
    #[serde(other)]
    Done,
}

/// See [`Event::Holding`](super::Event::Holding).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Holding {
    /// Everything that keeps the process alive now.
    pub holders: Vec<Holder>,
}

/// Things of one sort that keep a process alive.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Holder {
    /// Their sort.
    pub kind: HolderKind,
    /// One of them in words, such as "a worker thread".
    pub name: String,
    /// How many there are.
    pub count: u32,
    /// Where they were made, as `file:line`.
    pub at: Option<String>,
    /// The listener that made them.
    pub owner: Option<Key>,
}

/// What sort of thing keeps a process alive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HolderKind {
    /// A server that still listens.
    Server,
    /// An idle or streaming connection to a server that no longer listens.
    Connection,
    /// An outgoing connection.
    Socket,
    /// A timer that fires once.
    Timer,
    /// A timer that repeats.
    Interval,
    /// A worker thread.
    Thread,
    /// A child process.
    Child,
    /// Anything else.
    #[default]
    #[serde(other)]
    Other,
}

/// See [`Event::Leaving`](super::Event::Leaving).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Leaving {
    /// What ends it.
    pub how: Departure,
    /// The status as a shell gives it.
    pub code: i32,
    /// The listener that the ending goes back to.
    pub owner: Option<Key>,
    /// Where it was ended, as `file:line`.
    pub at: Option<String>,
    /// The package that ended it.
    pub package: Option<String>,
    /// The servers and workers that nobody has closed, in words.
    pub open: Vec<String>,
    /// The listeners whose clean-up was to go on after a short timer.
    pub waiting: Vec<Key>,
    /// The uncaught error.
    pub error: Option<String>,
}

/// What ends a Node process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Departure {
    /// A call of `process.exit()`.
    Exit,
    /// A signal that it sends itself.
    Raise,
    /// An uncaught error.
    Crash,
    /// Nothing is left to keep it alive.
    #[default]
    #[serde(other)]
    Idle,
}

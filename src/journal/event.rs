//! The events that any producer may write.

use serde::{Deserialize, Serialize};

use super::{Close, Handler, Heard, Holding, Kill, Leaving, Probe, Serving, Use, Work};
use super::{FORMAT_VERSION, Key, Process, Request, Sent, Settings, random_id};

/// One line of a journal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// Unix seconds.
    pub t: f64,
    /// What happened.
    #[serde(flatten)]
    pub event: Event,
    /// The process that it happened in.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "super::key::pid")]
    pub pid: Option<u32>,
}

impl Entry {
    /// An event that happens now, in no particular process.
    pub fn now(event: Event) -> Self {
        Self { t: super::now(), event, pid: None }
    }

    /// The same entry, placed in process `pid`.
    #[must_use]
    pub fn in_process(self, pid: u32) -> Self {
        Self { pid: Some(pid), ..self }
    }

    /// Appends the entry to `buffer` as one line.
    pub fn encode(&self, buffer: &mut Vec<u8>) {
        serde_json::to_writer(&mut *buffer, self).expect("entries have string keys, and a Vec takes any write");
        buffer.push(b'\n');
    }
}

/// A fact about a process and its shutdown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// The service started.
    Launch(Launch),
    /// Settings that affect the verdict.
    Settings(Settings),
    /// The shutdown began. The first one counts.
    Begin(Begin),
    /// A step started.
    Start(Start),
    /// A step ended.
    End(End),
    /// A step was never started.
    Skip(Skip),
    /// One of our deadlines passed and ends the process.
    Deadline(Deadline),
    /// The process ended.
    Exit(Exit),
    /// Reports stopped midway, and whoever held the journal closed it.
    Lost,
    /// The writer is still running. Nothing else is known.
    Alive,
    /// Events were left out because the journal is full.
    Dropped(Dropped),
    /// Something claimed a signal.
    Listener(Listener),
    /// Something could not be watched.
    Unobserved(Unobserved),
    /// The app traces the shutdown itself.
    Trace(Trace),
    /// The app has exported the span of every step that ended before this line.
    Flushed(Flushed),
    /// The supervisor signalled a process.
    Sent(Sent),
    /// The supervisor looked at a process.
    Process(Process),
    /// A rehearsal's request moved on.
    Request(Request),
    /// The Node probe watches this process.
    Probe(Probe),
    /// The process takes requests or jobs.
    Serving(Serving),
    /// A signal reached the process's listeners.
    Heard(Heard),
    /// A signal listener was called, or has finished.
    Handler(Handler),
    /// The process signalled another.
    Kill(Kill),
    /// A server, worker or client was told to close.
    Close(Close),
    /// A client was used after it was told to close.
    Use(Use),
    /// A request or job is running, or has ended.
    Work(Work),
    /// What keeps the process alive has changed.
    Holding(Holding),
    /// The process is about to end.
    Leaving(Leaving),
    /// An event from a later release or another producer.
    #[serde(other)]
    Unknown,
}

impl Event {
    /// Whether the event frames the shutdown, so that a full journal must still take it.
    pub fn is_framing(&self) -> bool {
        matches!(
            self,
            Self::Launch(_) | Self::Begin(_) | Self::Deadline(_) | Self::Exit(_) | Self::Lost | Self::Dropped(_)
        )
    }

    /// The event's error text, which may hold credentials.
    pub fn error_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::End(end) => end.error.as_mut(),
            Self::Request(request) => request.error.as_mut(),
            Self::Work(work) => work.error.as_mut(),
            Self::Leaving(leaving) => leaving.error.as_mut(),
            _ => None,
        }
    }
}

/// See [`Event::Launch`].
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
            instance: gethostname::gethostname().into_string().ok(),
            ..Self::default()
        }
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
}

/// See [`Event::Begin`].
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
}

impl Begin {
    /// The beginning of `service`'s shutdown.
    pub fn of(service: &str, signal: Option<&str>) -> Self {
        Self { v: FORMAT_VERSION, service: Some(service.to_owned()), signal: signal.map(Key::from) }
    }
}

/// See [`Event::Start`].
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

/// See [`Event::End`].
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
    Ok,
    /// It passed its timeout.
    Timeout,
    /// It threw, panicked or returned an error. An outcome that we do not know reads as this.
    #[serde(other)]
    Error,
}

/// See [`Event::Skip`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Skip {
    /// What was not disposed.
    pub component: String,
    /// Why not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// See [`Event::Deadline`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Deadline {
    /// The deadline's length.
    pub seconds: f64,
}

/// See [`Event::Exit`].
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

/// See [`Event::Dropped`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dropped {
    /// How many, since this writer last said so.
    pub count: u32,
}

/// See [`Event::Listener`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Listener {
    /// Names the listener within its process.
    pub owner: Key,
    /// The signal, such as `SIGTERM`.
    pub signal: String,
    /// Where it was added, as `file:line`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
    /// The package that added it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// The app's own line that made the package add it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
    /// It is a shutdown runner, so it means to drive the whole shutdown.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub runner: bool,
    /// Its source holds logging calls and nothing else.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub logs_only: bool,
    /// It has been taken off again.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub removed: bool,
}

/// See [`Event::Unobserved`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unobserved {
    /// What could not be watched.
    pub what: String,
    /// Why not.
    pub why: String,
}

/// See [`Event::Trace`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// The trace's id, in hexadecimal.
    pub trace_id: String,
    /// The id of the shutdown's root span, in hexadecimal.
    pub span_id: String,
}

/// See [`Event::Flushed`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Flushed {
    /// The root span went out too.
    pub root: bool,
}

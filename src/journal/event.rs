//! The events that any producer may write.

use serde::{Deserialize, Serialize};

use super::{Begin, Deadline, End, Exit, Key, Launch, Lost, Process, Request, Sent, Settings, Skip, Start};
use super::{Cleanup, Crash, Exercise, Load, Spawned, Stacks, Tally, Unanswered};
use super::{Close, Handler, Heard, Holding, Kill, Leaving, Probe, Serving, Use, Work};
use super::{Ending, Priority, WorkState};

/// One line of a journal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// Unix seconds.
    pub t: f64,
    /// What happened.
    #[serde(flatten)]
    pub event: Event,
    /// Seconds on the machine's monotonic clock, which shows when the wall clock was stepped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mono: Option<f64>,
    /// The process that it happened in.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "super::key::pid")]
    pub pid: Option<u32>,
}

impl Entry {
    /// An event that happens now, in no particular process.
    pub fn now(event: Event) -> Self {
        Self { mono: super::monotonic(), ..Self::at(super::now(), event) }
    }

    /// An event at the Unix time `t`, in no particular process.
    pub fn at(t: f64, event: Event) -> Self {
        Self { t, event, mono: None, pid: None }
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
    Lost(Lost),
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
    /// A rehearsal's steady traffic has ended.
    Load(Load),
    /// A rehearsal's command has started, or has ended.
    Exercise(Exercise),
    /// A probe watches this process.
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
    /// Where a process's threads are, while its shutdown is slow.
    Stacks(Stacks),
    /// The app has clean-up of its own, or that has started.
    Cleanup(Cleanup),
    /// The app started a child that is meant to last.
    Spawned(Spawned),
    /// How the process's requests have fared so far.
    Tally(Tally),
    /// The supervisor saw connections close while their clients waited.
    Unanswered(Unanswered),
    /// The supervisor read the runtime's report of a crash.
    Crash(Crash),
    /// An event from a later release or another producer.
    #[serde(other)]
    Unknown,
}

impl Event {
    /// How much the event matters to a journal that is nearly full.
    pub fn priority(&self) -> Priority {
        match self {
            Self::Launch(_) | Self::Begin(_) | Self::Deadline(_) | Self::Exit(_) => Priority::Framing,
            Self::Lost(_) | Self::Dropped(_) => Priority::Framing,
            Self::End(end) if end.outcome != Ending::Ok => Priority::Vital,
            Self::Work(work) if matches!(work.state, WorkState::Failed | WorkState::Cut) => Priority::Vital,
            Self::Settings(_) | Self::Sent(_) | Self::Process(_) | Self::Request(_) => Priority::Vital,
            Self::Unobserved(_) | Self::Leaving(_) => Priority::Vital,
            Self::Stacks(_) | Self::Tally(_) | Self::Unanswered(_) | Self::Crash(_) => Priority::Vital,
            Self::Load(_) | Self::Exercise(_) => Priority::Vital,
            _ => Priority::Routine,
        }
    }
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
    /// The function that it calls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// The package that added it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// The app's own line that made the package add it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
    /// It is a shutdown runner, so it means to drive the whole shutdown.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub runner: bool,
    /// Its source holds logging calls and nothing else. Before the signal there is no behaviour to go by.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub logs_only: bool,
    /// It took the place of this listener.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaces: Option<Key>,
    /// A runner found it in place, and knows no more of it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub foreign: bool,
    /// It has been taken off again.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub removed: bool,
}

/// See [`Event::Unobserved`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unobserved {
    /// What could not be watched.
    pub what: String,
    /// Why not, in words.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub why: String,
    /// Why not, as a probe's code: `version`, `limit`, `frozen`, `failed` or `disabled`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The version, the limit or the error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<Key>,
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

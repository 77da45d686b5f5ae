//! What the supervisor needs of a runtime: to recognise it, name its service, load its probe and take its stacks.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use nix::sys::signal::Signal;

pub use super::program::Program;
use super::{Runtime, go, jvm, node, python};
use crate::journal::{Crash, Thread};

/// Every runtime that the supervisor looks for.
pub static ALL: &[&dyn Tooling] = &[&node::NodeTooling, &python::PythonTooling, &jvm::JvmTooling, &go::GoTooling];

/// The part of a runtime that needs the operating system.
pub trait Tooling: Sync {
    fn runtime(&self) -> &'static Runtime;

    /// Whether `program` runs on this runtime. It is asked for each process in a shutdown, so it must be cheap.
    fn recognises(&self, program: &Program) -> bool;

    /// The service that `program` starts. None for a program of another runtime.
    fn identify(&self, _program: &Program) -> Option<Identity> {
        None
    }

    /// Empty for a runtime that has no probe.
    fn probe_files(&self) -> Vec<ProbeFile> {
        Vec::new()
    }

    /// Has the app load the probe from `directory`, or says why not and changes nothing.
    ///
    /// It is called for every command, since an entrypoint script may start anything.
    fn load_probe(&self, _directory: &Path, _invocation: &mut Invocation) -> anyhow::Result<()> {
        Ok(())
    }

    /// The stacks of a living process, the most telling first, taken without harm to it. It may block for a second.
    ///
    /// After an error it is not asked again for that process. With no threads it is.
    fn take_stacks(&self, _program: &Program) -> anyhow::Result<Vec<Thread>> {
        Ok(Vec::new())
    }

    /// What can be seen of it with no probe, beyond what the kernel shows of any process. For the start-up line.
    fn outside_view(&self) -> Option<&'static str> {
        None
    }

    /// The signal that makes a process print its stacks on stderr and die. It is sent only at our own deadline.
    fn dump_signal(&self) -> Option<Signal> {
        None
    }

    /// The threads in what that signal printed. The text may be cut off anywhere.
    fn read_dump(&self, _text: &str) -> Vec<Thread> {
        Vec::new()
    }

    /// A crash in what a rehearsed app wrote to stderr from the signal on.
    fn read_crash(&self, _stderr: &str) -> Option<Crash> {
        None
    }
}

/// The runtime that `program` runs on.
pub fn of(program: &Program) -> Option<&'static dyn Tooling> {
    ALL.iter().copied().find(|tooling| tooling.recognises(program))
}

/// What a service calls itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Identity {
    pub name: String,
    pub version: Option<String>,
}

/// One file of a probe.
pub struct ProbeFile {
    /// Its path in the probe's directory.
    pub name: &'static str,
    pub content: Cow<'static, [u8]>,
}

/// How the app will be started.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Invocation {
    /// The program and its arguments, as the user gave them.
    pub arguments: Vec<OsString>,
    /// It is started by `check`.
    pub rehearsal: bool,
    /// What the app gets beside our own environment.
    pub variables: BTreeMap<String, OsString>,
}

impl Invocation {
    pub fn program(&self) -> Program {
        Program::of_command(&self.arguments)
    }

    /// A variable as the app would get it. Empty if it is not set.
    pub fn variable(&self, name: &str) -> OsString {
        self.variables.get(name).cloned().or_else(|| std::env::var_os(name)).unwrap_or_default()
    }

    pub fn set_variable(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.insert(name.to_owned(), value.into());
    }
}

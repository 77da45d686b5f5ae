//! Starts the app as it would have started without us, but for the journal and the probes.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use nix::errno::Errno;

use super::signals::SignalQueue;
use super::stacks::StderrTap;
use super::witness::Witness;
use super::{Prepared, Signals, tree};
use crate::runtimes::program::find_program;

/// Where the app reads and writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Streams {
    /// Our own streams, and our terminal if we have one.
    Shared,
    /// It reads nothing, and all that it writes goes to our stderr.
    Aside,
}

/// The app's own process.
pub struct RunningApp<'a> {
    pub(super) pid: u32,
    pub(super) signals: SignalQueue,
    pub(super) prepared: &'a Prepared,
    /// It is in our process group, so a terminal's signals reach it without us.
    pub(super) shares_terminal: bool,
    pub(super) stderr_tap: Option<StderrTap>,
    pub(super) witness: Option<Witness>,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot start {program}: {cause}")]
pub struct StartError {
    program: String,
    cause: io::Error,
}

impl StartError {
    /// The status that a shell would give.
    pub fn status(&self) -> i32 {
        if self.cause.kind() == io::ErrorKind::NotFound { 127 } else { 126 }
    }
}

impl Prepared {
    pub fn start(&self, signals: Signals, streams: Streams) -> Result<RunningApp<'_>, StartError> {
        self.spawn(signals, streams).map_err(|error| {
            self.journal.iter().for_each(|journal| journal.remove(true));
            let program = &self.invocation.arguments[0];
            // A search that met a closed directory ends in "permission denied", though nothing was found.
            let cause = if find_program(program).is_none() { Errno::ENOENT.into() } else { error };
            StartError { program: program.display().to_string(), cause }
        })
    }

    fn spawn(&self, signals: Signals, streams: Streams) -> io::Result<RunningApp<'_>> {
        let shares_terminal = streams == Streams::Shared && File::open("/dev/tty").is_ok();
        let witness = if streams == Streams::Shared { Witness::of_service() } else { None };
        let witness = witness.or_else(|| shares_terminal.then(Witness::of_job)?);
        tree::note_strangers();
        // Orphans come to us rather than to init, so that we can reap, rescue and name them.
        let _ = nix::sys::prctl::set_child_subreaper(true);
        let mut command = with_its_own_pid(&self.invocation.arguments);
        for name in &self.hidden_variables {
            command.env_remove(name);
        }
        command.envs(&self.invocation.variables);
        // With a terminal the shell's job is us and the app together. Without one, the app has a group of its own,
        // so that a signal sent to our group reaches it once, through us.
        if !shares_terminal {
            command.process_group(0);
        }
        let stderr_tap = if streams == Streams::Aside { self.set_streams_aside(&mut command)? } else { None };
        // SAFETY: `restore` makes only async-signal-safe calls and does not allocate.
        unsafe { command.pre_exec(move || Ok(signals.restore()?)) };
        let signals = signals.queue()?;
        Ok(RunningApp { pid: command.spawn()?.id(), signals, prepared: self, shares_terminal, stderr_tap, witness })
    }

    fn set_streams_aside(&self, command: &mut Command) -> io::Result<Option<StderrTap>> {
        command.stdin(Stdio::null()).stdout(io::stderr());
        // A probe records a crash itself.
        if self.has_probe {
            return Ok(None);
        }
        let (tap, pipe) = StderrTap::open()?;
        // One pipe keeps the two in order, but an app that writes to a terminal should know it.
        if !io::stderr().is_terminal() {
            command.stdout(pipe.try_clone()?);
        }
        command.stderr(pipe);
        Ok(Some(tap))
    }
}

/// systemd names the process that its sockets and watchdog are for, and any other ignores them. That must be the app,
/// whose id is known only after the fork, so a shell fills it in and then becomes the app.
fn with_its_own_pid(words: &[OsString]) -> Command {
    let is_ours = |name: &&str| std::env::var(name).is_ok_and(|pid| pid == std::process::id().to_string());
    let settings: String =
        ["LISTEN_PID", "WATCHDOG_PID"].into_iter().filter(is_ours).map(|name| format!("{name}=$$; ")).collect();
    let shell =
        ["/bin/sh", "-c", &format!(r#"{settings}unset LISTEN_PIDFDID; exec "$@""#), "lastgasp"].map(OsString::from);
    let needs_shell = !settings.is_empty() && Path::new(&shell[0]).exists();
    let words = if needs_shell { &[&shell, words].concat() } else { words };
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}

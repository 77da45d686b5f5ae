//! Starts the app as it would have started without us, but for the journal and the probe.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use nix::errno::Errno;

use super::sockets::SocketTable;
use super::{Recording, Signals, scratch, tree};
use crate::journal::{self, Entry, Event, Launch, Settings, Supervisor, Unobserved};
use crate::runtimes::node as probe;

/// What to start, and how.
#[derive(Debug)]
pub struct Plan {
    /// The program and its arguments.
    pub command: Vec<OsString>,
    /// The journal's first event.
    pub launch: Launch,
    /// Its second.
    pub settings: Settings,
    /// Whether Node should load the probe.
    pub probe: bool,
    /// Our own variables, which the app must not see.
    pub hidden_variables: Vec<OsString>,
}

/// A plan with its journal and probe in place, as far as that worked.
#[derive(Debug)]
pub struct Prepared {
    plan: Plan,
    /// The journal, or why there is none.
    pub recording: Result<Arc<Recording>, String>,
    /// The probe, or why it is skipped.
    pub probe: Result<probe::Installed, String>,
    /// Why the journal is not where the user wanted it.
    pub warnings: Vec<String>,
    pub(super) sockets_before_signal: SocketTable,
}

/// The running app.
#[derive(Debug)]
pub struct App<'a> {
    pub(super) pid: u32,
    pub(super) signals: Signals,
    pub(super) prepared: &'a Prepared,
    /// It is in our process group, so a terminal's signals reach it without us.
    pub(super) shares_terminal: bool,
}

impl Plan {
    /// Opens the journal, in `journals` if that is given, and installs the probe. Neither can stop the app.
    pub fn prepare(self, journals: Option<&Path>) -> Prepared {
        let (mut warnings, texts) = (Vec::new(), probe::LaunchTexts::of(&self.command));
        let lasting = |state| scratch::directories(state).filter(|directory| !texts.may_delete(directory));
        let passed_over =
            |path: &Path, error| warnings.push(format!("cannot keep the journal in {}: {error}", path.display()));
        let recording = Recording::open(&self.launch, journals, lasting(None), passed_over)
            .map(Arc::new)
            .map_err(|error| error.to_string());
        let probe = match &recording {
            _ if !self.probe => Err("--no-probe".to_owned()),
            Ok(_) => probe::install(&texts, lasting(journals.and_then(Path::parent))),
            Err(_) => Err("there is no journal".to_owned()),
        };
        let prepared =
            Prepared { plan: self, recording, probe, warnings, sockets_before_signal: SocketTable::default() };
        if prepared.plan.settings != Settings::default() {
            prepared.record(Entry::now(Event::Settings(prepared.plan.settings.clone())));
        }
        if let Err(why) = &prepared.probe {
            let unobserved = Unobserved {
                what: "the inside of Node processes".to_owned(),
                why: format!("no probe ({why})"),
                ..Unobserved::default()
            };
            prepared.record(Entry::now(Event::Unobserved(unobserved)));
        }
        prepared
    }
}

impl Prepared {
    /// The service's name.
    pub fn service(&self) -> &str {
        self.plan.launch.service.as_deref().unwrap_or_default()
    }

    /// Reads now which ports the app listens on. On a busy host that takes long enough to make the signal late.
    pub fn look_at_sockets(&self) {
        tree::descendants().iter().for_each(|stat| _ = self.sockets_before_signal.of(stat.pid));
    }

    pub(super) fn is_rehearsal(&self) -> bool {
        self.plan.launch.supervisor == Some(Supervisor::Check)
    }

    pub(super) fn record(&self, entry: Entry) {
        self.recording.iter().for_each(|recording| recording.record(entry.clone()));
    }

    /// Starts the app.
    ///
    /// # Errors
    /// A sentence, and the status that a shell would give: 127 for no such program, else 126.
    pub fn start(&self, signals: Signals) -> Result<App<'_>, (String, i32)> {
        // Orphans come to us rather than to init, so that we can reap, rescue and name them.
        let _ = nix::sys::prctl::set_child_subreaper(true);
        let mut command = self.command();
        // With a terminal the shell's job is us and the app together. Without one, the app has a group of its own,
        // so that a signal sent to our group reaches it once, through us.
        let shares_terminal = !self.is_rehearsal() && File::open("/dev/tty").is_ok();
        if !shares_terminal {
            command.process_group(0);
        }
        if self.is_rehearsal() {
            command.stdin(Stdio::null()).stdout(io::stderr());
        }
        // SAFETY: `restore` makes only async-signal-safe calls and does not allocate.
        unsafe { command.pre_exec(move || Ok(signals.restore()?)) };
        match command.spawn() {
            Ok(child) => Ok(App { pid: child.id(), signals, prepared: self, shares_terminal }),
            Err(error) => {
                self.recording.iter().for_each(|recording| recording.remove(true));
                // A search that met a closed directory ends in "permission denied", though nothing was found.
                let error = if is_missing_from_path(command.get_program()) { Errno::ENOENT.into() } else { error };
                let status = if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 };
                Err((format!("cannot start {}: {error}", command.get_program().display()), status))
            }
        }
    }

    fn command(&self) -> Command {
        let mut command = with_its_own_pid(&self.plan.command);
        for name in &self.plan.hidden_variables {
            command.env_remove(name);
        }
        match &self.recording {
            Ok(recording) => command.env(journal::PATH_VARIABLE, recording.path()),
            // A script that appends to the variable's file should not fail for our sake.
            Err(_) => command.env(journal::PATH_VARIABLE, "/dev/null"),
        };
        command.env(journal::OWNER_VARIABLE, std::process::id().to_string());
        command.envs(self.probe.iter().map(|probe| ("NODE_OPTIONS", &probe.node_options)));
        command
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

fn is_missing_from_path(program: &OsStr) -> bool {
    let lacks_it = |path: OsString| !std::env::split_paths(&path).any(|directory| directory.join(program).exists());
    !program.as_encoded_bytes().contains(&b'/') && std::env::var_os("PATH").is_some_and(lacks_it)
}

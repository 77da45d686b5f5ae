//! Opens the journal and installs the probes. Neither can keep the app from starting.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::Arc;

use anyhow::anyhow;

use super::probes::Probes;
use super::sockets::SocketTable;
use super::systemd::NotifyRelay;
use super::{AppJournal, entrypoint, identity, nesting, places, tree};
use crate::journal::{self, Entry, Event, Settings, Supervisor, Unobserved};
use crate::runtimes::tooling::{self, Invocation, Program, Tooling};

/// Tells the probes that they may look harder than they would in production.
const REHEARSAL_VARIABLE: &str = "LASTGASP_REHEARSAL";

/// Tells them of a stop signal beside SIGTERM and SIGINT.
const SIGNAL_VARIABLE: &str = "LASTGASP_JOURNAL_SIGNAL";

/// What to start, and what to call it.
#[derive(Debug)]
pub struct AppSpec {
    /// The program and its arguments.
    pub command: Vec<OsString>,
    pub service: Option<String>,
    pub version: Option<String>,
    /// The signal that stops this app, if that is not SIGTERM.
    pub stop_signal: Option<i32>,
    pub supervisor: Supervisor,
    pub settings: Settings,
    pub loads_probes: bool,
    /// Our own variables, which the app must not see.
    pub hidden_variables: Vec<OsString>,
}

/// An app with its journal and probes in place, as far as that worked.
pub struct Prepared {
    pub service: String,
    /// The runtime that the command seems to start.
    pub runtime: Option<&'static dyn Tooling>,
    pub journal: io::Result<Arc<AppJournal>>,
    pub stop_signal: i32,
    /// The app will load the probe of that runtime.
    pub has_probe: bool,
    /// Why the app gets no probe.
    pub probe_skipped: Option<anyhow::Error>,
    /// Why the journal is not where the user wanted it.
    pub warnings: Vec<String>,
    pub(super) invocation: Invocation,
    pub(super) hidden_variables: Vec<OsString>,
    pub(super) probes: Option<Probes>,
    pub(super) notify_relay: Option<NotifyRelay>,
    /// False where an outer supervisor counts the connections and takes the stacks.
    pub(super) watches_from_outside: bool,
    pub(super) sockets_before_signal: SocketTable,
}

impl AppSpec {
    /// The journal goes into `journals`, if that is given.
    pub fn prepare(self, journals: Option<&Path>) -> Prepared {
        let commands = entrypoint::commands(&self.command);
        let launch = identity::launch(&self, &commands);
        let rehearsal = self.supervisor == Supervisor::Check;

        let mut warnings = Vec::new();
        let passed_over =
            |path: &Path, error| warnings.push(format!("cannot keep the journal in {}: {error}", path.display()));
        let outer = if rehearsal { None } else { nesting::join_outer_journal() };
        let is_inner = outer.is_some();
        let outer_signal = if is_inner { std::env::var(SIGNAL_VARIABLE).ok() } else { None };
        let stop_signal = self.stop_signal.or_else(|| journal::signal_number(&outer_signal?));
        let journal = match outer {
            Some(file) => Ok(AppJournal::shared(file)),
            None => AppJournal::open(&launch, journals, places::directories(None), passed_over),
        };

        let mut prepared = Prepared {
            service: launch.service.unwrap_or_default(),
            runtime: commands.iter().find_map(|command| tooling::of(&Program::of_command(command))),
            journal: journal.map(Arc::new),
            stop_signal: stop_signal.unwrap_or(libc::SIGTERM),
            has_probe: false,
            probe_skipped: None,
            warnings,
            invocation: Invocation { arguments: self.command, rehearsal, ..Invocation::default() },
            hidden_variables: self.hidden_variables,
            probes: None,
            notify_relay: None,
            watches_from_outside: !is_inner || nesting::is_child_of_outer(),
            sockets_before_signal: SocketTable::default(),
        };
        prepared.set_variables();
        prepared.notify_relay = NotifyRelay::open(&mut prepared.invocation);
        if self.settings != Settings::default() {
            prepared.record(Event::Settings(self.settings));
        }
        let loaded = if self.loads_probes { prepared.load_probes(journals) } else { Err(anyhow!("--no-probe")) };
        if let Err(why) = loaded {
            if let Some(tooling) = prepared.runtime {
                let what = format!("the inside of {} processes", tooling.runtime().name);
                prepared.record_unobserved(&what, format!("no probe ({why:#})"));
            }
            prepared.probe_skipped = Some(why);
        }
        prepared
    }
}

impl Prepared {
    fn set_variables(&mut self) {
        let journal = self.journal.as_deref().ok();
        // A script that appends to the variable's file should not fail for our sake.
        self.invocation.set_variable(journal::PATH_VARIABLE, journal.map_or("/dev/null".as_ref(), AppJournal::path));
        self.invocation.set_variable(journal::START_VARIABLE, journal.map_or(0, AppJournal::start_offset).to_string());
        self.invocation.set_variable(journal::OWNER_VARIABLE, std::process::id().to_string());
        if self.stop_signal != libc::SIGTERM {
            self.invocation.set_variable(SIGNAL_VARIABLE, journal::signal_name(self.stop_signal));
        }
        if self.invocation.rehearsal {
            self.invocation.set_variable(REHEARSAL_VARIABLE, "1");
        }
    }

    fn load_probes(&mut self, journals: Option<&Path>) -> anyhow::Result<()> {
        anyhow::ensure!(self.journal.is_ok(), "there is no journal");
        let probes = Probes::install(places::directories(journals.and_then(Path::parent)))?;
        self.has_probe = self.probes.insert(probes).load(&mut self.invocation, self.runtime)?;
        Ok(())
    }

    /// Has the report say that `what` was not watched or not used.
    pub fn record_unobserved(&self, what: &str, why: String) {
        self.record(Event::Unobserved(Unobserved { what: what.to_owned(), why, ..Unobserved::default() }));
    }

    fn record(&self, event: Event) {
        if let Ok(journal) = &self.journal {
            journal.record(Entry::now(event));
        }
    }

    /// Reads now which ports the app listens on. On a busy host that takes long enough to make the signal late.
    pub fn look_at_sockets(&self) {
        tree::descendants().iter().for_each(|stat| _ = self.sockets_before_signal.of(stat.pid));
    }

    /// Puts back what a cleaner of temporary files has deleted.
    pub(super) fn restore_files(&self) {
        if self.probes.as_ref().is_some_and(|probes| probes.restore().is_ok()) {
            self.journal.iter().for_each(|journal| journal.restore_path());
        }
    }
}

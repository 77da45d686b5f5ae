//! A runner's settings.

use std::ffi::OsString;
use std::os::unix::process::parent_id;
use std::panic::Location;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::engine::{Engine, Timing, bounded};
use super::phase::{Phases, Rules};
use super::recorder::{Identity, Output, Recorder};
use super::{Error, Phase, Runner, process};
use crate::journal::{OWNER_VARIABLE, PATH_VARIABLE};

/// Configures a [`Runner`]. A mistake, such as an unknown phase, is reported by [`start`](Self::start).
///
/// ```
/// # use std::time::Duration;
/// # use lastgasp::{Phase, Runner};
/// const PLUGINS: Phase = Phase::new("plugins");
///
/// let runner = Runner::builder()
///     .service("bot-host")
///     .phase_before(Phase::TRAFFIC, PLUGINS)
///     .timeout(PLUGINS, Duration::from_secs(8))
///     .reserve(Phase::RESOURCES, Duration::from_secs(3))
///     .start()?;
/// # Ok::<(), lastgasp::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "nothing happens until `start`"]
pub struct Builder {
    service: Option<String>,
    version: Option<String>,
    timing: Timing,
    phases: Phases,
    journal: Option<PathBuf>,
    reads_environment: bool,
    pub(crate) registry: Option<prometheus::Registry>,
    mistake: Option<Error>,
}

impl Builder {
    pub(super) fn new() -> Self {
        let deadline = Duration::from_secs(10);
        Self {
            service: None,
            version: None,
            timing: Timing { deadline, drain_delay: Duration::ZERO, deadline_status: 1, owns_process: true },
            phases: Phases::default(),
            journal: None,
            reads_environment: true,
            registry: None,
            mistake: None,
        }
    }

    /// Names the service. The default is `LASTGASP_SERVICE`, then `OTEL_SERVICE_NAME`, then the program's name.
    pub fn service(self, name: impl Into<String>) -> Self {
        Self { service: Some(name.into()), ..self }
    }

    /// The service's version, for reports: usually `env!("CARGO_PKG_VERSION")`.
    pub fn version(self, version: impl Into<String>) -> Self {
        Self { version: Some(version.into()), ..self }
    }

    /// Ends the process this long after the drain delay, whatever it is doing. The default is 10 s.
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.timing.deadline = bounded(deadline);
        self
    }

    /// The exit status at the deadline. The default is 1.
    pub fn deadline_status(mut self, status: u8) -> Self {
        self.timing.deadline_status = status;
        self
    }

    /// Keeps serving this long after readiness has gone off, while load balancers catch up. The default is none.
    pub fn drain_delay(mut self, delay: Duration) -> Self {
        self.timing.drain_delay = bounded(delay);
        self
    }

    /// Adds the phase `new` just before `existing`.
    pub fn phase_before(self, existing: Phase, new: Phase) -> Self {
        self.edit(|phases| phases.insert(phases.position(existing)?, new))
    }

    /// Adds the phase `new` just after `existing`.
    pub fn phase_after(self, existing: Phase, new: Phase) -> Self {
        self.edit(|phases| phases.insert(phases.position(existing)? + 1, new))
    }

    /// Runs the steps and scopes of `phase` one at a time, in the order of their registration.
    pub fn in_order(self, phase: Phase) -> Self {
        self.edit_phase(phase, |rules| rules.in_order = true)
    }

    /// Limits `phase`. When its time is up, its running steps time out, the rest are skipped, and the next one starts.
    pub fn timeout(self, phase: Phase, timeout: Duration) -> Self {
        self.edit_phase(phase, |rules| rules.timeout = Some(bounded(timeout)))
    }

    /// Keeps this much of the deadline for `phase`: earlier phases time out rather than use it.
    ///
    /// By default [`Phase::RESOURCES`] keeps a fifth, and the others share a quarter. A phase without steps keeps none.
    pub fn reserve(self, phase: Phase, reserve: Duration) -> Self {
        self.edit_phase(phase, |rules| rules.reserve = Some(bounded(reserve)))
    }

    /// Writes the journal to this file, or to a new file in this directory. The default is `LASTGASP_JOURNAL`.
    pub fn journal(self, path: impl AsRef<Path>) -> Self {
        Self { journal: Some(path.as_ref().to_owned()), ..self }
    }

    /// Takes no setting from the environment, so that no journal is written or shipped unless the code asks for it.
    pub fn ignore_environment(self) -> Self {
        Self { reads_environment: false, ..self }
    }

    /// Makes a runner for a test, or for one part of a program. Any number of these may exist.
    ///
    /// It claims no signal, ignores the environment and never ends the process: at the deadline
    /// [`Runner::wait`] returns, with the steps that were still running marked as abandoned.
    pub fn embedded(mut self) -> Self {
        self.timing.owns_process = false;
        self.ignore_environment()
    }

    fn edit(mut self, edit: impl FnOnce(&mut Phases) -> Result<(), Error>) -> Self {
        self.mistake = self.mistake.or(edit(&mut self.phases).err());
        self
    }

    fn edit_phase(self, phase: Phase, edit: impl FnOnce(&mut Rules)) -> Self {
        self.edit(|phases| phases.position(phase).map(|position| edit(&mut phases.0[position])))
    }

    /// A variable's value, unless it is empty or the environment is to be ignored.
    pub(crate) fn variable(&self, name: &str) -> Option<OsString> {
        std::env::var_os(name).filter(|value| self.reads_environment && !value.is_empty())
    }

    /// Where the journal was asked to go.
    pub(crate) fn journal_path(&self) -> Option<PathBuf> {
        self.journal.clone().or_else(|| self.variable(PATH_VARIABLE).map(PathBuf::from))
    }

    /// Whether another process frames and ships the journal.
    pub(crate) fn is_supervised(&self) -> bool {
        self.supervisor().is_some()
    }

    /// That process's id.
    fn supervisor(&self) -> Option<OsString> {
        self.variable(OWNER_VARIABLE).filter(|_| self.journal.is_none())
    }

    fn identity(&self) -> Identity {
        let program = || Some(std::env::current_exe().ok()?.file_name()?.to_owned());
        let found = self.variable("LASTGASP_SERVICE").or_else(|| self.variable("OTEL_SERVICE_NAME")).or_else(program);
        let service = self.service.clone().or(found.map(|name| name.to_string_lossy().into_owned()));
        let service = service.unwrap_or_else(|| "unknown_service".to_owned());
        let may_be_helper = self.supervisor().is_some_and(|pid| pid != parent_id().to_string().as_str());
        Identity { service, version: self.version.clone(), supervised: self.is_supervised(), may_be_helper }
    }

    /// Starts the runner. `open` is not called for one that joins an earlier owner of the signals.
    pub(crate) fn start_with(
        mut self,
        at: &'static Location<'static>,
        open: impl FnOnce(&Self) -> Result<Option<Output>, Error>,
    ) -> Result<Runner, Error> {
        self.mistake.take().map_or(Ok(()), Err)?;
        self.phases.share(self.timing.deadline)?;
        let start = || {
            let recorder = Recorder::new(open(&self)?, self.identity(), &self.timing);
            Ok(Runner::new(Engine::start(self.timing, &self.phases, recorder)?))
        };
        if self.timing.owns_process { process::claim(at, &self.phases, start) } else { start() }
    }
}

//! A runner's settings.

use std::ffi::OsString;
use std::fmt;
use std::os::unix::process::parent_id;
use std::panic::Location;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::engine::{Engine, Timing, bounded};
use super::log::{Hearers, Log, StepCallback};
use super::phase::{Phases, Rules};
use super::recorder::{JOURNAL_PATIENCE, Recorder, RunnerIdentity};
use super::spans::Spans;
use super::standalone::{Audience, Outlet, PUSH_VARIABLE};
use super::{Disposal, Error, Phase, Runner, process, signals};
use crate::journal::{OWNER_VARIABLE, PATH_VARIABLE, START_VARIABLE};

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
#[must_use = "nothing happens until `run` or `start`"]
pub struct Builder {
    service: Option<String>,
    version: Option<String>,
    timing: Timing,
    phases: Phases,
    journal: Option<PathBuf>,
    reads_environment: bool,
    registry: Option<prometheus::Registry>,
    signals: Vec<i32>,
    callbacks: Vec<StepCallback>,
    mistake: Option<Error>,
}

impl fmt::Debug for Builder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut builder = formatter.debug_struct("Builder");
        builder.field("timing", &self.timing).field("phases", &self.phases).finish_non_exhaustive()
    }
}

impl Builder {
    pub(super) fn new() -> Self {
        let deadline = Duration::from_secs(10);
        Self {
            service: None,
            version: None,
            timing: Timing {
                deadline,
                drain_delay: Duration::ZERO,
                deadline_status: 1,
                owns_process: true,
                cancels_start_up: false,
            },
            phases: Phases::default(),
            journal: None,
            reads_environment: true,
            registry: None,
            signals: vec![libc::SIGTERM, libc::SIGINT],
            callbacks: Vec::new(),
            mistake: None,
        }
    }

    /// Names the service. The default is `LASTGASP_SERVICE`, `OTEL_SERVICE_NAME`, `DD_SERVICE` or the program's name.
    pub fn service(self, name: impl Into<String>) -> Self {
        Self { service: Some(name.into()), ..self }
    }

    /// The service's version, for reports: usually `env!("CARGO_PKG_VERSION")`.
    ///
    /// The default is `LASTGASP_SERVICE_VERSION` or `DD_VERSION`.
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
    /// By default a phase keeps what its steps' timeouts declare. Where none is declared, [`Phase::RESOURCES`] keeps a
    /// fifth of the deadline and any other phase a twentieth. A phase without steps keeps none.
    pub fn reserve(self, phase: Phase, reserve: Duration) -> Self {
        self.edit_phase(phase, |rules| rules.reserve = Some(bounded(reserve)))
    }

    /// Begins the shutdown on these signals, in place of SIGTERM and SIGINT.
    ///
    /// It takes numbers, such as `libc::SIGQUIT`, or tokio's `SignalKind`.
    pub fn signals(mut self, signals: impl IntoIterator<Item: Into<i32>>) -> Self {
        self.signals = signals.into_iter().map(Into::into).collect();
        self.signals.sort_unstable();
        self.signals.dedup();
        let forbidden = self.signals.iter().find(|&&signal| !signals::can_be_handled(signal));
        self.mistake = self.mistake.or(forbidden.map(|&signal| Error::Signal(signal)));
        self
    }

    /// Calls `callback` after each step has ended, in a shutdown or a reload, such as to record a metric.
    ///
    /// The calls come one at a time on a thread of the runner's, and before [`Runner::flush_telemetry`] and the end
    /// of [`Runner::wait`]. No step waits for them.
    pub fn on_step_end(mut self, callback: impl Fn(Disposal) + Send + Sync + 'static) -> Self {
        self.callbacks.push(Arc::new(callback));
        self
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
    ///
    /// In a test whose tokio clock is paused, it keeps that clock's time.
    pub fn embedded(mut self) -> Self {
        self.timing.owns_process = false;
        self.ignore_environment()
    }

    /// Adds the `lastgasp_*` metrics of this process to the app's registry.
    ///
    /// Starts and signal owners are there from the start, each dispose once it has ended, and the shutdown once
    /// [`Runner::wait`] returns. A scrape rarely comes that late, so push the registry then, or use `LASTGASP_PUSH`.
    pub fn metrics(self, registry: &prometheus::Registry) -> Self {
        Self { registry: Some(registry.clone()), ..self }
    }

    /// Starts the runner, which takes the signals from now on. It needs no runtime yet.
    ///
    /// Only a shutdown runs the steps, so an error during start-up disposes nothing. [`run`](Self::run) does.
    ///
    /// A process has one shutdown. A second runner that claims the signals becomes a handle on the first, whose
    /// settings stay in force, and the report names both places as `multiple-owners`.
    ///
    /// A journal that cannot be opened, or a bad `LASTGASP_PUSH`, is mentioned on stderr. The runner works without them.
    ///
    /// # Errors
    /// When the settings contradict each other, the registry has a runner already, the process has shut down, or the
    /// system refuses a thread or a signal handler.
    #[track_caller]
    pub fn start(self) -> Result<Runner, Error> {
        self.start_at(Location::caller(), false)
    }

    pub(super) fn start_at(mut self, at: &'static Location<'static>, cancels_start_up: bool) -> Result<Runner, Error> {
        self.timing.cancels_start_up = cancels_start_up;
        self.mistake.take().map_or(Ok(()), Err)?;
        self.phases.share(self.timing.deadline)?;
        let start = || {
            let recorder = Recorder::start(Outlet::open(self.audience())?, self.identity(), &self.timing)?;
            let log = Log::start(Hearers {
                subscriber: Spans::current_subscriber(),
                callbacks: self.callbacks.clone(),
                uses_stderr: self.timing.owns_process,
                is_reported: recorder.identity.supervised && !recorder.identity.may_be_helper,
            })?;
            Ok(Runner { engine: Engine::start(self.timing, &self.phases, recorder, log)? })
        };
        let runner =
            if self.timing.owns_process { process::claim(at, &self.phases, &self.signals, start)? } else { start()? };
        runner.engine.recorder.flush(JOURNAL_PATIENCE);
        Ok(runner)
    }

    fn edit(mut self, edit: impl FnOnce(&mut Phases) -> Result<(), Error>) -> Self {
        self.mistake = self.mistake.or(edit(&mut self.phases).err());
        self
    }

    fn edit_phase(self, phase: Phase, edit: impl FnOnce(&mut Rules)) -> Self {
        self.edit(|phases| phases.position(phase).map(|position| edit(&mut phases.0[position])))
    }

    /// A variable's value, unless it is empty or the environment is to be ignored.
    fn variable(&self, name: &str) -> Option<OsString> {
        std::env::var_os(name).filter(|value| self.reads_environment && !value.is_empty())
    }

    fn text_variable(&self, name: &str) -> Option<String> {
        Some(self.variable(name)?.to_string_lossy().into_owned())
    }

    /// The id of the supervisor that writes this journal's `launch` and `exit`, if there is one.
    fn supervisor(&self) -> Option<String> {
        if self.journal.is_some() { None } else { self.text_variable(OWNER_VARIABLE) }
    }

    fn audience(&self) -> Audience<'_> {
        let is_supervised = self.supervisor().is_some();
        let start = self.text_variable(START_VARIABLE).and_then(|offset| offset.parse().ok());
        Audience {
            path: self.journal.clone().or_else(|| self.variable(PATH_VARIABLE).map(PathBuf::from)),
            hub: if is_supervised { None } else { self.text_variable(PUSH_VARIABLE) },
            registry: self.registry.as_ref(),
            supervisor_start: is_supervised.then_some(start.unwrap_or(0)),
        }
    }

    fn identity(&self) -> RunnerIdentity {
        let program = || Some(std::env::current_exe().ok()?.file_name()?.to_string_lossy().into_owned());
        let first_set = |names: &[&str]| names.iter().find_map(|name| self.text_variable(name));
        let named = first_set(&["LASTGASP_SERVICE", "OTEL_SERVICE_NAME", "DD_SERVICE"]);
        let supervisor = self.supervisor();
        RunnerIdentity {
            service: self.service.clone().or(named).or_else(program).unwrap_or_else(|| "unknown_service".to_owned()),
            version: self.version.clone().or_else(|| first_set(&["LASTGASP_SERVICE_VERSION", "DD_VERSION"])),
            supervised: supervisor.is_some(),
            may_be_helper: supervisor.is_some_and(|pid| pid != parent_id().to_string()),
        }
    }
}

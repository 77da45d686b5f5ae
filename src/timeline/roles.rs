//! Which runtime each process has, and which part it plays in the service.

use std::collections::HashMap;

use crate::journal::{Ancestor, Entry, Event, Probe};
use crate::runtimes::{Runtime, UNKNOWN, launchers, node, rust};

/// A probed process's part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProcessRole<'a> {
    /// It only starts the app, and has this name.
    Launcher(&'a str),
    /// Only launchers stand above it.
    Main,
    /// The app started it.
    Helper,
}

/// What is known of each process so far.
#[derive(Debug, Default)]
pub(super) struct Roles {
    runtimes: HashMap<Option<u32>, &'static Runtime>,
    /// The process that wrote `launch` with no supervisor. A probe's ancestors stop short of it.
    root: Option<u32>,
    root_is_app: bool,
}

impl Roles {
    pub(super) fn of(entries: &[Entry]) -> Self {
        let mut roles = Self::default();
        for (line, Entry { event, pid, .. }) in entries.iter().enumerate() {
            match event {
                Event::Launch(launch) if line == 0 && launch.supervisor.is_none() => roles.root = *pid,
                Event::Probe(probe) => {
                    roles.root_is_app |= *pid == roles.root && roles.role(*pid, probe) == ProcessRole::Main;
                    roles.runtimes.insert(*pid, probe.runtime.as_deref().map_or(&node::RUNTIME, Runtime::with_id));
                }
                Event::Listener(listener) if listener.runner => roles.suppose(*pid, &rust::RUNTIME),
                Event::Process(process) => {
                    let by_name = || Runtime::of_program(&process.name);
                    roles.suppose(*pid, process.runtime.as_deref().map_or_else(by_name, Runtime::with_id));
                }
                _ => {}
            }
        }
        roles
    }

    fn suppose(&mut self, pid: Option<u32>, runtime: &'static Runtime) {
        if runtime.is_known() {
            self.runtimes.entry(pid).or_insert(runtime);
        }
    }

    pub(super) fn runtime(&self, pid: Option<u32>) -> &'static Runtime {
        self.runtimes.get(&pid).unwrap_or(&&UNKNOWN)
    }

    pub(super) fn role<'a>(&self, pid: Option<u32>, probe: &'a Probe) -> ProcessRole<'a> {
        if let Some(name) = probe.launcher.as_deref().or_else(|| launchers::tool_of_script(probe.script.as_deref()?)) {
            return ProcessRole::Launcher(name);
        }
        // A watcher restarts the app by signalling it, which is no shutdown of the service.
        let is_app =
            |above: &Ancestor| above.watch || launchers::classify(&above.program, above.script.as_deref()).is_none();
        let is_below_an_app = self.root_is_app && pid != self.root || probe.ancestors.iter().any(is_app);
        if probe.helper || probe.forked || is_below_an_app { ProcessRole::Helper } else { ProcessRole::Main }
    }
}

//! What differs from one language's runtime to the next. Each has a folder, and is one value of [`Runtime`].

mod advice;
#[cfg(feature = "cli")]
mod dumps;
pub mod go;
pub mod jvm;
pub mod launchers;
pub mod node;
#[cfg(feature = "cli")]
pub mod program;
pub mod python;
pub mod rust;
#[cfg(feature = "cli")]
pub mod tooling;

pub use advice::Advice;

/// Every runtime that we know.
pub static ALL: &[&Runtime] = &[&node::RUNTIME, &python::RUNTIME, &jvm::RUNTIME, &go::RUNTIME, &rust::RUNTIME];

/// What the rules need to know of a runtime. They ask this, and never its name.
#[derive(Clone, Copy, Debug)]
pub struct Runtime {
    /// As journals spell it.
    pub id: &'static str,
    /// As sentences spell it.
    pub name: &'static str,
    /// The names that its processes go by.
    pub programs: &'static [&'static str],
    pub handlers: HandlerModel,
    pub unhandled: Unhandled,
    /// Its handlers run on an event loop, which synchronous work can block.
    pub has_event_loop: bool,
    pub sees: Sees,
    /// Its tools that only start an app.
    pub launchers: &'static [&'static str],
    /// Packages that listen only to pass the signal on, or to stand in for its default action.
    pub passive_packages: &'static [&'static str],
    /// Packages that listen only to flush telemetry. One that ends in `/` or `.` stands for all below it.
    pub telemetry_packages: &'static [&'static str],
    /// Hooks that their framework means to run while requests still do.
    pub early_hooks: &'static [&'static str],
    pub closed_errors: &'static [ClosedError],
    /// Its own wording, where that is better than the general one.
    pub advice: &'static [(Advice, &'static str)],
}

/// What happens when a signal has several handlers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HandlerModel {
    /// Each runs, one after the other.
    AllRun,
    /// A signal has one handler, and a new one displaces it.
    LastWins,
    /// Hooks run at the same time, by design.
    SideBySide,
}

/// What a process with no handler of the app's does at a stop signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unhandled {
    /// It dies of the signal.
    Dies,
    /// The runtime runs its hooks, and exits with the status that the signal would give.
    Exits,
}

/// What a runtime's probe can see, beyond signals and their listeners.
#[derive(Clone, Copy, Debug)]
pub struct Sees {
    /// Its steps are hooks that the app's author has put before or after the drain.
    pub order_of_hooks: bool,
    /// It times clean-up that is not wrapped in a helper of ours.
    pub unmarked_cleanup: bool,
}

/// What a client throws when it is used after its close.
#[derive(Debug)]
pub struct ClosedError {
    pub text: &'static str,
    /// With this in it too, the error has another cause.
    pub unless: Option<&'static str>,
    /// The components whose close causes it.
    pub clients: &'static [&'static str],
}

/// Any other program. It may still write its own steps.
pub static UNKNOWN: Runtime = Runtime {
    id: "",
    name: "",
    programs: &[],
    handlers: HandlerModel::AllRun,
    unhandled: Unhandled::Dies,
    has_event_loop: false,
    sees: Sees { order_of_hooks: true, unmarked_cleanup: false },
    launchers: &[],
    passive_packages: &[],
    telemetry_packages: &[],
    early_hooks: &[],
    closed_errors: &[],
    advice: &[],
};

impl Runtime {
    pub fn with_id(id: &str) -> &'static Self {
        ALL.iter().find(|runtime| runtime.id == id).unwrap_or(&&UNKNOWN)
    }

    /// The runtime of a process that goes by `name`.
    pub fn of_program(name: &str) -> &'static Self {
        ALL.iter().find(|runtime| runtime.programs.contains(&name)).unwrap_or(&&UNKNOWN)
    }

    pub fn is_known(&self) -> bool {
        !self.id.is_empty()
    }

    pub fn is_passive(&self, package: Option<&str>) -> bool {
        is_among(package, self.passive_packages)
    }

    pub fn is_telemetry(&self, package: Option<&str>) -> bool {
        is_among(package, self.telemetry_packages)
    }

    /// What to do about a fault in this runtime.
    pub fn advise(&self, advice: Advice) -> &'static str {
        self.advice.iter().find(|(topic, _)| *topic == advice).map_or(advice.in_general(), |(_, text)| text)
    }
}

fn is_among(package: Option<&str>, names: &[&str]) -> bool {
    let Some(package) = package else { return false };
    names.iter().any(|name| package == *name || name.ends_with(['/', '.']) && package.starts_with(name))
}

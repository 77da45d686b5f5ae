//! CPython, which is watched by a `sitecustomize` module.

mod advice;
#[cfg(feature = "cli")]
mod command;
#[cfg(feature = "cli")]
mod dump;
#[cfg(feature = "cli")]
mod files;
#[cfg(feature = "cli")]
mod tooling;

#[cfg(feature = "cli")]
pub use tooling::PythonTooling;

use super::{HandlerModel, Runtime, Sees, UNKNOWN};

pub static RUNTIME: Runtime = Runtime {
    id: "python",
    name: "Python",
    programs: &["python", "python3"],
    handlers: HandlerModel::LastWins,
    // The probe finds its steps by itself, and any of them may be the drain.
    sees: Sees { order_of_hooks: false, unmarked_cleanup: true },
    launchers: &["uv", "uvx", "poetry", "pipenv", "pdm", "hatch"],
    telemetry_packages: &["opentelemetry", "sentry_sdk", "ddtrace", "newrelic", "elasticapm"],
    advice: advice::ADVICE,
    ..UNKNOWN
};

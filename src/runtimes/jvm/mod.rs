//! The JVM, which is watched by an agent, and by thread dumps from outside.

mod advice;
#[cfg(all(feature = "cli", target_os = "linux"))]
mod attach;
#[cfg(feature = "cli")]
mod command_line;
#[cfg(feature = "cli")]
mod dump;
#[cfg(feature = "cli")]
mod hazards;
#[cfg(feature = "cli")]
mod roles;
#[cfg(feature = "cli")]
mod tooling;

#[cfg(feature = "cli")]
pub use tooling::JvmTooling;

use super::{HandlerModel, Runtime, Sees, UNKNOWN, Unhandled};

pub static RUNTIME: Runtime = Runtime {
    id: "jvm",
    name: "JVM",
    programs: &["java"],
    handlers: HandlerModel::SideBySide,
    unhandled: Unhandled::Exits,
    sees: Sees { order_of_hooks: false, unmarked_cleanup: true },
    // As agent/lastgasp/libraries.txt spells them.
    passive_packages: &[
        "java",
        "jdk",
        "sun",
        "ch.qos.logback",
        "com.intellij.rt",
        "org.apache.juli",
        "org.apache.log4j",
        "org.apache.logging",
        "org.jacoco",
    ],
    telemetry_packages: &[
        "co.elastic.apm",
        "com.newrelic",
        "datadog",
        "io.micrometer",
        "io.opentelemetry",
        "io.sentry",
    ],
    advice: advice::ADVICE,
    ..UNKNOWN
};

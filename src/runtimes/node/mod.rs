//! Node.js, which is watched by a preload.

mod advice;
#[cfg(feature = "cli")]
mod bundle;
#[cfg(feature = "cli")]
mod hazards;
#[cfg(feature = "cli")]
mod start_texts;
#[cfg(feature = "cli")]
mod tooling;

#[cfg(feature = "cli")]
pub use bundle::source;
#[cfg(feature = "cli")]
pub use tooling::NodeTooling;

use super::{ClosedError, Runtime, UNKNOWN};

pub static RUNTIME: Runtime = Runtime {
    id: "node",
    name: "Node",
    programs: &["node", "nodejs", "MainThread", "node-MainThread"],
    has_event_loop: true,
    launchers: &["npm", "npx", "pnpm", "yarn", "corepack", "tsx", "cross-env", "dotenv", "dotenvx", "nest"],
    passive_packages: &[
        "signal-exit",
        "when-exit",
        "tsx",
        "npm",
        "@npmcli/run-script",
        "pnpm",
        "yarn",
        "foreground-child",
        "cross-env",
    ],
    telemetry_packages: &["@opentelemetry/", "@sentry/", "dd-trace", "newrelic", "elastic-apm-node"],
    early_hooks: &["beforeApplicationShutdown"],
    closed_errors: &[
        // Prisma's client cannot be seen as an ES module, but its pool can.
        ClosedError { text: "P2028", unless: Some("timeout"), clients: &["prisma", "pg pool"] },
        ClosedError { text: "after calling end", unless: None, clients: &["pg pool"] },
        ClosedError { text: "Client was closed", unless: None, clients: &["pg client"] },
        ClosedError { text: "Connection is closed", unless: None, clients: &["ioredis"] },
    ],
    advice: advice::ADVICE,
    ..UNKNOWN
};

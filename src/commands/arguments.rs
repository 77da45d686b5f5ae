//! The list of commands. Each one's flags are in its own module.

use clap::{Parser, Subcommand};

const HELP: &str = "\
Start with `lastgasp demo`, then try your own app with `lastgasp check -- node app.js`.

Each flag is also a variable: --lost-after is LASTGASP_LOST_AFTER.
Durations read 500ms, 10s or '1m 30s'.";

/// Times each step of a service's shutdown, names the fault with its fix, and gets it to Prometheus.
#[derive(Parser)]
#[command(name = "lastgasp", version, after_help = HELP, mut_subcommands = without_values)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub(super) command: Command,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Start and stop a small built-in service in four ways, print the reports, and serve them
    #[cfg(target_os = "linux")]
    Demo(super::demo::DemoArguments),
    #[cfg(target_os = "linux")]
    #[command(hide = true)]
    DemoService(super::demo::DemoServiceArguments),
    /// Be a service's entrypoint: pass signals on, record its shutdown and report it
    #[cfg(target_os = "linux")]
    Run(super::run::RunArguments),
    /// Rehearse a shutdown: start the app, put work in flight, signal it and report
    #[cfg(target_os = "linux")]
    Check(super::check::CheckArguments),
    /// Be the hub that counts shutdowns and serves their metrics, or with --watch a sidecar
    Serve(super::serve::ServeArguments),
    /// Print the report of a journal
    Report(super::report::ReportArguments),
    /// Print a runtime's probe, for apps that `run` does not start
    Probe(super::probe::ProbeArguments),
    /// Copy this program to DIR/lastgasp
    Install(super::install::InstallArguments),
    /// Print a completion script for a shell
    Completions(super::completions::CompletionsArguments),
}

/// Help names each flag's variable but not its value, which may be a URL with a password.
fn without_values(command: clap::Command) -> clap::Command {
    command.mut_args(|flag| flag.hide_env_values(true))
}

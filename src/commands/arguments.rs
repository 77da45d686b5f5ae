//! The commands that work on every platform.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};

use super::help;
use super::output::Output;
use super::values::{duration, positive_duration};

pub(super) const DEFAULT_ADDRESS: &str = "127.0.0.1:9477";

/// Times each step of a service's shutdown, names the fault with its fix, and gets it to Prometheus.
#[derive(Parser)]
#[command(name = "lastgasp", version, after_help = help::MAIN, mut_subcommands = help::without_values)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub(super) command: Command,
}

#[derive(Subcommand)]
pub(super) enum Command {
    #[cfg(target_os = "linux")]
    #[command(flatten)]
    Supervising(super::supervising::Supervising),
    /// Be the hub that counts shutdowns and serves their metrics, or with --watch a sidecar
    #[command(after_help = help::SERVE)]
    Serve(Serve),
    /// Print the report of a journal
    #[command(after_help = help::REPORT)]
    Report {
        #[command(flatten)]
        output: Output,
        /// The journal file
        journal: PathBuf,
    },
    /// Print the Node preload, for apps that `run` does not start
    #[command(after_help = help::PROBE)]
    Probe {
        /// Write it to this file, for an image that has no shell
        #[arg(long, env = "LASTGASP_OUT", value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Print a completion script for a shell
    #[command(after_help = help::COMPLETIONS)]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub(super) struct Serve {
    /// The address to serve on. Off loopback a hub needs LASTGASP_TOKEN
    #[arg(long, env = "LASTGASP_LISTEN", value_name = "ADDR", default_value = DEFAULT_ADDRESS)]
    pub(super) listen: String,
    /// Where the store is kept [default: ~/.local/state/lastgasp, or .lastgasp in the watched directory]
    #[arg(long, env = "LASTGASP_STATE_DIR", value_name = "DIR")]
    pub(super) state_dir: Option<PathBuf>,
    /// Follow the *.jsonl journals in this directory
    #[arg(long, env = "LASTGASP_WATCH", value_name = "DIR")]
    pub(super) watch: Option<PathBuf>,
    /// Send the watched journals to this hub, which then counts them
    #[arg(long, env = "LASTGASP_PUSH", value_name = "URL", requires = "watch")]
    pub(super) push: Option<String>,
    /// After SIGTERM, wait up to this long for the final figures to be scraped
    #[arg(long, env = "LASTGASP_LINGER", value_name = "D", value_parser = duration)]
    pub(super) linger: Option<Duration>,
    /// Close a shutdown as lost after this much silence
    #[arg(long, env = "LASTGASP_LOST_AFTER", value_name = "D", value_parser = positive_duration, default_value = "30s")]
    pub(super) lost_after: Duration,
}

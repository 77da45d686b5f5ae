//! The flags of `lastgasp run`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use crate::commands::app_arguments::AppArguments;
use crate::commands::values::{duration, positive_duration};
use crate::commands::variables::BadVariable;
use crate::journal::{Settings, Supervisor};
use crate::supervisor::{AppSpec, Policy};

const HELP: &str = "\
Exits with the app's status. LASTGASP_TOKEN is the hub's secret, and LASTGASP_JOURNAL a file or
directory to keep the journal in.

Example:
  lastgasp run --push http://lastgasp:9477 -- node app.js";

// Addresses are still text here: a bad one must not keep the app from starting.
#[derive(Args)]
#[command(override_usage = "lastgasp run [OPTIONS] -- <CMD>...", after_help = HELP)]
pub(in crate::commands) struct RunArguments {
    /// Send the journal to this hub as it grows
    #[arg(long, env = "LASTGASP_PUSH", value_name = "URL")]
    pub(super) push: Option<String>,
    /// Serve /metrics, /healthz and /readyz on this address
    #[arg(long, env = "LASTGASP_LISTEN", value_name = "ADDR")]
    pub(super) listen: Option<String>,
    /// Keep totals and undelivered journals here for the next start
    #[arg(long, env = "LASTGASP_STATE_DIR", value_name = "DIR")]
    pub(super) state_dir: Option<PathBuf>,
    /// After the shutdown, wait up to this long for the final figures to be scraped
    #[arg(long, env = "LASTGASP_LINGER", value_name = "D", value_parser = duration)]
    pub(super) linger: Option<Duration>,
    /// The app's own readiness URL, which /readyz follows
    #[arg(long, env = "LASTGASP_READY", value_name = "URL")]
    pub(super) ready: Option<String>,
    /// Keep the stop signal from the app for this long, with /readyz at 503
    #[arg(long, env = "LASTGASP_DRAIN_DELAY", value_name = "D", value_parser = duration)]
    pub(super) drain_delay: Option<Duration>,
    /// Kill the app's processes this long after the drain delay [default: never]
    #[arg(long, env = "LASTGASP_DEADLINE", value_name = "D", value_parser = positive_duration)]
    pub(super) deadline: Option<Duration>,
    /// The platform's grace period. The report warns if the drain delay and the deadline do not fit in it
    #[arg(long, env = "LASTGASP_GRACE", value_name = "D", value_parser = duration)]
    pub(super) grace: Option<Duration>,
    /// Write the JSON report to this file
    #[arg(long, env = "LASTGASP_REPORT", value_name = "FILE")]
    pub(super) report: Option<PathBuf>,
    #[command(flatten)]
    app: AppArguments,
    #[arg(skip)]
    pub(in crate::commands) bad_variables: Vec<BadVariable>,
}

impl RunArguments {
    pub(super) fn spec(&self) -> AppSpec {
        let seconds = |time: Option<Duration>| time.map(|time| time.as_secs_f64());
        let settings = Settings {
            grace: seconds(self.grace),
            drain_delay: seconds(self.drain_delay),
            deadline: seconds(self.deadline),
            ..Settings::default()
        };
        self.app.spec(Supervisor::Run, settings)
    }

    pub(super) fn policy(&self) -> Policy {
        Policy { drain_delay: self.drain_delay.unwrap_or_default(), deadline: self.deadline, ..Policy::default() }
    }

    pub(super) fn linger(&self) -> Option<Duration> {
        self.linger.filter(|time| !time.is_zero())
    }

    /// A sentence for each flag that can do nothing beside the others.
    pub(super) fn idle_flags(&self) -> Vec<&'static str> {
        let mut sentences = Vec::new();
        if self.ready.is_some() && self.listen.is_none() {
            sentences.push("--ready does nothing without --listen");
        }
        if self.linger().is_some() && self.push.is_some() {
            sentences.push("--linger does nothing with --push: the figures are on the hub");
        } else if self.linger().is_some() && self.listen.is_none() {
            sentences.push("--linger does nothing without --listen");
        }
        sentences
    }
}

//! The flags of `lastgasp check`.

use std::time::Duration;

use clap::Args;
use hyper::Uri;

use super::requests::Target;
use crate::commands::app_arguments::AppArguments;
use crate::commands::output::Output;
use crate::commands::values::{duration, positive_duration};
use crate::delivery::parse_url;

const HELP: &str = "\
Exits 0, 1 on a finding, or 2 when the app never became ready, ended before the signal, or could not be verified.

Example:
  lastgasp check --request 'GET http://127.0.0.1:3000/slow' -- node app.js";

#[derive(Args)]
#[command(override_usage = "lastgasp check [OPTIONS] -- <CMD>...", after_help = HELP)]
pub(in crate::commands) struct CheckArguments {
    /// Wait until this URL answers [default: wait for a listening port, or until the app is idle]
    #[arg(long, env = "LASTGASP_READY", value_name = "URL", value_parser = parse_url)]
    pub(super) ready: Option<Uri>,
    /// Give up when the app is not ready after this long
    #[arg(long, env = "LASTGASP_READY_TIMEOUT", value_name = "D", value_parser = positive_duration, default_value = "30s")]
    pub(super) ready_timeout: Duration,
    /// Have this request in flight, on a connection that is then held open. May be repeated
    #[arg(long, env = "LASTGASP_REQUEST", value_name = "'METHOD URL'")]
    pub(super) request: Vec<Target>,
    /// The time between the requests and SIGTERM
    #[arg(long, env = "LASTGASP_SIGNAL_AFTER", value_name = "D", value_parser = duration, default_value = "300ms")]
    pub(super) signal_after: Duration,
    /// Kill what is left this long after SIGTERM
    #[arg(long, env = "LASTGASP_DEADLINE", value_name = "D", value_parser = positive_duration, default_value = "30s")]
    pub(super) deadline: Duration,
    #[command(flatten)]
    pub(super) output: Output,
    #[command(flatten)]
    pub(super) app: AppArguments,
}

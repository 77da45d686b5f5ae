//! The flags of `lastgasp check`.

use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, value_parser};
use hyper::Uri;

use super::connection::Client;
use super::target::{Header, Target};
use crate::commands::app_arguments::AppArguments;
use crate::commands::output::Output;
use crate::commands::values::{duration, positive_duration};
use crate::delivery::parse_url;

const HELP: &str = "\
Exits 0, 1 on a finding, or 2 when nothing was proved: the app never became ready or ended before the signal,
a request or exercise failed before the signal, or the shutdown could not be verified.

Example:
  lastgasp check --request 'GET http://127.0.0.1:3000/slow' -- node app.js";

#[derive(Args)]
#[command(override_usage = "lastgasp check [OPTIONS] -- <CMD>...", after_help = HELP)]
pub(in crate::commands) struct CheckArguments {
    /// Wait until this URL answers [default: wait until the app accepts connections, or is idle]
    #[arg(long, env = "LASTGASP_READY", value_name = "URL", value_parser = parse_url)]
    pub(super) ready: Option<Uri>,
    /// Give up when the app is not ready after this long
    #[arg(long, env = "LASTGASP_READY_TIMEOUT", value_name = "D", value_parser = positive_duration, default_value = "30s")]
    pub(super) ready_timeout: Duration,
    /// Have this request in flight, on a connection that is then held open. May be repeated
    #[arg(long, env = "LASTGASP_REQUEST", value_name = "'METHOD URL [BODY or @FILE]'")]
    pub(super) request: Vec<Target>,
    /// Send this request steadily on keep-alive connections, until readiness fails or the listener closes. May be repeated
    #[arg(long, env = "LASTGASP_LOAD", value_name = "'METHOD URL [BODY or @FILE]'")]
    pub(super) load: Vec<Target>,
    /// Add this header to every request. May be repeated
    #[arg(long, env = "LASTGASP_HEADER", value_name = "'NAME: VALUE'")]
    pub(super) header: Vec<Header>,
    /// Have this shell command in flight, such as a gRPC client. It must exit 0. May be repeated
    #[arg(long, env = "LASTGASP_EXERCISE", value_name = "COMMAND", value_parser = NonEmptyStringValueParser::new())]
    pub(super) exercise: Vec<String>,
    /// Rehearse this many times, and report the worst run
    #[arg(long, env = "LASTGASP_REPEAT", value_name = "N", value_parser = value_parser!(u16).range(1..), default_value = "1")]
    pub(super) repeat: u16,
    /// The time between putting work in flight and the signal
    #[arg(long, env = "LASTGASP_SIGNAL_AFTER", value_name = "D", value_parser = duration, default_value = "300ms")]
    pub(super) signal_after: Duration,
    /// Kill what is left this long after the signal
    #[arg(long, env = "LASTGASP_DEADLINE", value_name = "D", value_parser = positive_duration, default_value = "30s")]
    pub(super) deadline: Duration,
    #[command(flatten)]
    pub(super) output: Output,
    #[command(flatten)]
    pub(super) app: AppArguments,
}

impl CheckArguments {
    /// The client that asks `--ready`.
    pub(super) fn readiness(&self) -> Option<Client> {
        self.ready.clone().map(|url| Client::new(&Target::get(url), &self.header))
    }
}

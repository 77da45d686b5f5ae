//! The flags that `run` and `check` share.

use std::ffi::OsString;

use anyhow::{Context, ensure};
use clap::builder::BoolishValueParser;
use clap::{Args, ValueHint};

use super::values::duration;
use super::variables;
use crate::findings;
use crate::journal::{Ignore, Settings, Slow, Supervisor, signal_number};
use crate::supervisor::AppSpec;

#[derive(Args)]
pub(super) struct AppArguments {
    /// The service's name [default: from the OTEL_* or DD_* variables, then the package, script, jar or program]
    #[arg(long, env = "LASTGASP_SERVICE", value_name = "NAME")]
    service: Option<String>,
    /// The service's version [default: from the OTEL_* or DD_* variables, then the package's]
    #[arg(long, env = "LASTGASP_SERVICE_VERSION", value_name = "VERSION")]
    service_version: Option<String>,
    /// The signal that stops this app, such as QUIT. It begins a shutdown, and the app gets it in place of SIGTERM
    #[arg(long, env = "LASTGASP_STOP_SIGNAL", value_name = "SIGNAL", value_parser = stop_signal)]
    stop_signal: Option<i32>,
    /// Load no probe into the app
    #[arg(long, env = "LASTGASP_NO_PROBE", value_parser = BoolishValueParser::new())]
    no_probe: bool,
    /// Call a step slow after this long [default: half its timeout, or 5s]. May be repeated
    #[arg(long, env = "LASTGASP_SLOW", value_name = "[COMPONENT=]D", value_parser = slow, value_delimiter = ',')]
    slow: Vec<Slow>,
    /// Leave out a finding. May be repeated
    #[arg(long, env = "LASTGASP_IGNORE", value_name = "CODE[:COMPONENT]", value_parser = ignore, value_delimiter = ',')]
    ignore: Vec<Ignore>,
    /// The app and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD", value_hint = ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

impl AppArguments {
    /// `settings` holds what only this command has flags for.
    pub(super) fn spec(&self, supervisor: Supervisor, settings: Settings) -> AppSpec {
        AppSpec {
            command: self.command.clone(),
            service: self.service.clone().filter(|name| !name.is_empty()),
            version: self.service_version.clone().filter(|version| !version.is_empty()),
            stop_signal: self.stop_signal,
            supervisor,
            settings: Settings { slow: self.slow.clone(), ignore: self.ignore.clone(), ..settings },
            loads_probes: !self.no_probe,
            hidden_variables: variables::set_for_us(),
        }
    }
}

fn stop_signal(text: &str) -> anyhow::Result<i32> {
    let number = signal_number(text.trim()).filter(|number| (1..=libc::SIGRTMAX()).contains(number));
    let number = number.context("a signal reads like QUIT, SIGQUIT or 3")?;
    ensure!(![libc::SIGKILL, libc::SIGSTOP, libc::SIGCHLD].contains(&number), "that signal cannot be passed on");
    Ok(number)
}

fn slow(text: &str) -> anyhow::Result<Slow> {
    let (component, time) = text.rsplit_once('=').map_or((None, text), |(component, time)| (Some(component), time));
    Ok(Slow { component: component.map(|name| name.trim().to_owned()), seconds: duration(time)?.as_secs_f64() })
}

fn ignore(text: &str) -> anyhow::Result<Ignore> {
    let text = text.trim();
    let (code, component) = text.split_once(':').map_or((text, None), |(code, component)| (code, Some(component)));
    let codes: Vec<_> = findings::codes().collect();
    ensure!(codes.contains(&code), "the codes are {}", codes.join(", "));
    Ok(Ignore { code: code.to_owned(), component: component.map(str::to_owned) })
}

//! The commands that start other processes, which need Linux.

use std::cell::LazyCell;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use clap::{Args, CommandFactory, Subcommand, ValueHint};
use hyper::Uri;

use super::arguments::{Cli, DEFAULT_ADDRESS};
use super::help;
use super::output::Output;
use super::values::{duration, positive_duration};
use crate::commands::check::{self, Failure, Rehearsal, Target};
use crate::commands::demo::{self, Scenario};
use crate::commands::run;
use crate::delivery::{Push, TOKEN_VARIABLE, parse_url};
use crate::findings;
use crate::hub::bind;
use crate::journal::{Ignore, Settings, Slow, Supervisor};
use crate::supervisor::{Plan, Policy, launch};

#[derive(Subcommand)]
pub(super) enum Supervising {
    /// Start and stop a small built-in service in four ways, print the reports, and serve them
    #[command(after_help = help::DEMO)]
    Demo {
        /// The address to serve on [default: 127.0.0.1:9477, or any port if that is taken]
        #[arg(long, env = "LASTGASP_LISTEN", value_name = "ADDR")]
        listen: Option<String>,
        /// Send the shutdowns to your own hub, to prove its alerts
        #[arg(long, env = "LASTGASP_PUSH", value_name = "URL")]
        push: Option<String>,
    },
    #[command(hide = true)]
    DemoService { scenario: Scenario },
    /// Be a service's entrypoint: pass signals on, record its shutdown and report it
    #[command(override_usage = "lastgasp run [OPTIONS] -- <CMD>...", after_help = help::RUN)]
    Run(Run),
    /// Rehearse a shutdown: start the app, put requests in flight, send SIGTERM and report
    #[command(override_usage = "lastgasp check [OPTIONS] -- <CMD>...", after_help = help::CHECK)]
    Check(Check),
}

#[derive(Args)]
pub(super) struct Run {
    /// The service's name [default: OTEL_SERVICE_NAME, then the package's or program's name]
    #[arg(long, env = "LASTGASP_SERVICE", value_name = "NAME")]
    service: Option<String>,
    /// Send the journal to this hub as it grows
    #[arg(long, env = "LASTGASP_PUSH", value_name = "URL")]
    push: Option<String>,
    /// Serve /metrics, /healthz and /readyz on this address
    #[arg(long, env = "LASTGASP_LISTEN", value_name = "ADDR")]
    listen: Option<String>,
    /// Keep totals and undelivered journals here for the next start
    #[arg(long, env = "LASTGASP_STATE_DIR", value_name = "DIR")]
    state_dir: Option<PathBuf>,
    /// After the shutdown, wait up to this long for the final figures to be scraped
    #[arg(long, env = "LASTGASP_LINGER", value_name = "D", value_parser = duration)]
    linger: Option<Duration>,
    /// The app's own readiness URL, which /readyz follows
    #[arg(long, env = "LASTGASP_READY", value_name = "URL")]
    ready: Option<String>,
    /// Keep the stop signal from the app for this long, with /readyz at 503
    #[arg(long, env = "LASTGASP_DRAIN_DELAY", value_name = "D", value_parser = duration)]
    drain_delay: Option<Duration>,
    /// Kill the app's processes this long after the drain delay [default: never]
    #[arg(long, env = "LASTGASP_DEADLINE", value_name = "D", value_parser = positive_duration)]
    deadline: Option<Duration>,
    /// The platform's grace period, to be warned when delay and deadline do not fit in it
    #[arg(long, env = "LASTGASP_GRACE", value_name = "D", value_parser = duration)]
    grace: Option<Duration>,
    /// Write the JSON report to this file
    #[arg(long, env = "LASTGASP_REPORT", value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    app: App,
}

#[derive(Args)]
pub(super) struct Check {
    /// Wait until this URL answers [default: wait for a listening port, or until the app is idle]
    #[arg(long, env = "LASTGASP_READY", value_name = "URL", value_parser = parse_url)]
    ready: Option<Uri>,
    /// Give up when the app is not ready after this long
    #[arg(long, env = "LASTGASP_READY_TIMEOUT", value_name = "D", value_parser = positive_duration, default_value = "30s")]
    ready_timeout: Duration,
    /// Have this request in flight, on a connection that is then held open. May be repeated
    #[arg(long, env = "LASTGASP_REQUEST", value_name = "'METHOD URL'")]
    request: Vec<Target>,
    /// The time between the requests and SIGTERM
    #[arg(long, env = "LASTGASP_SIGNAL_AFTER", value_name = "D", value_parser = duration, default_value = "300ms")]
    signal_after: Duration,
    /// Kill what is left this long after SIGTERM
    #[arg(long, env = "LASTGASP_DEADLINE", value_name = "D", value_parser = positive_duration, default_value = "30s")]
    deadline: Duration,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    app: App,
}

#[derive(Args)]
struct App {
    /// Do not load the probe into Node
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

impl Supervising {
    pub(super) fn dispatch(self) -> Result<u8, String> {
        match self {
            Self::Demo { listen, push } => {
                let push = push.as_deref().map(Push::new).transpose().map_err(|error| format!("--push: {error}"))?;
                let listener = listen
                    .map_or_else(|| bind(DEFAULT_ADDRESS).or_else(|_| bind("127.0.0.1:0")), |address| bind(&address));
                demo::demo(listener?, push).map(|()| 0)
            }
            Self::DemoService { scenario } => {
                demo::serve_until_stopped(scenario).map(|()| 0).map_err(|error| error.to_string())
            }
            Self::Run(arguments) => Ok(arguments.run()),
            Self::Check(arguments) => arguments.check(),
        }
    }
}

impl Run {
    fn run(self) -> u8 {
        let Self { service, push, listen, state_dir, linger, ready, drain_delay, deadline, grace, report, app } = self;
        let policy = Policy { drain_delay: drain_delay.unwrap_or_default(), deadline, ..Policy::default() };
        let [grace, drain_delay, deadline] = [grace, drain_delay, deadline].map(|time| Some(time?.as_secs_f64()));
        let plan = app.plan(
            service.as_deref(),
            Supervisor::Run,
            Settings { grace, drain_delay, deadline, ..Settings::default() },
        );
        let options = run::Options {
            push,
            listen,
            state_directory: state_dir,
            linger: linger.unwrap_or_default(),
            ready,
            report,
        };
        run::run(plan, policy, &options) as u8
    }
}

impl Check {
    fn check(self) -> Result<u8, String> {
        let Self { ready, ready_timeout, request, signal_after, deadline, output, app } = self;
        let plan = app.plan(None, Supervisor::Check, Settings::default());
        match check::check(plan, Rehearsal { ready, ready_timeout, requests: request, signal_after, deadline }) {
            Ok(report) => output.print(&report),
            Err(Failure::Unable(why)) => Err(why),
            Err(Failure::Interrupted(signal)) => Ok(128 + signal as u8),
        }
    }
}

impl App {
    fn plan(self, service: Option<&str>, supervisor: Supervisor, settings: Settings) -> Plan {
        Plan {
            launch: launch(service, &self.command, supervisor),
            settings: Settings { slow: self.slow, ignore: self.ignore, ..settings },
            probe: !self.no_probe,
            hidden_variables: our_variables(),
            command: self.command,
        }
    }
}

/// The variables that are set for a flag of ours, or for the token.
fn our_variables() -> Vec<OsString> {
    let cli = LazyCell::new(Cli::command);
    let is_flag = |name: &OsString| {
        cli.get_subcommands().flat_map(|command| command.get_arguments()).any(|flag| flag.get_env() == Some(name))
    };
    let names =
        std::env::vars_os().map(|(name, _)| name).filter(|name| name.as_encoded_bytes().starts_with(b"LASTGASP_"));
    names.filter(|name| name == TOKEN_VARIABLE || is_flag(name)).collect()
}

fn slow(text: &str) -> Result<Slow, String> {
    let (component, time) = text.rsplit_once('=').map_or((None, text), |(component, time)| (Some(component), time));
    Ok(Slow { component: component.map(|name| name.trim().to_owned()), seconds: duration(time)?.as_secs_f64() })
}

fn ignore(text: &str) -> Result<Ignore, String> {
    let (code, component) =
        text.trim().split_once(':').map_or((text.trim(), None), |(code, component)| (code, Some(component)));
    if !findings::codes().any(|known| known == code) {
        return Err(format!("the codes are {}", findings::codes().collect::<Vec<_>>().join(", ")));
    }
    Ok(Ignore { code: code.to_owned(), component: component.map(str::to_owned) })
}

//! `lastgasp demo`: really starts and stops a small service in four ways, and serves the result.

mod arguments;
mod service;

use std::io::{BufRead, BufReader};
use std::net::{SocketAddr, TcpListener};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

pub use arguments::{DemoArguments, DemoServiceArguments};
use clap::ValueEnum;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use service::{Scenario, serve_until_stopped};

use crate::commands::serve::{Options, State, serve};
use crate::console::{print, say};
use crate::delivery::Push;
use crate::export::Report;
use crate::export::text::Full;
use crate::journal::{self, Journal, random_id};

/// The journals are whole before anybody reads them, so this never applies.
const LOST_AFTER: Duration = Duration::from_secs(30);

/// Runs the demo until SIGTERM or SIGINT.
pub fn demo(listener: (TcpListener, SocketAddr), push: Option<Push>) -> Result<(), String> {
    let journals = std::env::temp_dir().join(format!("lastgasp-demo-{}", random_id()));
    let address = listener.1;
    let last_words = match &push {
        Some(push) => format!("The shutdowns go to {}. Once they arrive, its alerts should fire.", push.url()),
        None => format!("Reports: http://{address}/\nMetrics: http://{address}/metrics"),
    };
    let options = Options {
        state: State::Passing,
        watch: Some(journals.clone()),
        push,
        linger: Duration::ZERO,
        lost_after: LOST_AFTER,
    };
    let mut shown = None;
    let served = serve(listener, options, |runner| {
        let (runner, journals) = (runner.clone(), journals.clone());
        shown = Some(std::thread::spawn(move || {
            let mut scenarios = Scenario::value_variants().iter().take_while(|_| !runner.is_stopping());
            scenarios
                .try_for_each(|&scenario| show(scenario, &journals))
                .and_then(|()| {
                    print(format_args!("{last_words}\nPress Ctrl-C to stop.\n")).map_err(|error| format!("{error:#}"))
                })
                .inspect_err(|_| runner.trigger())
        }));
    });
    let shown = shown.map_or(Ok(()), |thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
    std::fs::remove_dir_all(&journals)
        .unwrap_or_else(|error| say(format_args!("cannot remove {}: {error}", journals.display())));
    served.map_err(|error| format!("{error:#}")).and(shown)
}

fn show(scenario: Scenario, journals: &Path) -> Result<(), String> {
    let value = scenario.to_possible_value().unwrap_or_default();
    let journal = journals.join(format!("{}.jsonl", value.get_name()));
    start_and_stop(value.get_name(), &journal).map_err(|error| format!("cannot run the demo service: {error}"))?;
    let journal = Journal::read(&journal).map_err(|error| format!("cannot read the demo's journal: {error}"))?;
    let report = Report::of(&journal).ok_or("the demo service ended before the signal")?;
    print(format_args!("── {} ──\n{}\n", value.get_help().cloned().unwrap_or_default(), Full(&report)))
        .map_err(|error| format!("{error:#}"))
}

fn start_and_stop(scenario: &str, journal: &Path) -> std::io::Result<()> {
    let program = std::env::current_exe()?;
    let mut command = Command::new(&program);
    command.args(["run", "--service", "demo", "--no-probe", "--"]).arg(&program).args(["demo-service", scenario]);
    // The user's own settings would have the shutdown shipped or traced a second time.
    let ours = |name: &str| name.starts_with("LASTGASP_") || name.starts_with("OTEL_");
    command.env_clear().envs(std::env::vars_os().filter(|(name, _)| !ours(&name.to_string_lossy())));
    command.env(journal::PATH_VARIABLE, journal).process_group(0).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut wrapper = command.spawn()?;
    let ready = wrapper.stdout.take().map(|output| BufReader::new(output).read_line(&mut String::new()));
    kill(Pid::from_raw(wrapper.id() as i32), Signal::SIGTERM)?;
    wrapper.wait().and(ready.transpose()).map(drop)
}

//! `lastgasp demo`: really starts and stops a small service in four ways, and serves or pushes the result.

mod arguments;
mod service;

use std::io::{BufRead, BufReader};
use std::net::{SocketAddr, TcpListener};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
pub use arguments::{DemoArguments, DemoServiceArguments};
use backon::{BlockingRetryable, ConstantBuilder};
use clap::ValueEnum;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use service::{Scenario, serve_until_stopped};

use crate::commands::serve::{Options, StateLocation, serve};
use crate::console::{print, say};
use crate::delivery::{Push, Watcher};
use crate::export::Report;
use crate::export::text::Full;
use crate::journal::{self, Journal, random_id};

/// The journals are whole before anybody reads them, so this never applies.
const LOST_AFTER: Duration = Duration::from_secs(30);

/// A hub that was started together with the demo may need a moment.
const PUSH_RETRIES: ConstantBuilder = ConstantBuilder::new().with_delay(Duration::from_millis(500)).with_max_times(4);

/// A temporary directory for the journals.
struct Journals(PathBuf);

impl Journals {
    fn new() -> Result<Self> {
        let path = std::env::temp_dir().join(format!("lastgasp-demo-{}", random_id()));
        std::fs::create_dir_all(&path).with_context(|| format!("cannot make {}", path.display()))?;
        Ok(Self(path))
    }
}

impl Drop for Journals {
    fn drop(&mut self) {
        if let Err(error) = std::fs::remove_dir_all(&self.0) {
            say(format_args!("cannot remove {}: {error}", self.0.display()));
        }
    }
}

/// Serves the shutdowns until SIGTERM or SIGINT.
fn show_and_serve(listener: (TcpListener, SocketAddr)) -> Result<()> {
    let journals = Journals::new()?;
    let address = listener.1;
    let watch = Some(journals.0.clone());
    let options =
        Options { state: StateLocation::InMemory, watch, push: None, linger: Duration::ZERO, lost_after: LOST_AFTER };
    let mut showing = None;
    let served = serve(listener, options, |runner| {
        let runner = runner.clone();
        let journals = journals.0.clone();
        showing = Some(std::thread::spawn(move || {
            let last_words =
                format!("Reports: http://{address}/\nMetrics: http://{address}/metrics\nPress Ctrl-C to stop.\n");
            show_all(&journals, || runner.is_stopping())
                .and_then(|()| print(last_words))
                .inspect_err(|_| runner.trigger())
        }));
    });
    let shown = showing.map_or(Ok(()), |thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
    served.and(shown)
}

/// Ends once the hub has the shutdowns.
fn show_and_push(push: &Push) -> Result<()> {
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in [libc::SIGINT, libc::SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&interrupted))?;
    }
    let is_interrupted = || interrupted.load(Ordering::Relaxed);
    let journals = Journals::new()?;
    show_all(&journals.0, is_interrupted)?;
    if is_interrupted() {
        return Ok(());
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let mut watcher = Watcher::new(&journals.0, LOST_AFTER, LOST_AFTER);
    let deliver = || runtime.block_on(watcher.pass(push)).errors.pop().map_or(Ok(()), |(_, error)| Err(error));
    let delivered = deliver.retry(PUSH_RETRIES).sleep(std::thread::sleep).when(|_| !is_interrupted()).call();
    let url = push.url();
    delivered.map_err(|error| anyhow!("cannot deliver the shutdowns to {url}: {error}"))?;
    print(format_args!("The hub has the shutdowns, and its alerts should fire.\nReports: {url}/?service=demo\n"))
}

fn show_all(journals: &Path, is_interrupted: impl Fn() -> bool) -> Result<()> {
    let mut scenarios = Scenario::value_variants().iter().take_while(|_| !is_interrupted());
    scenarios.try_for_each(|&scenario| show(scenario, journals))
}

fn show(scenario: Scenario, journals: &Path) -> Result<()> {
    let value = scenario.to_possible_value().unwrap_or_default();
    let journal = journals.join(format!("{}.jsonl", value.get_name()));
    start_and_stop(value.get_name(), &journal).context("cannot run the demo service")?;
    let journal = Journal::read(&journal).context("cannot read the demo's journal")?;
    let report = Report::of(&journal).context("the demo service ended before the signal")?;
    print(format_args!("── {} ──\n{}\n", value.get_help().cloned().unwrap_or_default(), Full(&report)))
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

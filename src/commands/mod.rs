//! Parses the command line and hands over to the module that does the work.

mod arguments;
#[cfg(target_os = "linux")]
mod check;
#[cfg(target_os = "linux")]
mod demo;
mod help;
mod output;
#[cfg(target_os = "linux")]
mod run;
mod serve;
#[cfg(target_os = "linux")]
mod supervising;
mod values;

use std::path::Path;
use std::process::ExitCode;

use arguments::{Cli, Command, Serve};
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};

use crate::console::{print_plain, say};
use crate::delivery::Push;
use crate::export::Report;
use crate::hub::bind;
use crate::journal::Journal;
use serve::State;

/// The status when the job could not be done.
const UNABLE: u8 = 2;

/// Runs the `lastgasp` command. Call it before any thread starts.
pub fn main() -> ExitCode {
    #[cfg(all(target_env = "gnu", target_os = "linux", target_feature = "crt-static"))]
    use_built_in_name_services();
    // A template that leaves a variable empty means "not set".
    for (name, value) in std::env::vars_os() {
        if value.is_empty() && name.as_encoded_bytes().starts_with(b"LASTGASP_") {
            // SAFETY: no other thread exists yet.
            unsafe { std::env::remove_var(name) };
        }
    }
    let status = Cli::try_parse().map_err(one_line).and_then(|cli| dispatch(cli.command));
    ExitCode::from(status.map_err(say).unwrap_or(UNABLE))
}

/// A static glibc still loads the modules that /etc/nsswitch.conf names, and crashes on those of another glibc.
#[cfg(all(target_env = "gnu", target_os = "linux", target_feature = "crt-static"))]
fn use_built_in_name_services() {
    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const libc::c_char, services: *const libc::c_char) -> libc::c_int;
    }
    for (database, services) in [(c"hosts", c"files dns"), (c"passwd", c"files")] {
        // SAFETY: both are C strings, and no other thread exists yet.
        unsafe { __nss_configure_lookup(database.as_ptr(), services.as_ptr()) };
    }
}

fn dispatch(command: Command) -> Result<u8, String> {
    match command {
        #[cfg(target_os = "linux")]
        Command::Supervising(command) => return command.dispatch(),
        Command::Serve(arguments) => serve(arguments)?,
        Command::Report { output, journal } => {
            return output.print(&read_report(&journal).map_err(|why| format!("{}: {why}", journal.display()))?);
        }
        Command::Probe { out: None } => print_plain(crate::runtimes::node::source().as_bytes())?,
        Command::Probe { out: Some(path) } => {
            std::fs::write(&path, crate::runtimes::node::source())
                .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        }
        Command::Completions { shell } => print_plain(&completions(shell))?,
    }
    Ok(0)
}

fn read_report(path: &Path) -> Result<Report, String> {
    let journal = Journal::read(path).map_err(|error| error.to_string())?.closed();
    match (Report::of(&journal), journal.first_problem) {
        (Some(report), None) => Ok(report),
        (Some(report), Some(problem)) => {
            say(format_args!("{}: skipped {problem}", path.display()));
            Ok(report)
        }
        (None, problem) => {
            let problem = problem.map(|problem| format!("; {problem}")).unwrap_or_default();
            Err(format!("no shutdown began after the service last started (no `begin` event{problem})"))
        }
    }
}

fn completions(shell: clap_complete::Shell) -> Vec<u8> {
    let (cli, mut script) = (Cli::command(), Vec::new());
    // The generator would offer hidden commands too.
    let offered = cli.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut command = clap::Command::new("lastgasp").version(env!("CARGO_PKG_VERSION")).subcommands(offered);
    clap_complete::generate(shell, &mut command, "lastgasp", &mut script);
    script
}

fn serve(Serve { listen, state_dir, watch, push, linger, lost_after }: Serve) -> Result<(), String> {
    let push = push.as_deref().map(Push::new).transpose().map_err(|error| format!("--push: {error}"))?;
    let listener = bind(&listen)?;
    let doing = match (&watch, &push) {
        (None, _) => "hub".to_owned(),
        (Some(directory), None) => format!("watching {},", directory.display()),
        (Some(directory), Some(push)) => format!("sending {} to {},", directory.display(), push.url()),
    };
    let ready = format!("{doing} listening on http://{}", listener.1);
    let state = state_dir.map_or(State::Default, State::In);
    serve::serve(
        listener,
        serve::Options { state, watch, push, linger: linger.unwrap_or_default(), lost_after },
        |_| say(ready),
    )
}

/// Prints help and exits, or gives a mistake's first paragraph and any tip as one line.
fn one_line(error: clap::Error) -> String {
    if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        error.exit();
    }
    let text = error.to_string();
    let mut paragraphs = text.trim_start_matches("error: ").split("\n\n").map(str::trim);
    let first = paragraphs.next();
    let parts = first.into_iter().chain(
        paragraphs.filter(|paragraph| paragraph.starts_with("tip: a similar")).flat_map(|tips| tips.lines().take(1)),
    );
    crate::journal::mask(
        &parts.map(|part| part.split_whitespace().collect::<Vec<_>>().join(" ")).collect::<Vec<_>>().join("; "),
    )
}

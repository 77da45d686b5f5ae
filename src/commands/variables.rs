//! Reads the command line together with the variables that stand for its flags.

use std::env;
use std::ffi::OsString;

use anyhow::anyhow;
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};

use super::arguments::{Cli, Command};
use crate::delivery::TOKEN_VARIABLE;

/// A variable whose value `run` could not use.
#[derive(Clone, Debug)]
pub(super) struct BadVariable {
    pub(super) name: String,
    pub(super) problem: String,
}

/// The command to execute. Prints help and exits if that is asked for. Call it before any thread starts.
pub(super) fn parse() -> anyhow::Result<Command> {
    // A template that leaves a variable empty means "not set".
    for (name, _) in ours().filter(|(_, value)| value.is_empty()) {
        // SAFETY: no other thread exists yet.
        unsafe { env::remove_var(name) };
    }
    let parsed = match Cli::try_parse() {
        #[cfg(target_os = "linux")]
        Err(_) if env::args_os().nth(1).is_some_and(|command| command == "run") => without_bad_variables(),
        parsed => parsed.map(|cli| cli.command),
    };
    parsed.map_err(|error| {
        if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
            error.exit();
        }
        anyhow!(one_line(&error))
    })
}

/// A whole fleet may share one set of variables, so a mistake in one must not keep an app from starting.
#[cfg(target_os = "linux")]
fn without_bad_variables() -> Result<Command, clap::Error> {
    let variables: Vec<_> = ours().collect();
    // SAFETY: no other thread exists yet.
    let unset = |name: &OsString| unsafe { env::remove_var(name) };
    variables.iter().for_each(|(name, _)| unset(name));
    let mut cli = Cli::try_parse()?;
    let mut bad = Vec::new();
    for (name, value) in &variables {
        // SAFETY: no other thread exists yet.
        unsafe { env::set_var(name, value) };
        match Cli::try_parse() {
            Ok(with_it) => cli = with_it,
            Err(error) => {
                unset(name);
                bad.push(BadVariable { name: name.display().to_string(), problem: one_line(&error) });
            }
        }
    }
    if let Command::Run(arguments) = &mut cli.command {
        arguments.bad_variables = bad;
    }
    Ok(cli.command)
}

fn ours() -> impl Iterator<Item = (OsString, OsString)> {
    env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"LASTGASP_"))
}

/// The variables that are set for a flag of ours, or for the token.
pub(super) fn set_for_us() -> Vec<OsString> {
    let mut names: Vec<_> = ours().map(|(name, _)| name).collect();
    if !names.is_empty() {
        let cli = Cli::command();
        let flags: Vec<_> = cli.get_subcommands().flat_map(|command| command.get_arguments()).collect();
        names.retain(|name| name == TOKEN_VARIABLE || flags.iter().any(|flag| flag.get_env() == Some(name)));
    }
    names
}

/// A mistake's first paragraph and any tip, as one line.
fn one_line(error: &clap::Error) -> String {
    let text = error.to_string();
    let mut paragraphs = text.trim_start_matches("error: ").split("\n\n").map(str::trim);
    let mut parts = Vec::from_iter(paragraphs.next());
    parts.extend(paragraphs.filter(|tips| tips.starts_with("tip: a similar")).filter_map(|tips| tips.lines().next()));
    crate::journal::mask(&parts.join("; ").split_whitespace().collect::<Vec<_>>().join(" "))
}

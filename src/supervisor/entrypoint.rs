//! Sees through entrypoints to the command that is likely the app. Only names and messages rest on this.

use std::ffi::OsString;

use crate::runtimes::launchers::Launcher;
use crate::runtimes::tooling::{self, Program};

/// How deep scripts that start scripts are followed.
const MAX_DEPTH: usize = 4;

/// Each command that `words` may come to run, the likeliest to be the app first, and `words` itself last.
pub(super) fn commands(words: &[OsString]) -> Vec<Vec<OsString>> {
    let mut found = Vec::new();
    unwrap(words, MAX_DEPTH, &mut found);
    found
}

fn unwrap(words: &[OsString], depth: usize, found: &mut Vec<Vec<OsString>>) {
    if depth > 0
        && let Some(inner) = handed_over_to(words)
    {
        unwrap(&inner, depth - 1, found);
    }
    found.push(words.to_vec());
}

fn handed_over_to(words: &[OsString]) -> Option<Vec<OsString>> {
    let program = Program::of_command(words);
    if let Some(script) = program.shell_text() {
        let arguments = program.arguments.iter().skip(1).skip_while(|word| is_flag(word)).skip(1);
        let expand = |word: String| match word.as_str() {
            "$@" | "${@}" => arguments.clone().cloned().collect(),
            _ => vec![word.into()],
        };
        let executed: Vec<_> = executed_by(&script).unwrap_or_default().into_iter().flat_map(expand).collect();
        if Program::of_command(&executed).executable.is_file() {
            return Some(executed);
        }
        // A script that only ends in another program may be the app itself, unless that is a runtime.
        let last = commands_in(&script).pop()?.into_iter().flat_map(expand).collect::<Vec<_>>();
        let last_program = Program::of_command(&last);
        let is_an_app = tooling::of(&last_program).is_some() || last_program.launcher().is_some();
        return is_an_app.then_some(last);
    }
    if program.launcher() != Some(Launcher::Relay) {
        return None;
    }
    match words.iter().position(|word| word == "--") {
        Some(end_of_flags) => first_program_in(&words[end_of_flags + 1..]),
        None => first_program_in(&words[1..]),
    }
}

/// The command of a script's last `exec`.
fn executed_by(script: &str) -> Option<Vec<String>> {
    let mut commands = commands_in(script).into_iter().rev();
    let words =
        commands.find(|words| words[0] == "exec" && words.get(1).is_some_and(|word| !word.contains(['>', '<'])))?;
    Some(words[1..].to_vec())
}

/// The simple commands of a script, without the variables that they set.
fn commands_in(script: &str) -> Vec<Vec<String>> {
    let script = script.replace('\r', "").replace("\\\n", " ").replace("&&", "\n").replace(" & ", "\n");
    let is_prefix = |word: &String| word.contains('=') || word == "then" || word == "else";
    let commands = script.split(['\n', ';']).filter_map(shlex::split);
    let commands = commands.map(|words| words.into_iter().skip_while(is_prefix).collect::<Vec<_>>());
    commands.filter(|words| !words.is_empty()).collect()
}

/// The words from the first that names a program, which skips a wrapper's flags, settings and user names.
fn first_program_in(words: &[OsString]) -> Option<Vec<OsString>> {
    let is_program = |start: &usize| Program::of_command(&words[*start..]).executable.is_file();
    (0..words.len()).find(is_program).map(|start| words[start..].to_vec())
}

fn is_flag(word: &OsString) -> bool {
    word.as_encoded_bytes().starts_with(b"-")
}

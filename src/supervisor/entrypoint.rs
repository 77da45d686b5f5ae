//! Sees through entrypoints to the command that is likely the app. Only names and messages rest on this.

use std::ffi::OsString;

use crate::runtimes::launchers::Launcher;
use crate::runtimes::tooling::Program;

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
        let last = last_command(&script)?;
        let passes_arguments_on = last.iter().any(|word| word == "$@" || word == "${@}");
        let own_part = last.iter().take_while(|word| !word.to_string_lossy().starts_with('$')).cloned();
        if !passes_arguments_on {
            return Some(last);
        }
        let arguments = program.arguments.iter().skip(1).skip_while(|word| is_flag(word)).skip(1).cloned();
        return first_program_in(&own_part.chain(arguments).collect::<Vec<_>>());
    }
    if program.launcher() != Some(Launcher::Relay) {
        return None;
    }
    match words.iter().position(|word| word == "--") {
        Some(end_of_flags) => first_program_in(&words[end_of_flags + 1..]),
        None => first_program_in(&words[1..]),
    }
}

/// The last command that a script runs with `exec`, or else its last line.
fn last_command(script: &str) -> Option<Vec<OsString>> {
    let script = script.replace("\\\n", " ").replace("&&", "\n");
    let mut commands = script.split(['\n', ';']).filter_map(shlex::split).filter(|words| !words.is_empty()).rev();
    let is_exec = |words: &Vec<String>| words.iter().rev().skip(1).any(|word| word == "exec");
    let words = commands.clone().find(is_exec).or_else(|| commands.next())?;
    let words = words.into_iter().skip_while(|word| word == "exec" || word.contains('='));
    Some(words.map(OsString::from).collect::<Vec<_>>()).filter(|words| !words.is_empty())
}

/// The words from the first that names a program, which skips a wrapper's flags, settings and user names.
fn first_program_in(words: &[OsString]) -> Option<Vec<OsString>> {
    let is_program = |start: &usize| Program::of_command(&words[*start..]).executable.is_file();
    (0..words.len()).find(is_program).map(|start| words[start..].to_vec())
}

fn is_flag(word: &OsString) -> bool {
    word.as_encoded_bytes().starts_with(b"-")
}

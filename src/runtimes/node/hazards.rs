//! Finds the flags under which a preload would keep Node from starting, or change how it runs.

use std::path::Path;

use anyhow::bail;

use crate::runtimes::launchers::tool_of_script;
use crate::runtimes::program::{Program, read_text};

/// How Node can be given the probe.
pub(super) enum Loading {
    /// `NODE_OPTIONS`, which also reaches a Node that a launcher starts.
    ByVariable,
    /// `--require` on the command line, which leaves the options in Node's settings files in force.
    ByArgument,
}

/// How `program` can load the probe and still run as it does without it.
pub(super) fn safe_loading(program: &Program, node_options: &str) -> anyhow::Result<Loading> {
    let arguments: Vec<_> = program.arguments.iter().map(|argument| argument.to_string_lossy()).collect();
    if arguments.iter().any(|word| matches!(word.rsplit('/').next(), Some("chroot" | "bwrap" | "firejail"))) {
        bail!("the command changes its root directory");
    }
    let scripts = start_scripts(program);
    let mut words: Vec<&str> = arguments.iter().flat_map(|argument| argument.splitn(2, '=')).collect();
    words.extend(split(&scripts).chain(split(node_options)));
    if words.iter().copied().any(restricts_loading) {
        bail!("Node's permission model or policy manifest is on");
    }

    // Node takes options from its settings files, and a script its default, only while the variable is not set.
    if !node_options.is_empty() {
        return Ok(Loading::ByVariable);
    }
    let settings: Vec<_> = (0..words.len()).filter_map(|index| options_from_file(&words[index..])).collect();
    if settings.is_empty() && !has_default_options(&scripts) {
        return Ok(Loading::ByVariable);
    }
    if settings.iter().any(|text| text.contains("permission") || text.contains("experimental-policy")) {
        bail!("Node's permission model or policy manifest is on");
    }
    let starts_node_itself = matches!(program.name(), "node" | "nodejs") && scripts.is_empty();
    if !starts_node_itself {
        bail!("setting NODE_OPTIONS would displace the app's own options");
    }
    Ok(Loading::ByArgument)
}

fn restricts_loading(flag: &str) -> bool {
    matches!(flag, "--permission" | "--experimental-permission" | "--experimental-policy")
}

/// The options in the file that the first of `words` names. A file that is not there yet may come to hold any.
fn options_from_file(words: &[&str]) -> Option<String> {
    let named = || read_text(Path::new(words.get(1)?));
    match words[0] {
        "--experimental-default-config-file" => Some(read_text("node.config.json".as_ref()).unwrap_or_default()),
        "--experimental-config-file" => Some(named().unwrap_or_default()),
        "--env-file" | "--env-file-if-exists" => {
            let is_options = |line: &&str| line.trim_start().trim_start_matches("export ").starts_with("NODE_OPTIONS");
            named()?.lines().rfind(is_options).map(str::to_owned)
        }
        _ => None,
    }
}

fn has_default_options(script: &str) -> bool {
    let mut defaults = script.split("${NODE_OPTIONS").skip(1);
    defaults
        .any(|rest| rest.trim_start_matches(':').strip_prefix(['-', '=']).is_some_and(|value| !value.starts_with('}')))
}

/// The text of the shell script that the command is, and of the package's scripts if it runs those.
fn start_scripts(program: &Program) -> String {
    let mut text = program.shell_text().unwrap_or_default();
    let runs_scripts = |word: &str| word == "--run" || matches!(tool_of_script(word), Some("npm" | "pnpm" | "yarn"));
    let mut arguments = program.arguments.iter().filter_map(|argument| argument.to_str());
    if arguments.any(runs_scripts) || split(&text).any(runs_scripts) {
        text.extend(package_scripts());
    }
    text
}

fn package_scripts() -> Option<String> {
    let package: serde_json::Value = serde_json::from_str(&read_text("package.json".as_ref())?).ok()?;
    Some(package["scripts"].as_object()?.values().flat_map(|script| ["\n", script.as_str().unwrap_or("")]).collect())
}

fn split(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', '\t', '\r', '\n', ';', '=', '"', '\'']).filter(|word| !word.is_empty())
}

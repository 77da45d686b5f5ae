//! Finds the flags under which a preload would keep Node from starting, or change how it runs.

use std::path::Path;

use anyhow::bail;

use super::start_texts::{StartTexts, split};
use crate::runtimes::program::{has_default_for, read_text};
use crate::runtimes::tooling::Invocation;

/// How Node can be given the probe.
pub(super) enum Loading {
    /// `NODE_OPTIONS`, which also reaches a Node that a launcher starts.
    ByVariable,
    /// `--require` on the command line, which leaves the options in Node's settings files in force.
    ByArgument,
}

/// How the command can load the probe and still run as it does without it.
pub(super) fn safe_loading(invocation: &Invocation, node_options: &str) -> anyhow::Result<Loading> {
    let program = invocation.program();
    let arguments: Vec<_> = program.arguments.iter().map(|argument| argument.to_string_lossy()).collect();
    let StartTexts { scripts, files, starts_node, is_partial } = StartTexts::of(&program);
    let mut words: Vec<&str> = arguments.iter().flat_map(|argument| argument.splitn(2, '=')).collect();
    words.extend(split(&scripts).chain(split(node_options)));
    if words.iter().any(|word| matches!(word.rsplit('/').next(), Some("chroot" | "bwrap" | "firejail"))) {
        bail!("the command changes its root directory");
    }

    // Anything between us and Node may take flags from its code, from a file or from a variable.
    let is_direct = matches!(program.name(), "node" | "nodejs") && scripts.is_empty();
    let values = std::env::vars_os().filter(|_| !is_direct).map(|(_, value)| value.to_string_lossy().into_owned());
    let values: Vec<_> = values.collect();
    let code = arguments.iter().map(|argument| &**argument).filter(|_| !is_direct);
    let elsewhere = values.iter().map(String::as_str).chain(code).chain([&*files]).flat_map(split);
    if words.iter().copied().chain(elsewhere).any(restricts_loading) {
        bail!("Node's permission model or policy manifest is on");
    }
    // Node does not start without its preloads, so in production it gets one only on a way that has been read.
    if !invocation.rehearsal && (is_partial || !starts_node) {
        bail!("the command and its scripts do not show how Node is started");
    }

    // Node takes options from its settings files, and a script its default, only while the variable is not set.
    if !node_options.is_empty() {
        return Ok(Loading::ByVariable);
    }
    let settings: Vec<_> = (0..words.len()).filter_map(|index| options_from_file(&words[index..])).collect();
    if settings.is_empty() && !has_default_for("NODE_OPTIONS", &scripts) {
        return Ok(Loading::ByVariable);
    }
    if settings.iter().any(|text| text.contains("permission") || text.contains("experimental-policy")) {
        bail!("Node's permission model or policy manifest is on");
    }
    if !is_direct {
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

//! Works out what the service is called.

use std::ffi::OsString;
use std::path::Path;

use super::AppSpec;
use crate::journal::Launch;
use crate::runtimes::tooling::{self, Identity, Program};

/// The `launch` event for `spec`, which may come to run any of `commands`.
pub(super) fn launch(spec: &AppSpec, commands: &[Vec<OsString>]) -> Launch {
    let own = commands.iter().find_map(|command| own_identity(&Program::of_command(command)));
    let name = (spec.service.clone())
        .or_else(|| commands.iter().find_map(|command| inner_flag(command, "--service")))
        .or_else(|| variable("OTEL_SERVICE_NAME"))
        .or_else(|| own.as_ref().map(|own| own.name.clone()))
        .unwrap_or_else(|| program_name(&spec.command));
    Launch {
        version: resource_attribute("service.version").or_else(|| own?.version),
        node_env: variable("NODE_ENV"),
        supervisor: Some(spec.supervisor),
        ..Launch::of(&name)
    }
}

fn own_identity(program: &Program) -> Option<Identity> {
    tooling::ALL.iter().find_map(|tooling| tooling.identify(program))
}

fn program_name(command: &[OsString]) -> String {
    Path::new(&command[0]).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The value of `flag`, if `command` is a `lastgasp run` that will join our journal.
fn inner_flag(command: &[OsString], flag: &str) -> Option<String> {
    if program_name(command) != "lastgasp" {
        return None;
    }
    let words = command.iter().filter_map(|word| word.to_str()).take_while(|&word| word != "--");
    let value = words.flat_map(|word| word.splitn(2, '=')).skip_while(|&word| word != flag).nth(1)?;
    // A script fills a variable in, and we cannot.
    (!value.is_empty() && !value.contains('$')).then(|| value.to_owned())
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn resource_attribute(key: &str) -> Option<String> {
    let attributes = variable("OTEL_RESOURCE_ATTRIBUTES")?;
    let (_, value) = attributes.split(',').filter_map(|pair| pair.split_once('=')).find(|pair| pair.0.trim() == key)?;
    Some(value.trim().to_owned())
}

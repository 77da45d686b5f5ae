//! Works out what the service is called.

use std::ffi::OsString;
use std::path::Path;

use percent_encoding::percent_decode_str;

use super::AppSpec;
use crate::journal::Launch;
use crate::runtimes::tooling::{self, Identity, Program};

/// The `launch` event for `spec`, which may come to run any of `commands`.
pub(super) fn launch(spec: &AppSpec, commands: &[Vec<OsString>]) -> Launch {
    let given =
        |own: &Option<String>, flag| own.clone().or_else(|| commands.iter().find_map(|words| inner_flag(words, flag)));
    let own = own_identity(commands);
    let name = given(&spec.service, "--service")
        .or_else(|| variable("OTEL_SERVICE_NAME"))
        .or_else(|| resource_attribute("service.name"))
        .or_else(|| variable("DD_SERVICE"))
        .or_else(|| datadog_tag("service"))
        .unwrap_or(own.name);
    let version = given(&spec.version, "--service-version")
        .or_else(|| resource_attribute("service.version"))
        .or_else(|| variable("DD_VERSION"))
        .or_else(|| datadog_tag("version"))
        .or(own.version);
    Launch { version, node_env: variable("NODE_ENV"), supervisor: Some(spec.supervisor), ..Launch::of(&name) }
}

/// What a runtime calls the app, or else the name of its program.
fn own_identity(commands: &[Vec<OsString>]) -> Identity {
    let identify = |words: &Vec<OsString>| {
        let program = Program::of_command(words);
        tooling::ALL.iter().find_map(|tooling| tooling.identify(&program))
    };
    commands.iter().find_map(identify).unwrap_or_else(|| Identity { name: program_name(&commands[0]), version: None })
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
    Some(percent_decode_str(value_of(key, attributes.split(','), '=')?).decode_utf8_lossy().into_owned())
}

fn datadog_tag(key: &str) -> Option<String> {
    value_of(key, variable("DD_TAGS")?.split([',', ' ']), ':').map(str::to_owned)
}

fn value_of<'a>(key: &str, pairs: impl Iterator<Item = &'a str>, separator: char) -> Option<&'a str> {
    let (_, value) = pairs.filter_map(|pair| pair.split_once(separator)).find(|(name, _)| name.trim() == key)?;
    Some(value.trim()).filter(|value| !value.is_empty())
}

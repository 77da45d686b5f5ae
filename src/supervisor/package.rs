//! Works out what the service is called.

use std::ffi::OsString;
use std::path::Path;

use serde::Deserialize;

use crate::journal::{Launch, Supervisor};

/// Programs whose own name says nothing of the service that they start.
const LAUNCHERS: [&str; 14] =
    ["node", "nodejs", "npm", "npx", "pnpm", "yarn", "tsx", "ts-node", "bun", "nest", "next", "sh", "bash", "env"];

#[derive(Default, Deserialize)]
struct Package {
    name: Option<String>,
    version: Option<String>,
}

/// The `launch` event for `command`. The name is `service`, `OTEL_SERVICE_NAME`, the package's or the program's.
pub fn launch(service: Option<&str>, command: &[OsString], supervisor: Supervisor) -> Launch {
    let program =
        command.first().and_then(|program| Path::new(program).file_name()).unwrap_or_default().to_string_lossy();
    let package = LAUNCHERS.contains(&&*program).then(|| package_of(command)).flatten().unwrap_or_default();
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let name = service.filter(|name| !name.is_empty()).map(str::to_owned);
    let name = name.or_else(|| variable("OTEL_SERVICE_NAME")).or(package.name);
    let attributes = variable("OTEL_RESOURCE_ATTRIBUTES").unwrap_or_default();
    let version = attributes.split(',').find_map(|attribute| attribute.trim().strip_prefix("service.version="));
    Launch {
        version: version.map(str::to_owned).or(package.version),
        node_env: variable("NODE_ENV"),
        supervisor: Some(supervisor),
        ..Launch::of(name.as_deref().unwrap_or(&program))
    }
}

/// The nearest named package above the script, or else the one in the working directory.
fn package_of(command: &[OsString]) -> Option<Package> {
    let is_script =
        |path: &&Path| path.extension().is_some_and(|end| ["js", "cjs", "mjs", "ts"].iter().any(|known| end == *known));
    let script =
        command.iter().skip(1).map(Path::new).rfind(is_script).filter(|path| !path.starts_with("node_modules"));
    let directories = script.into_iter().flat_map(|script| script.ancestors().skip(1)).chain([Path::new("")]);
    let read = |directory: &Path| {
        let text = std::fs::read_to_string(directory.join("package.json")).ok()?;
        serde_json::from_str::<Package>(text.trim_start_matches('\u{feff}')).ok()
    };
    directories.filter_map(read).find(|package| package.name.is_some())
}

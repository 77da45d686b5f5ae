//! Recognises Node, names its service after the package or script, and has it load the probe.

use std::ffi::OsString;
use std::path::Path;

use serde::Deserialize;

use super::hazards::{Loading, safe_loading};
use super::{RUNTIME, source};
use crate::runtimes::Runtime;
use crate::runtimes::launchers::Launcher;
use crate::runtimes::program::read_text;
use crate::runtimes::tooling::{Identity, Invocation, ProbeFile, Program, Tooling};

const PROBE: &str = "probe.cjs";

/// The script that follows one of these is loaded before the app.
const PRELOAD_OPTIONS: [&str; 5] = ["-r", "--require", "--import", "--loader", "--experimental-loader"];

pub struct NodeTooling;

#[derive(Deserialize)]
struct Package {
    name: String,
    version: Option<String>,
}

impl Tooling for NodeTooling {
    fn runtime(&self) -> &'static Runtime {
        &RUNTIME
    }

    fn recognises(&self, program: &Program) -> bool {
        [program.name(), program.executable_name()].iter().any(|name| RUNTIME.programs.contains(name))
    }

    /// The nearest named package above the script, or the one in the working directory, or else the script.
    fn identify(&self, program: &Program) -> Option<Identity> {
        let may_start_node = match program.launcher() {
            Some(Launcher::Tool(tool)) => RUNTIME.launchers.contains(&tool),
            Some(Launcher::Shell) => true,
            _ => self.recognises(program) || program.name() == "bun",
        };
        if !may_start_node {
            return None;
        }
        let script = own_script(&program.arguments);
        let directories = script.into_iter().flat_map(|script| script.ancestors().skip(1));
        if let Some(Package { name, version }) = directories.chain([Path::new("")]).find_map(package_in) {
            return Some(Identity { name, version });
        }
        // A shell's arguments may be for any program.
        let script = script.filter(|_| !matches!(program.launcher(), Some(Launcher::Shell)))?;
        Some(Identity { name: script.file_stem()?.to_string_lossy().into_owned(), version: None })
    }

    fn probe_files(&self) -> Vec<ProbeFile> {
        vec![ProbeFile { name: PROBE, content: source().as_bytes().into() }]
    }

    fn load_probe(&self, directory: &Path, invocation: &mut Invocation) -> anyhow::Result<()> {
        let path = directory.join(PROBE);
        let existing = invocation.variable("NODE_OPTIONS");
        match safe_loading(invocation, &existing.to_string_lossy())? {
            Loading::ByArgument => _ = invocation.arguments.splice(1..1, ["--require".into(), path.into()]),
            Loading::ByVariable => {
                let quoted = path.to_string_lossy().replace('\\', r"\\").replace('"', r#"\""#);
                // It goes first, to see the listeners that other preloads add.
                let mut options = OsString::from(format!("--require \"{quoted}\""));
                if !existing.is_empty() {
                    options.extend([" ".into(), existing]);
                }
                invocation.set_variable("NODE_OPTIONS", options);
            }
        }
        Ok(())
    }
}

fn own_script(command: &[OsString]) -> Option<&Path> {
    let is_option = |pair: &[OsString]| {
        PRELOAD_OPTIONS.iter().any(|option| pair[0] == *option) || pair[1].as_encoded_bytes().starts_with(b"-")
    };
    command.windows(2).filter(|pair| !is_option(pair)).map(|pair| Path::new(&pair[1])).find(|path| is_own_script(path))
}

/// A package manager or a tool such as tsx is a script too.
fn is_own_script(path: &Path) -> bool {
    let extension = path.extension().and_then(|extension| extension.to_str());
    matches!(extension, Some("js" | "cjs" | "mjs" | "ts")) && !path.iter().any(|part| part == "node_modules")
}

fn package_in(directory: &Path) -> Option<Package> {
    serde_json::from_str(&read_text(&directory.join("package.json"))?).ok()
}

//! Tells the programs that only start an app from the app itself.

use std::path::Path;

use super::ALL;

const SHELLS: [&str; 7] = ["sh", "bash", "dash", "ash", "zsh", "ksh", "busybox"];
const INITS: [&str; 6] = ["tini", "tini-static", "docker-init", "dumb-init", "catatonit", "lastgasp"];
const WRAPPERS: [&str; 22] = [
    "env",
    "exec",
    "timeout",
    "nice",
    "ionice",
    "nohup",
    "setsid",
    "stdbuf",
    "time",
    "flock",
    "taskset",
    "su",
    "sudo",
    "runuser",
    "gosu",
    "su-exec",
    "setpriv",
    "unshare",
    "doppler",
    "infisical",
    "envconsul",
    "xvfb-run",
];
/// A script that is itself the app waits in these.
const UTILITIES: [&str; 5] = ["sleep", "tail", "tee", "cat", "logger"];
/// A script under one of these belongs to a package, and not to the app.
const INSTALL_FOLDERS: [&str; 4] = ["node_modules", "site-packages", "bin", ".yarn"];

/// A program that stands between the platform and the app.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Launcher {
    /// It passes no signal on unless its script does.
    Shell,
    /// A runtime's tool, with its name. It may or may not pass signals on.
    Tool(&'static str),
    /// An init or a wrapper. It passes signals on, or becomes the app.
    Relay,
}

/// The launcher that `program` is, or that it runs as its `script`.
pub fn classify(program: &str, script: Option<&str>) -> Option<Launcher> {
    let name = program.rsplit('/').next().unwrap_or_default().trim_start_matches('-');
    // A script that is run by its own name goes by that name.
    if SHELLS.contains(&name) || name.ends_with(".sh") {
        return Some(Launcher::Shell);
    }
    if INITS.contains(&name) || WRAPPERS.contains(&name) {
        return Some(Launcher::Relay);
    }
    tool_named(name).or_else(|| tool_of_script(script?)).map(Launcher::Tool)
}

/// The tool that a script is, such as `npm` for `npm/bin/npm-cli.js`. An app's own `nest.js` is none.
pub fn tool_of_script(script: &str) -> Option<&'static str> {
    let path = Path::new(script);
    let is_installed = path.extension().is_none() || script.split('/').any(|folder| INSTALL_FOLDERS.contains(&folder));
    if !is_installed {
        return None;
    }
    let path = path.with_extension("");
    let path = if path.ends_with("dist/cli") { path.parent()?.parent()? } else { &path };
    let name = path.file_name()?.to_str()?.trim_end_matches("-cli");
    tool_named(name.trim_end_matches(|letter: char| letter.is_ascii_digit() || ".-".contains(letter)))
}

/// The name of every launcher, for a probe that has to tell by itself whether it is in the service's main process.
pub fn names() -> impl Iterator<Item = &'static str> {
    let tools = ALL.iter().flat_map(|runtime| runtime.launchers).copied();
    SHELLS.into_iter().chain(INITS).chain(WRAPPERS).chain(tools)
}

fn tool_named(name: &str) -> Option<&'static str> {
    ALL.iter().flat_map(|runtime| runtime.launchers).copied().find(|tool| *tool == name)
}

/// Whether a program only waits or copies, and has nothing to shut down.
pub fn is_utility(program: &str) -> bool {
    UTILITIES.contains(&program)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tool_is_known_by_its_installed_script_and_an_app_of_the_same_name_is_not() {
        for (script, tool) in [
            ("/usr/lib/node_modules/npm/bin/npm-cli.js", Some("npm")),
            ("/usr/local/bin/pnpm", Some("pnpm")),
            (".yarn/releases/yarn-4.9.1.cjs", Some("yarn")),
            ("node_modules/tsx/dist/cli.mjs", Some("tsx")),
            ("src/nest.js", None),
            ("node_modules/next/dist/cli.js", None),
        ] {
            assert_eq!(classify("node", Some(script)), tool.map(Launcher::Tool), "{script}");
        }
        assert_eq!(classify("/usr/bin/timeout", None), Some(Launcher::Relay));
        assert_eq!(classify("start.sh", None), Some(Launcher::Shell));
    }
}

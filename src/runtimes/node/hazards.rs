//! Tells from a command whether `--require` in `NODE_OPTIONS` could keep Node from starting, or change how it runs.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

/// Flags that deny Node the right to read the probe, and programs that leave the file system where it is.
const HAZARDS: [(&str, &str); 6] = [
    ("--permission", "Node's permission model is on"),
    ("--experimental-permission", "Node's permission model is on"),
    ("--experimental-policy", "Node's policy manifest is on"),
    ("chroot ", "the command changes its root directory"),
    ("bwrap ", "the command runs in a sandbox"),
    ("firejail ", "the command runs in a sandbox"),
];

/// A start script that is longer than this is a program.
const MAX_SCRIPT_BYTES: u64 = 64 << 10;

/// Bounds how far scripts that start scripts are followed.
const MAX_TEXTS: usize = 16;

/// The places where Node's flags may stand: the command, its start scripts and npm's scripts.
#[derive(Debug)]
pub struct LaunchTexts(Vec<String>);

impl LaunchTexts {
    /// Reads them.
    pub fn of(command: &[OsString]) -> Self {
        let line = command.iter().map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
        let scripts: Vec<_> = words(&line).filter_map(start_script).collect();
        let (mut texts, mut next) = ([vec![line], scripts].concat(), 0);
        while let Some(text) = texts.get(next).filter(|_| next < MAX_TEXTS) {
            let scripts = words(text).filter(|word| word.ends_with(".sh")).filter_map(start_script);
            let package = words(text).any(runs_package_scripts).then(package_scripts).flatten();
            let new: Vec<_> = scripts.chain(package).filter(|found| !texts.contains(found)).collect();
            texts.extend(new);
            next += 1;
        }
        Self(texts)
    }

    /// Why the probe must be skipped, where `NODE_OPTIONS` now holds `node_options`.
    pub(super) fn hazard(&self, node_options: &OsStr) -> Option<&'static str> {
        let has = |flag| self.mentions(flag) || node_options.to_string_lossy().contains(flag);
        let flagged = HAZARDS.iter().find(|(flag, _)| has(flag)).map(|(_, why)| *why);
        let displaces = || node_options.is_empty() && self.0.iter().any(|text| has_default_options(text));
        flagged.or_else(|| displaces().then_some("it would displace the app's default for NODE_OPTIONS"))
    }

    /// Whether the command may empty the parent of `directory`, as `rm -rf /tmp/*` does.
    pub fn may_delete(&self, directory: &Path) -> bool {
        directory.parent().is_some_and(|parent| self.mentions(&format!("{}/*", parent.display())))
    }

    fn mentions(&self, part: &str) -> bool {
        self.0.iter().any(|text| text.contains(part))
    }
}

/// A shell's `${NODE_OPTIONS:-…}` and an environment file both give way to a variable that is set.
fn has_default_options(text: &str) -> bool {
    let is_default =
        |rest: &str| rest.trim_start_matches(':').strip_prefix(['-', '=']).is_some_and(|value| !value.starts_with('}'));
    let is_environment_file =
        |word: &&str| word.contains(".env") || text.contains("--env-file") && !word.ends_with("js");
    let sets_options = |file: String| {
        file.lines().any(|line| line.trim_start().trim_start_matches("export ").starts_with("NODE_OPTIONS"))
    };
    text.split("${NODE_OPTIONS").skip(1).any(is_default)
        || words(text)
            .filter(is_environment_file)
            .filter_map(|word| head(word.as_ref(), MAX_SCRIPT_BYTES))
            .any(sets_options)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', '\t', '\n', ';', '&', '=', '"', '\'']).filter(|word| !word.is_empty())
}

fn runs_package_scripts(word: &str) -> bool {
    matches!(word.rsplit('/').next(), Some("npm" | "pnpm" | "yarn" | "--run"))
}

fn package_scripts() -> Option<String> {
    let text = head("package.json".as_ref(), u64::MAX)?;
    let package: serde_json::Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
    Some(package["scripts"].as_object()?.values().filter_map(|script| script.as_str()).collect::<Vec<_>>().join("\n"))
}

/// A shell script's text, or the `#!` line of any other script.
fn start_script(word: &str) -> Option<String> {
    let on_path = std::env::var_os("PATH").unwrap_or_default();
    let places = [PathBuf::new()].into_iter().chain(std::env::split_paths(&on_path));
    let path = places.map(|directory| directory.join(word)).find(|path| path.is_file())?;
    if !word.ends_with(".sh") && head(&path, 2)? != "#!" {
        return None;
    }
    let text = head(&path, MAX_SCRIPT_BYTES)?;
    let first_line = text.lines().next()?;
    Some(if first_line.starts_with("#!") && first_line.contains("node") { first_line } else { &text }.to_owned())
}

/// The start of a regular file. Reading a pipe or a device would take the app's input.
fn head(path: &Path, limit: u64) -> Option<String> {
    let mut bytes = Vec::new();
    path.is_file().then(|| File::open(path))?.and_then(|file| file.take(limit).read_to_end(&mut bytes)).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

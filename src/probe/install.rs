//! Puts the probe where Node can load it. Node refuses to start if it cannot, so in doubt the probe is skipped.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::source;
use crate::journal::{derived_id, random_id};

/// Flags that deny Node the right to read the probe, and ones that leave the file system where it is.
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

/// The probe, on disk.
#[derive(Debug)]
pub struct Installed {
    /// What `NODE_OPTIONS` must be for the app.
    pub node_options: OsString,
    /// systemd's cleaner of temporary files passes over a locked directory.
    _lock: File,
}

/// Writes the probe into the first of `directories` that takes it, unless `command` could not load it.
///
/// The file is named after its content and never deleted, as the app may start Node again at any time.
///
/// # Errors
/// Why the probe is skipped.
pub fn install(command: &[OsString], directories: impl Iterator<Item = PathBuf>) -> Result<Installed, String> {
    let existing = std::env::var_os("NODE_OPTIONS").unwrap_or_default();
    let texts = launch_texts(command, &existing);
    if let Some((_, why)) = HAZARDS.iter().find(|(flag, _)| texts.iter().any(|text| text.contains(flag))) {
        return Err((*why).to_owned());
    }
    let name = format!("probe-{}.cjs", &derived_id(source().as_bytes())[..16]);
    let mut written = directories.filter_map(|directory| Some((write(&directory, &name).ok()?, directory.join(&name))));
    let (lock, path) = written.next().ok_or("no directory is both writable and safe to load code from")?;
    let quoted = path.to_str().ok_or("its directory's name is not UTF-8")?.replace('\\', r"\\").replace('"', r#"\""#);
    // It goes first, to see the listeners that other preloads add.
    let mut node_options = OsString::from(format!("--require \"{quoted}\""));
    if !existing.is_empty() {
        node_options.extend([" ".into(), existing]);
    }
    Ok(Installed { node_options, _lock: lock })
}

/// The places where Node's flags may stand: the environment, the command, its start scripts and npm's scripts.
fn launch_texts(command: &[OsString], node_options: &OsString) -> Vec<String> {
    let line = command.iter().map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
    let words = line.split([' ', ';', '&', '"', '\'']);
    let mut texts: Vec<String> = words.clone().filter_map(start_script).collect();
    if words.clone().chain(texts.iter().flat_map(|text| text.split_whitespace())).any(runs_package_scripts) {
        let package =
            fs::read("package.json").ok().and_then(|bytes| serde_json::from_slice::<serde_json::Value>(&bytes).ok());
        texts.extend(package.map(|package| package["scripts"].to_string()));
    }
    texts.extend([node_options.to_string_lossy().into_owned(), line.clone()]);
    texts
}

fn runs_package_scripts(word: &str) -> bool {
    matches!(word.rsplit('/').next(), Some("npm" | "pnpm" | "yarn" | "--run"))
}

/// A shell script's text, or the `#!` line of any other script.
fn start_script(word: &str) -> Option<String> {
    let on_path = std::env::var_os("PATH").unwrap_or_default();
    let mut places =
        [PathBuf::new()].into_iter().chain(std::env::split_paths(&on_path)).map(|directory| directory.join(word));
    let mut file = File::open(places.find(|path| path.is_file())?).ok()?.take(2);
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).ok()?;
    if bytes != b"#!" && !word.ends_with(".sh") {
        return None;
    }
    file.set_limit(MAX_SCRIPT_BYTES);
    file.read_to_end(&mut bytes).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let first_line = text.lines().next()?;
    Some(if first_line.contains("node") { first_line } else { &text }.to_owned())
}

fn write(directory: &Path, name: &str) -> io::Result<File> {
    let lock = File::open(directory)?;
    lock.try_lock_shared()?;
    let path = directory.join(name);
    if !path.metadata().is_ok_and(|metadata| metadata.len() == source().len() as u64) {
        // Another instance may be loading it, so it appears whole or not at all.
        let draft = directory.join(random_id());
        fs::write(&draft, source())
            .and_then(|()| fs::set_permissions(&draft, Permissions::from_mode(0o644)))
            .and_then(|()| File::open(&draft)?.sync_data())
            .and_then(|()| fs::rename(&draft, &path))
            .inspect_err(|_| _ = fs::remove_file(&draft))?;
    }
    Ok(lock)
}

//! Puts the probe where Node can load it. Node refuses to start if it cannot, so in doubt the probe is skipped.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::{LaunchTexts, source};
use crate::journal::{derived_id, random_id};

/// The probe, on disk.
#[derive(Debug)]
pub struct Installed {
    /// What `NODE_OPTIONS` must be for the app.
    pub node_options: OsString,
    /// systemd's cleaner of temporary files passes over a locked directory.
    _lock: File,
}

/// Writes the probe into the first of `directories` that takes it, unless `launch` shows a hazard.
///
/// The file is named after its content and never deleted, as the app may start Node again at any time.
///
/// # Errors
/// Why the probe is skipped.
pub fn install(launch: &LaunchTexts, directories: impl Iterator<Item = PathBuf>) -> Result<Installed, String> {
    let existing = std::env::var_os("NODE_OPTIONS").unwrap_or_default();
    if let Some(why) = launch.hazard(&existing) {
        return Err(why.to_owned());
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

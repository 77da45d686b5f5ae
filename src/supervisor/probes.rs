//! Puts each runtime's probe on disk, and has the app load it.

use std::fs::{self, Permissions};
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify};

use super::places;
use crate::journal::{derived_id, random_id};
use crate::runtimes::tooling::{self, Invocation, ProbeFile, Tooling};

/// Lets a cleaner finish with our directory. A runtime takes several times as long to reach its preloads.
const TIME_FOR_CLEANER: Duration = Duration::from_millis(3);

/// The probes of all runtimes, on disk. They are never deleted, as the app may start its runtime again at any time.
pub(super) struct Probes {
    place: PathBuf,
    directories: Vec<(&'static dyn Tooling, PathBuf)>,
    /// Tells when one is deleted. Only in a place that may be cleaned, which is the last choice.
    alarm: Option<Inotify>,
}

impl Probes {
    /// Writes them into the first of `places` that takes them.
    pub(super) fn install(mut places: impl Iterator<Item = PathBuf>) -> anyhow::Result<Self> {
        places
            .find_map(|place| Self::install_in(place).ok())
            .context("no directory is writable and safe to load code from")
    }

    fn install_in(place: PathBuf) -> io::Result<Self> {
        let flags = InitFlags::IN_CLOEXEC | InitFlags::IN_NONBLOCK;
        let alarm = if places::may_be_cleaned(&place) { Some(Inotify::init(flags)?) } else { None };
        let mut probes = Self { place, directories: Vec::new(), alarm };
        for &tooling in tooling::ALL {
            let files = tooling.probe_files();
            if !files.is_empty() {
                let contents: String = files.iter().map(|file| derived_id(&file.content)).collect();
                let name = format!("{}-{}", tooling.runtime().id, &derived_id(contents.as_bytes())[..16]);
                let directory = probes.place.join(name);
                let is_new = !directory.exists();
                if let Err(error) = probes.write(&directory, &files) {
                    // Half a probe would only keep a full disk full.
                    if is_new && error.kind() == io::ErrorKind::StorageFull {
                        let _ = fs::remove_dir_all(&directory);
                    }
                    return Err(error);
                }
                probes.directories.push((tooling, directory));
            }
        }
        Ok(probes)
    }

    fn write(&self, directory: &Path, files: &[ProbeFile]) -> io::Result<()> {
        for ProbeFile { name, content } in files {
            let path = directory.join(name);
            if !path.metadata().is_ok_and(|metadata| metadata.len() == content.len() as u64) {
                // Node refuses to start on a preload that a crash has torn. Syncing each of many files would delay the app.
                write_for_all(&path, content, files.len() == 1)?;
            }
            if let Some(alarm) = &self.alarm {
                alarm.add_watch(path.parent().unwrap_or(directory), AddWatchFlags::IN_DELETE)?;
            }
        }
        Ok(())
    }

    /// Has `invocation` load each of them. Tells whether that of the `wanted` runtime is among them, or why not.
    pub(super) fn load(&self, invocation: &mut Invocation, wanted: Option<&dyn Tooling>) -> anyhow::Result<bool> {
        let mut result = Ok(false);
        for (tooling, directory) in &self.directories {
            let before = invocation.clone();
            let loaded = tooling.load_probe(directory, invocation);
            if wanted.is_some_and(|wanted| wanted.runtime().id == tooling.runtime().id) {
                result = loaded.map(|()| *invocation != before);
            }
        }
        result
    }

    /// Becomes readable when it is time for [`Probes::restore`].
    pub(super) fn alarm(&self) -> Option<BorrowedFd<'_>> {
        self.alarm.as_ref().map(AsFd::as_fd)
    }

    /// Writes again what has been deleted.
    pub(super) fn restore(&self) -> io::Result<()> {
        std::thread::sleep(TIME_FOR_CLEANER);
        while self.alarm.as_ref().is_some_and(|alarm| alarm.read_events().is_ok()) {}
        places::make(&self.place)?;
        self.directories.iter().try_for_each(|(tooling, directory)| self.write(directory, &tooling.probe_files()))
    }
}

/// Writes a file that every user can read. Another process may be loading it, so it appears whole or not at all.
fn write_for_all(path: &Path, content: &[u8], syncs: bool) -> io::Result<()> {
    let missing: Vec<_> = path.ancestors().skip(1).take_while(|directory| !directory.exists()).collect();
    for directory in missing.into_iter().rev() {
        fs::create_dir_all(directory)?;
        fs::set_permissions(directory, Permissions::from_mode(0o755))?;
    }
    let draft = path.with_file_name(random_id());
    fs::write(&draft, content)
        .and_then(|()| fs::set_permissions(&draft, Permissions::from_mode(0o644)))
        .and_then(|()| if syncs { fs::File::open(&draft)?.sync_data() } else { Ok(()) })
        .and_then(|()| fs::rename(&draft, path))
        .inspect_err(|_| _ = fs::remove_file(&draft))
}

//! The journal of one supervised app.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use nix::fcntl::{FallocateFlags, fallocate};
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::unistd::Uid;

use crate::journal::{self, Entry, Event, Journal, Launch, MAX_LINE_BYTES, RedactingReader, Writer};

/// A temporary journal that nobody holds was left by a SIGKILL. It stays this long for whoever wants to read it.
const KEPT_AFTER_A_KILL: Duration = Duration::from_secs(86_400);

/// An open journal that starts with our `launch`.
#[derive(Debug)]
pub struct Recording {
    writer: Writer,
    start: u64,
    place: Place,
    failure: OnceLock<String>,
}

#[derive(Debug, PartialEq)]
enum Place {
    /// Where `LASTGASP_JOURNAL` says. The file is the user's.
    Chosen,
    /// In the state directory, until it has been delivered.
    Kept,
    Temporary,
    /// No directory took it.
    Memory,
}

impl Recording {
    /// Opens the journal in the first place that takes a write. `passed_over` hears of a place that the user named.
    pub fn open(
        launch: &Launch,
        kept_in: Option<&Path>,
        temporary: impl Iterator<Item = PathBuf>,
        mut passed_over: impl FnMut(&Path, io::Error),
    ) -> io::Result<Self> {
        // Inside another supervisor, that journal is not ours.
        let chosen =
            std::env::var_os(journal::PATH_VARIABLE).filter(|_| std::env::var_os(journal::OWNER_VARIABLE).is_none());
        let named = [(chosen.map(PathBuf::from), Place::Chosen), (kept_in.map(Path::to_owned), Place::Kept)];
        let named = named.into_iter().filter_map(|(path, place)| {
            let path = std::path::absolute(path?).ok()?;
            Self::create(&path, place, launch).map_err(|error| passed_over(&path, error)).ok()
        });
        let temporary = temporary.filter_map(|path| Self::create(&path, Place::Temporary, launch).ok());
        named.chain(temporary).next().map_or_else(|| Self::in_memory(launch), Ok)
    }

    fn in_memory(launch: &Launch) -> io::Result<Self> {
        let file = memfd_create("lastgasp-journal", MFdFlags::MFD_CLOEXEC)?;
        let path = path_to_descriptor(&file)?;
        // The path holds for as long as the descriptor does.
        std::mem::forget(file);
        Self::create(&path, Place::Memory, launch)
    }

    fn create(path: &Path, place: Place, launch: &Launch) -> io::Result<Self> {
        if path.metadata().is_ok_and(|metadata| !metadata.is_dir() && !metadata.is_file()) {
            return Err(io::Error::other("not a regular file"));
        }
        let writer = Writer::open(path)?;
        let recording = Self { start: writer.file().metadata()?.len(), writer, place, failure: OnceLock::new() };
        if recording.place != Place::Chosen {
            // Only root's child can become another user.
            let mode = if Uid::effective().is_root() { 0o666 } else { 0o600 };
            let _ = recording.writer.file().set_permissions(Permissions::from_mode(mode));
            let _ = recording.writer.file().try_lock_shared();
        }
        match recording.writer.append(Entry::now(Event::Launch(launch.clone()))) {
            Ok(()) => Ok(recording),
            Err(error) => {
                recording.remove(true);
                Err(error)
            }
        }
    }

    /// The file, for the app to append to.
    pub fn path(&self) -> &Path {
        self.writer.path()
    }

    /// Appends `entry`. A failure is kept for [`Recording::read`].
    pub fn record(&self, entry: Entry) {
        if let Err(error) = self.writer.append(entry) {
            let _ = self.failure.set(error.to_string());
        }
    }

    /// Takes disk space now, so that a disk that fills up later does not make a clean shutdown look lost.
    pub fn reserve_space(&self) {
        let _ =
            fallocate(self.writer.file(), FallocateFlags::FALLOC_FL_KEEP_SIZE, self.start as _, MAX_LINE_BYTES as _);
    }

    /// Follows the file from our `launch`.
    pub fn feed(&self) -> RedactingReader {
        // The app may delete the file, and its shutdown must still be counted.
        let path = path_to_descriptor(self.writer.file()).ok().filter(|path| File::open(path).is_ok());
        RedactingReader::new(path.as_deref().unwrap_or(self.path()), self.start, "")
    }

    /// What has been written so far, as a hub would get it.
    pub fn read(&self) -> Result<Journal, String> {
        if let Some(failure) = self.failure.get() {
            return Err(format!("cannot write the journal: {failure}"));
        }
        let mut feed = self.feed();
        feed.fill().map_err(|error| format!("cannot read the journal: {error}"))?;
        Ok(Journal::parse(feed.pending().1))
    }

    /// Whether the file waits in the state directory until it has been delivered.
    pub fn is_kept(&self) -> bool {
        self.place == Place::Kept
    }

    /// Deletes the file if it is ours, and is not waiting in a state directory to be `delivered`.
    pub fn remove(&self, delivered: bool) {
        if self.place == Place::Temporary || self.is_kept() && delivered {
            let _ = fs::remove_file(self.path());
        }
    }

    /// Deletes the temporary journals that killed supervisors left beside this one.
    pub fn sweep(&self) {
        let directory = self.path().parent().filter(|_| self.place == Place::Temporary);
        for path in directory.into_iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path()) {
            let age = || path.metadata().ok()?.modified().ok()?.elapsed().ok();
            if path.extension().is_some_and(|extension| extension == "jsonl")
                && age().is_some_and(|age| age > KEPT_AFTER_A_KILL)
                && File::open(&path).is_ok_and(|file| file.try_lock().is_ok())
            {
                let _ = fs::remove_file(path);
            }
        }
    }
}

/// /proc may belong to an outer namespace, where our own id means another process, so it is asked who we are.
fn path_to_descriptor(file: &impl AsRawFd) -> io::Result<PathBuf> {
    Ok(Path::new("/proc/self").canonicalize()?.join(format!("fd/{}", file.as_raw_fd())))
}

//! The journal of one supervised app: where it is put, and when it is deleted.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, bail};
use nix::fcntl::{FallocateFlags, fallocate};
use nix::unistd::Uid;

use crate::journal::{self, Entry, Event, Journal, JournalFile, Launch, MAX_LINE_BYTES, RedactingReader};

/// A temporary journal that nobody holds was left by a SIGKILL. It stays this long for whoever wants to read it.
const KEPT_AFTER_A_KILL: Duration = Duration::from_secs(86_400);

/// An open journal that starts with a supervisor's `launch`.
#[derive(Debug)]
pub struct AppJournal {
    file: JournalFile,
    place: JournalPlace,
    failure: OnceLock<String>,
}

#[derive(Debug, PartialEq)]
enum JournalPlace {
    /// Where `LASTGASP_JOURNAL` says. The file is the user's.
    Chosen,
    /// It is that of the supervisor that started us.
    Shared,
    /// In the state directory, until it has been delivered.
    Kept,
    Temporary,
    /// No directory took it.
    Memory,
}

impl AppJournal {
    /// Opens the journal in the first place that takes a write. `passed_over` hears of a place that the user named.
    pub(super) fn open(
        launch: &Launch,
        kept_in: Option<&Path>,
        mut temporary: impl Iterator<Item = PathBuf>,
        mut passed_over: impl FnMut(&Path, io::Error),
    ) -> io::Result<Self> {
        let is_someone_else_s = std::env::var_os(journal::OWNER_VARIABLE).is_some();
        let chosen = if is_someone_else_s { None } else { std::env::var_os(journal::PATH_VARIABLE).map(PathBuf::from) };
        for (path, place) in [(chosen.as_deref(), JournalPlace::Chosen), (kept_in, JournalPlace::Kept)] {
            let Some(path) = path else { continue };
            match Self::create(path, place, launch) {
                Ok(journal) => return Ok(journal),
                Err(error) => passed_over(path, error),
            }
        }
        match temporary.find_map(|path| Self::create(&path, JournalPlace::Temporary, launch).ok()) {
            Some(journal) => Ok(journal),
            None => Self::start(JournalFile::in_memory()?, JournalPlace::Memory, launch),
        }
    }

    /// Goes on with the journal of the supervisor that started us.
    pub(super) fn shared(file: JournalFile) -> Self {
        Self { file, place: JournalPlace::Shared, failure: OnceLock::new() }
    }

    fn create(path: &Path, place: JournalPlace, launch: &Launch) -> io::Result<Self> {
        if path.metadata().is_ok_and(|metadata| !metadata.is_dir() && !metadata.is_file()) {
            return Err(io::Error::other("not a regular file"));
        }
        Self::start(JournalFile::open(path)?, place, launch)
    }

    fn start(file: JournalFile, place: JournalPlace, launch: &Launch) -> io::Result<Self> {
        if place != JournalPlace::Chosen {
            // Only root's child can become another user.
            let mode = if Uid::effective().is_root() { 0o666 } else { 0o600 };
            let _ = file.writer().file().set_permissions(Permissions::from_mode(mode));
            let _ = file.writer().file().try_lock_shared();
        }
        let journal = Self { file, place, failure: OnceLock::new() };
        let written = journal.file.writer().append(Entry::now(Event::Launch(launch.clone())));
        written.inspect_err(|_| journal.remove(true))?;
        Ok(journal)
    }

    /// The file, for the app to append to.
    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// The offset of the `launch`.
    pub(super) fn start_offset(&self) -> u64 {
        self.file.start()
    }

    /// Appends `entry`. A failure is kept for [`AppJournal::read`].
    pub fn record(&self, entry: Entry) {
        if let Err(error) = self.file.writer().append(entry) {
            let _ = self.failure.set(error.to_string());
        }
    }

    /// Takes disk space now, so that a disk that fills up later does not make a clean shutdown look lost.
    pub fn reserve_space(&self) {
        let start = self.file.start() as _;
        let _ = fallocate(self.file.writer().file(), FallocateFlags::FALLOC_FL_KEEP_SIZE, start, MAX_LINE_BYTES as _);
    }

    /// Follows the file from the `launch`.
    pub fn reader(&self) -> RedactingReader {
        self.file.reader()
    }

    /// What has been written so far, as a hub would get it.
    pub fn read(&self) -> anyhow::Result<Journal> {
        if let Some(failure) = self.failure.get() {
            bail!("cannot write the journal: {failure}");
        }
        self.file.read().context("cannot read the journal")
    }

    /// Whether the file waits in the state directory until it has been delivered.
    pub fn is_kept(&self) -> bool {
        self.place == JournalPlace::Kept
    }

    /// Whether an outer supervisor holds it too, and so says the verdict.
    pub fn is_shared(&self) -> bool {
        self.place == JournalPlace::Shared
    }

    /// If the file has been deleted, has its path lead to our descriptor, so that the app's next process still finds it.
    pub(super) fn restore_path(&self) {
        if self.place == JournalPlace::Temporary
            && let Ok(descriptor) = self.file.lasting_path()
        {
            let _ = std::os::unix::fs::symlink(descriptor, self.path());
        }
    }

    /// Deletes the file if it is ours, and is not waiting in a state directory to be `delivered`.
    pub fn remove(&self, delivered: bool) {
        if self.place == JournalPlace::Temporary || self.is_kept() && delivered {
            let _ = fs::remove_file(self.path());
        }
    }

    /// Deletes the temporary journals that killed supervisors left beside this one.
    pub fn sweep(&self) {
        if self.place != JournalPlace::Temporary {
            return;
        }
        let neighbours = self.path().parent().into_iter().flat_map(fs::read_dir).flatten().flatten();
        for path in neighbours.map(|entry| entry.path()) {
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

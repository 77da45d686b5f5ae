//! A journal's file, as the process that starts a life in it holds it.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use super::{Journal, RedactingReader, Writer};

/// An open journal, from where this life starts.
#[derive(Debug)]
pub struct JournalFile {
    writer: Writer,
    start: u64,
    /// The file of a journal in memory. Its path holds for as long as this descriptor does.
    _memory: Option<File>,
}

impl JournalFile {
    /// Opens the file at `path`, or a new file in it if it is a directory.
    pub fn open(path: &Path) -> io::Result<Self> {
        // The app may change its working directory.
        let writer = Writer::open(&std::path::absolute(path)?)?;
        Ok(Self { start: writer.file().metadata()?.len(), writer, _memory: None })
    }

    /// A journal that needs no writable directory, and that not even SIGKILL leaves behind.
    #[cfg(target_os = "linux")]
    pub fn in_memory() -> io::Result<Self> {
        let memory = crate::os::file_in_memory(c"lastgasp-journal")?;
        let file = Self::open(&path_to_descriptor(&memory)?)?;
        Ok(Self { _memory: Some(memory), ..file })
    }

    /// The same file, for a life that another process started at `start`.
    #[must_use]
    pub fn resumed_at(self, start: u64) -> Self {
        Self { start, ..self }
    }

    pub fn writer(&self) -> &Writer {
        &self.writer
    }

    /// The path for other processes to append to.
    pub fn path(&self) -> &Path {
        self.writer.path()
    }

    /// The file's length when it was opened. Earlier lives stand before that.
    pub fn start(&self) -> u64 {
        self.start
    }

    /// A path that holds even if the file is deleted, for as long as this process lives.
    pub fn lasting_path(&self) -> io::Result<PathBuf> {
        path_to_descriptor(self.writer.file())
    }

    /// Follows this life, even if the file is deleted.
    pub fn reader(&self) -> RedactingReader {
        let lasting = self.lasting_path().ok().filter(|path| File::open(path).is_ok());
        RedactingReader::new(lasting.as_deref().unwrap_or(self.path()), self.start, "")
    }

    /// What has been written so far, as a hub would get it.
    pub fn read(&self) -> io::Result<Journal> {
        let mut reader = self.reader();
        reader.expect_shutdown_at(self.writer.shutdown_offset());
        reader.fill()?;
        Ok(Journal::parse(reader.pending().1))
    }
}

/// /proc may belong to an outer namespace, where our own id means another process, so it is asked who we are.
fn path_to_descriptor(file: &impl AsRawFd) -> io::Result<PathBuf> {
    Ok(Path::new("/proc/self").canonicalize()?.join(format!("fd/{}", file.as_raw_fd())))
}

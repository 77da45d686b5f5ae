//! The file that holds a runner's journal.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use crate::journal::{Writer, random_id};

pub(super) struct Spool {
    pub path: PathBuf,
    /// The file's length when we opened it. It may hold earlier runs.
    pub start: u64,
    kind: Kind,
}

enum Kind {
    Named,
    /// The path is that of this descriptor.
    #[cfg(target_os = "linux")]
    InMemory {
        _file: File,
    },
    Temporary,
}

impl Spool {
    /// The file that the user asked for, or a new one in the directory that they asked for.
    pub fn named(path: &Path) -> io::Result<(Writer, Self)> {
        Self::open(path, Kind::Named)
    }

    /// A file that nobody asked for. In memory it needs no writable directory, and not even SIGKILL leaves it behind.
    pub fn private() -> io::Result<(Writer, Self)> {
        #[cfg(target_os = "linux")]
        if let Ok(opened) = Self::in_memory() {
            return Ok(opened);
        }
        let path = std::env::temp_dir().join(format!("lastgasp-{}.jsonl", random_id()));
        let _: File = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path)?;
        Self::open(&path, Kind::Temporary)
    }

    #[cfg(target_os = "linux")]
    fn in_memory() -> io::Result<(Writer, Self)> {
        use std::os::fd::AsRawFd;

        use nix::sys::memfd::{MFdFlags, memfd_create};

        let file = File::from(memfd_create("lastgasp-journal", MFdFlags::MFD_CLOEXEC)?);
        let path = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
        Self::open(&path, Kind::InMemory { _file: file })
    }

    fn open(path: &Path, kind: Kind) -> io::Result<(Writer, Self)> {
        let writer = Writer::open(path)?;
        // The app may change its working directory.
        let spool = Self { path: std::path::absolute(writer.path())?, start: writer.file().metadata()?.len(), kind };
        Ok((writer, spool))
    }

    /// Removes a temporary file. The end of a process runs no destructor, so this is called then.
    pub fn discard(&self) {
        if matches!(self.kind, Kind::Temporary) {
            let _ = std::fs::remove_file(&self.path);
        }
    }
}

impl Drop for Spool {
    fn drop(&mut self) {
        self.discard();
    }
}

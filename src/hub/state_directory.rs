//! A directory that outlives the process, and has one user at a time.

use std::fs::{DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

/// A state directory that this process holds.
#[derive(Debug)]
pub struct StateDirectory {
    path: PathBuf,
    _lock: File,
}

impl StateDirectory {
    /// Makes the directory if need be, and takes it.
    pub fn take(path: &Path) -> Result<Self, String> {
        let lock = make(path).and_then(|()| File::open(path)).and_then(|lock| match lock.try_lock() {
            Err(TryLockError::WouldBlock) => Err(io::Error::other("it is locked by another lastgasp")),
            locked => Ok(locked.map(|()| lock)?),
        });
        let lock = lock.map_err(|error| format!("cannot use the state directory {}: {error}", path.display()))?;
        Ok(Self { path: path.to_owned(), _lock: lock })
    }

    /// Where journals wait until they have been delivered.
    pub fn journals(&self) -> PathBuf {
        let journals = self.path.join("journals");
        // Whoever writes there says so if this failed.
        let _ = make(&journals);
        journals
    }

    pub(super) fn store(&self) -> PathBuf {
        self.path.join("hub.sqlite")
    }
}

/// Others may pass through, for an app that switches user, but not list.
fn make(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o711).create(path)
}

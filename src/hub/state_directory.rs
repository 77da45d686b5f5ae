//! A directory that outlives the process, and has one user at a time.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::Context;

/// A state directory that this process holds.
#[derive(Debug)]
pub struct StateDirectory {
    path: PathBuf,
    _lock: File,
}

impl StateDirectory {
    /// Makes the directory if need be, and takes it.
    pub fn take(path: &Path) -> anyhow::Result<Self> {
        let lock = make(path).and_then(|()| File::open(path)).and_then(|lock| match lock.try_lock() {
            Err(TryLockError::WouldBlock) => Err(io::Error::other("it is locked by another lastgasp")),
            locked => Ok(locked.map(|()| lock)?),
        });
        let lock = lock.with_context(|| format!("cannot use the state directory {}", path.display()))?;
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
    const MODE: u32 = 0o711;
    let is_new = !path.exists();
    DirBuilder::new().recursive(true).mode(MODE).create(path)?;
    if is_new {
        // The umask may have taken bits away. A file system that has no modes is no reason to fail.
        let _ = fs::set_permissions(path, Permissions::from_mode(MODE));
    }
    Ok(())
}

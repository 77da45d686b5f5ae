//! Directories for our files, which no other user can tamper with and which are least likely to be cleaned.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use nix::unistd::Uid;
use procfs::process::Process;

/// Others may pass through, for an app that switches user, but not list: a journal's name is its password.
const DIRECTORY_MODE: u32 = 0o711;

const SHARED_MEMORY: &str = "/dev/shm";

/// The usable ones, best first. Each is made only when it is asked for.
pub(super) fn directories(state_directory: Option<&Path>) -> impl Iterator<Item = PathBuf> + use<> {
    let mut bases = vec![PathBuf::from("/run")];
    bases.extend(state_directory.and_then(|path| path.canonicalize().ok()));
    // Root's home is closed to the user that its child may become.
    if !Uid::effective().is_root() {
        bases.extend(etcetera::choose_base_strategy().ok().and_then(|home| home.state_dir()));
    }
    bases.extend([SHARED_MEMORY.into(), std::env::temp_dir()]);
    bases.sort_by_cached_key(|base| is_temporary(base));
    bases.into_iter().filter_map(|base| own_directory_in(&base))
}

/// Whether an entrypoint or a periodic job may empty the directory that holds `path`.
pub(super) fn may_be_cleaned(path: &Path) -> bool {
    is_temporary(path) || path.starts_with(SHARED_MEMORY)
}

fn is_temporary(path: &Path) -> bool {
    let named = std::env::temp_dir();
    [named.canonicalize().unwrap_or_default(), named, "/tmp".into(), "/var/tmp".into()]
        .iter()
        .any(|temporary| temporary.is_absolute() && path.starts_with(temporary))
}

fn own_directory_in(base: &Path) -> Option<PathBuf> {
    if base.ends_with(".local/state") && base.ancestors().nth(2)?.is_dir() {
        fs::create_dir_all(base).ok()?;
    }
    let base = base.canonicalize().ok()?;
    if base.to_str().is_none() || !base.ancestors().all(is_safe) {
        return None;
    }
    let directory = base.join(format!("lastgasp-{}", Uid::effective()));
    make(&directory).ok()?;
    Some(directory)
}

/// Makes `directory`, or checks that the one that is there is ours alone.
pub(super) fn make(directory: &Path) -> io::Result<()> {
    if fs::DirBuilder::new().mode(DIRECTORY_MODE).create(directory).is_ok() {
        // The umask may have taken bits away.
        fs::set_permissions(directory, Permissions::from_mode(DIRECTORY_MODE))?;
    }
    let metadata = directory.symlink_metadata()?;
    let is_ours = metadata.is_dir() && metadata.uid() == Uid::effective().as_raw() && metadata.mode() & 0o002 == 0;
    if is_ours { Ok(()) } else { Err(io::ErrorKind::PermissionDenied.into()) }
}

fn is_safe(directory: &Path) -> bool {
    let Ok(metadata) = directory.metadata() else { return false };
    let us = Uid::effective();
    // In a user namespace the system's own directories may not seem to be root's.
    let owns_the_system = |owner| Path::new("/").metadata().is_ok_and(|root| root.uid() == owner);
    let trusted_owner = metadata.uid() == 0 || metadata.uid() == us.as_raw() || owns_the_system(metadata.uid());
    // Kubernetes makes each emptyDir so, and only the pod's own containers reach it.
    let others_can_rename = metadata.mode() & 0o1002 == 0o002 && !is_volume(directory);
    // Root's child may become any user, who must still get through.
    let lets_the_app_through = !us.is_root() || metadata.mode() & 0o001 != 0;
    trusted_owner && !others_can_rename && lets_the_app_through
}

fn is_volume(directory: &Path) -> bool {
    let mounts = Process::myself().and_then(|process| process.mountinfo());
    mounts.is_ok_and(|mounts| mounts.iter().any(|mount| mount.mount_point == directory))
}

//! Directories for our files that no other user can tamper with.

use std::fs::{self, Metadata, Permissions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use nix::unistd::Uid;

/// Others may pass through, for an app that switches user, but not list: a journal's name is its password.
const DIRECTORY_MODE: u32 = 0o711;

/// The usable ones, best first. Each is made only when it is asked for.
pub fn directories(state_directory: Option<&Path>) -> impl Iterator<Item = PathBuf> + use<> {
    let bases = [std::env::temp_dir(), "/dev/shm".into()].into_iter().chain(state_directory.map(Path::to_owned));
    bases.filter_map(|base| {
        let directory = base.canonicalize().ok()?.join(format!("lastgasp-{}", Uid::effective()));
        if !directory.ancestors().skip(1).all(|ancestor| ancestor.metadata().is_ok_and(|metadata| is_safe(&metadata))) {
            return None;
        }
        if fs::DirBuilder::new().mode(DIRECTORY_MODE).create(&directory).is_ok() {
            // The umask may have taken bits away.
            fs::set_permissions(&directory, Permissions::from_mode(DIRECTORY_MODE)).ok()?;
        }
        let metadata = directory.symlink_metadata().ok()?;
        (metadata.is_dir() && metadata.uid() == Uid::effective().as_raw() && is_safe(&metadata)).then_some(directory)
    })
}

fn is_safe(directory: &Metadata) -> bool {
    let (us, mode) = (Uid::effective(), directory.mode());
    // In a user namespace the system's own directories may not seem to be root's.
    let owns_the_system = |owner| Path::new("/").metadata().is_ok_and(|root| root.uid() == owner);
    let trusted_owner = directory.uid() == 0 || directory.uid() == us.as_raw() || owns_the_system(directory.uid());
    let others_can_rename = mode & 0o002 != 0 && mode & 0o1000 == 0;
    // Root's child may become any user, who must still get through.
    trusted_owner && !others_can_rename && (!us.is_root() || mode & 0o001 != 0)
}

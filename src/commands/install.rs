//! `lastgasp install`.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;

use crate::journal::random_id;

const HELP: &str = "\
Run it in an init container, to give lastgasp to an app whose image does not have it.

Example:
  lastgasp install /shared";

#[derive(Args)]
#[command(after_help = HELP)]
pub(super) struct InstallArguments {
    /// The directory, which is made if need be
    #[arg(value_name = "DIR")]
    directory: PathBuf,
}

impl InstallArguments {
    pub(super) fn execute(self) -> anyhow::Result<u8> {
        let source = std::env::current_exe().context("cannot find this program's own file")?;
        let target = self.directory.join("lastgasp");
        fs::create_dir_all(&self.directory)
            .and_then(|()| replace(&source, &target))
            .with_context(|| format!("cannot write {}", target.display()))?;
        Ok(0)
    }
}

/// An earlier copy may be running, so the new one takes its name and not its file.
fn replace(source: &Path, target: &Path) -> io::Result<()> {
    let draft = target.with_extension(random_id());
    fs::copy(source, &draft)
        .and_then(|_| fs::set_permissions(&draft, Permissions::from_mode(0o755)))
        .and_then(|()| fs::rename(&draft, target))
        .inspect_err(|_| _ = fs::remove_file(&draft))
}

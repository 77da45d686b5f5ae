//! `run` inside another supervisor. The two write one journal, so the shutdown has one verdict and counts once.

use std::ffi::CStr;
use std::path::Path;

use procfs::process::{Process, Stat};

use crate::journal::{JournalFile, OWNER_VARIABLE, PATH_VARIABLE, START_VARIABLE};
use crate::runtimes::tooling::Program;

/// The process name by which the outer supervisor knows that its child records the app.
const INNER_NAME: &CStr = c"lastgasp-inner";

/// Opens the outer supervisor's journal, if this process is what that one supervises.
///
/// It is not when a process manager or a test stands between the two, which may start any number of services.
pub(super) fn join_outer_journal() -> Option<JournalFile> {
    let number = |name| std::env::var(name).ok()?.parse::<u64>().ok();
    let owner = number(OWNER_VARIABLE)?;
    let mut ancestor = std::os::unix::process::parent_id() as i32;
    while ancestor as u64 != owner {
        Program::of_process(ancestor as u32).launcher()?;
        ancestor = Process::new(ancestor).ok()?.stat().ok()?.ppid;
    }

    let path = std::env::var_os(PATH_VARIABLE)?;
    if !Path::new(&path).is_file() {
        return None;
    }
    let file = JournalFile::open(path.as_ref()).ok()?.resumed_at(number(START_VARIABLE)?);
    let mut reader = file.reader();
    reader.fill().ok()?;
    if !reader.progress().supervised {
        return None;
    }
    nix::sys::prctl::set_name(INNER_NAME).ok()?;
    Some(file)
}

/// Whether the outer supervisor started us itself. It then leaves it to us to look at the app.
pub(super) fn is_child_of_outer() -> bool {
    std::env::var(OWNER_VARIABLE).is_ok_and(|owner| owner == std::os::unix::process::parent_id().to_string())
}

/// Whether `process` is a supervisor that has joined our journal.
pub(super) fn is_inner_supervisor(process: &Stat) -> bool {
    process.comm.as_bytes() == INNER_NAME.to_bytes()
}

//! The runner beside other runners. A service shuts down once, with cold caches, so each sample of a shutdown is a
//! new process, and ours and the peer's take turns.

pub mod crates;
pub mod deadline;
#[path = "../../../tests/suite/runner/subject/faults.rs"]
mod faults;
mod peak_heap;
pub mod serve;
pub mod stop;

use std::process::Command;

const RUNTIMES: [&str; 2] = ["multi-thread", "current-thread"];

#[global_allocator]
static ALLOCATOR: peak_heap::Counting = peak_heap::Counting;

/// This program again, with its journal in `directory`.
fn child(directory: &tempfile::TempDir, arguments: &[&str]) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(arguments).env_clear().env("LASTGASP_JOURNAL", directory.path());
    command
}

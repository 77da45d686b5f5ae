//! The command line as a user meets it.

mod demo;
mod journals;
mod report;
mod usage;

use crate::support::{Ended, Running, file_of, lastgasp};

fn run(arguments: &[&str]) -> Ended {
    Running::start(&mut lastgasp(arguments)).wait()
}

fn report(flags: &[&str], journal: impl AsRef<[u8]>) -> Ended {
    let file = file_of(journal);
    Running::start(lastgasp(&["report"]).args(flags).arg(file.path())).wait()
}

/// Status 2, nothing on stdout, and one line that names `cause`.
#[track_caller]
fn assert_refused(ended: &Ended, cause: &str) {
    assert_eq!((ended.status, ended.stdout.as_str(), ended.stderr.lines().count()), (2, "", 1), "{ended:#?}");
    assert!(ended.stderr.starts_with("lastgasp: ") && ended.stderr.contains(cause), "no {cause:?} in {ended:#?}");
}

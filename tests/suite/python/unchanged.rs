//! The probe changes nothing, on any version.

use std::os::unix::fs::symlink;

use tempfile::NamedTempFile;

use super::service::{SUPPORTED, Service, plain, python};
use super::standalone::Installed;
use crate::support::{Running, eventually};

/// The status and output of a stopped service, with warnings switched on.
fn behaviour(service: Service) -> (i32, String, String) {
    let mut running = service.env("PYTHONWARNINGS", "default").start();
    // Python sleeps through a signal that comes just as it begins to wait.
    let process = procfs::process::Process::new(running.pid().as_raw()).unwrap();
    eventually("the program to wait", || (process.stat().unwrap().state == 'S').then_some(()));
    let ended = running.terminate();
    (ended.status, ended.stdout, ended.stderr)
}

#[track_caller]
fn assert_unchanged(installed: &Installed, program: &str) {
    assert_eq!(behaviour(installed.service(program)), behaviour(Service::bare(program)), "{program}");
}

#[test]
fn status_output_and_order_are_those_of_the_bare_program() {
    for version in SUPPORTED {
        for name in ["shows_what_it_sees", "close_then_die_of_signal", "cancels_and_waits", "forks_a_worker"] {
            let installed = Installed::new();
            assert_unchanged(&installed, &plain(version, name));
            assert_eq!(installed.events("heard").len(), 1, "the probe did not run in {name} on {version}");
        }
    }
}

#[test]
fn tracebacks_are_unchanged_from_python_3_11() {
    for version in &SUPPORTED[2..] {
        assert_unchanged(&Installed::new(), &plain(version, "handler_raises"));
    }
}

#[test]
fn a_worker_that_sets_handlers_and_callbacks_for_each_job_does_not_grow() {
    for version in SUPPORTED {
        let (_, output, _) = behaviour(Installed::new().service(&plain(version, "churns")));
        assert_eq!(output, "steady\nready\n", "{version}");
    }
}

#[test]
fn a_file_that_takes_the_journals_descriptor_is_not_written_to() {
    let installed = Installed::new();
    let own = NamedTempFile::new().unwrap();
    behaviour(installed.service(&plain("3.12", "closes_descriptors")).env("OWN_FILE", own.path().to_str().unwrap()));
    assert_eq!(std::fs::read_to_string(&own).unwrap(), "");
    installed.verdict().is_clean();
}

#[test]
fn an_unsupported_version_runs_as_it_does_bare() {
    for version in ["2.7", "3.8"] {
        let installed = Installed::new();
        let program = format!("{} -c print(__import__('sys').path)", python(version));
        let [probed, bare] = [installed.service(&program), Service::bare(&program)].map(|mut service| {
            let ended = Running::start(&mut service.command).wait();
            (ended.status, ended.stdout, ended.stderr)
        });
        assert_eq!(probed, bare);
        assert_eq!(bare.0, 0);
    }
    let installed = Installed::new();
    assert_unchanged(&installed, &plain("3.8", "loop_then_close"));
    assert!(installed.journals().is_empty());
}

#[test]
fn a_missing_or_broken_file_leaves_the_app_running_and_silent() {
    let program = plain("3.12", "exit_through_finally");
    let bare = behaviour(Service::bare(&program));
    for file in ["patch.py", "standalone.py", "shutdown.py", "source.py", "masking.txt"] {
        for content in [None, Some("raise ValueError")] {
            let installed = Installed::new();
            let path = installed.probe.path().join("_lastgasp").join(file);
            match content {
                Some(text) => std::fs::write(path, text).unwrap(),
                None => std::fs::remove_file(path).unwrap(),
            }
            assert_eq!(behaviour(installed.service(&program)), bare, "{file} {content:?}");
        }
    }
}

#[test]
fn a_journal_that_cannot_be_written_leaves_the_app_running_and_silent() {
    let program = plain("3.12", "exit_through_finally");
    let bare = behaviour(Service::bare(&program));
    let installed = Installed::new();
    let full = installed.probe.path().join("full");
    symlink("/dev/full", &full).unwrap();
    for journal in [full, installed.probe.path().join("no/such/directory")] {
        assert_eq!(behaviour(installed.service(&program).env("LASTGASP_JOURNAL", journal.to_str().unwrap())), bare);
    }
}

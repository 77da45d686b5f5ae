//! The probe with no supervisor, as a sidecar needs it.

use std::path::PathBuf;

use serde_json::Value;
use tempfile::TempDir;

use super::service::{Service, plain, python};
use crate::support::{Running, Verdict, assert_named_by_variables, events_in, lastgasp, report_of};

/// What `lastgasp probe python` gives, and a directory for journals.
pub struct Installed {
    pub probe: TempDir,
    journals: TempDir,
}

impl Installed {
    pub fn new() -> Self {
        let installed = Self { probe: TempDir::with_prefix("lastgasp").unwrap(), journals: TempDir::new().unwrap() };
        let ended = Running::start(lastgasp(&["probe", "python", "--out"]).arg(installed.probe.path())).wait();
        assert_eq!(ended.status, 0, "{ended:?}");
        installed
    }

    pub fn service(&self, program: &str) -> Service {
        let service = Service::bare(program).env("PYTHONPATH", self.probe.path().to_str().unwrap());
        service.env("LASTGASP_JOURNAL", self.journals.path().to_str().unwrap())
    }

    pub fn journals(&self) -> Vec<PathBuf> {
        self.journals.path().read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
    }

    #[track_caller]
    pub fn journal(&self) -> PathBuf {
        let [journal] = self.journals().try_into().unwrap();
        journal
    }

    pub fn events(&self, name: &str) -> Vec<Value> {
        events_in(&self.journal()).into_iter().filter(|entry| entry["event"] == name).collect()
    }

    pub fn verdict(&self) -> Verdict {
        Verdict { report: report_of(&self.journal()), context: std::fs::read_to_string(self.journal()).unwrap() }
    }
}

#[test]
fn the_journal_is_framed_with_the_real_status() {
    for (name, status) in
        [("loop_then_close", 0), ("shows_what_it_sees", 3), ("close_then_die_of_signal", 143), ("handler_raises", 1)]
    {
        let installed = Installed::new();
        assert_eq!(installed.service(&plain("3.12", name)).start().terminate().status, status);
        assert_eq!(installed.events("launch")[0]["service"], "plain");
        assert_eq!(installed.events("begin")[0]["signal"], "SIGTERM");
        assert_eq!(installed.events("exit")[0]["code"], status, "{name}");
    }
}

#[test]
fn workers_join_their_parents_journal() {
    for command in [
        "gunicorn asgi:app -b 127.0.0.1:PORT -k uvicorn_worker.UvicornWorker",
        "uvicorn asgi:app --port PORT --workers 2",
    ] {
        let installed = Installed::new();
        installed.service(command).start_server().terminate();
        let verdict = installed.verdict();
        assert_eq!(verdict.is_clean().timed(&["lifespan/pool.close"]).report["service"], "asgi");
    }
}

#[test]
fn a_health_check_starts_no_journal_and_short_lived_children_write_nothing() {
    let installed = Installed::new();
    assert_eq!(Running::start(&mut installed.service(&format!("{} -c pass", python("3.12"))).command).wait().status, 0);
    assert_eq!(installed.journals(), Vec::<PathBuf>::new());

    installed.service(&plain("3.12", "many_short_children")).start().terminate();
    let entries = events_in(&installed.journal());
    assert!(entries.iter().all(|entry| entry["pid"] == entries[0]["pid"]), "{entries:?}");
}

#[test]
fn a_handler_that_is_set_for_each_job_does_not_fill_the_journal() {
    let installed = Installed::new();
    installed.service(&plain("3.12", "churns")).start().terminate();
    installed.verdict().is_clean();
    assert!(events_in(&installed.journal()).len() < 300);
}

#[test]
fn an_error_is_masked_before_it_is_written() {
    let installed = Installed::new();
    installed.service(&plain("3.9", "atexit_raises")).start().terminate();
    let error = installed.events("end")[0]["error"].as_str().unwrap().to_owned();
    assert!(error.starts_with("ConnectionError: postgres://") && !error.contains("hunter2"), "{error}");
}

#[test]
fn the_usual_variables_name_the_service() {
    assert_named_by_variables(|variables| {
        let installed = Installed::new();
        let mut service = installed.service(&plain("3.12", "shows_what_it_sees"));
        service.command.envs(variables.iter().copied());
        service.start().terminate();
        installed.events("launch").remove(0)
    });
}

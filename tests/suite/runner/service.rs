//! A real process with a runner, and its journal.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Hub, Running, command, events_in, eventually, example, report_of};

pub struct Service {
    pub process: Running,
    directory: TempDir,
}

/// See `subject/main.rs`.
pub fn subject(arguments: &[&str]) -> Command {
    let mut subject = command(example("runner-subject"));
    subject.args(arguments);
    subject
}

/// The report of the one shutdown in `hub`, once it is closed.
pub fn only_report(hub: &Hub) -> Value {
    eventually("the hub's report", || {
        let index = hub.get("/").body;
        let id = index.split_once("href=\"shutdowns/")?.1.split_once('"')?.0;
        Some(hub.get(&format!("/v1/shutdowns/{id}")).json())
    })
}

/// Each step of a JSON report as `component outcome`.
pub fn steps_in(report: &Value) -> Vec<String> {
    let tell = |step: &Value| ["component", "outcome"].map(|field| step[field].as_str().unwrap()).join(" ");
    report["steps"].as_array().unwrap().iter().map(tell).collect()
}

/// One of a shutdown's events in a word or two.
fn tell(event: &Value) -> Option<String> {
    let text = |field: &str| event[field].as_str().unwrap_or_default();
    match text("event") {
        "begin" => Some(format!("begin {}", text("signal")).trim().to_owned()),
        "start" | "skip" => Some(format!("{} {}", text("event"), text("component"))),
        "end" => {
            Some(format!("{}{} {}", text("outcome")[..1].to_uppercase(), &text("outcome")[1..], text("component")))
        }
        "deadline" => Some("deadline".to_owned()),
        "exit" => Some(format!("exit {}", event["code"])),
        _ => None,
    }
}

pub fn story_of(journal: &Path) -> Vec<String> {
    events_in(journal).iter().filter_map(tell).collect()
}

impl Service {
    pub fn start(command: &mut Command) -> Self {
        let directory = TempDir::new().unwrap();
        // A core dump would land in the working directory.
        command.current_dir(&directory).env("LASTGASP_JOURNAL", "journal.jsonl");
        // On a busy machine, printing a backtrace makes a step that panics a slow one too.
        command.env("RUST_BACKTRACE", "0");
        Self { process: Running::start(command), directory }
    }

    /// Starts the subject, and waits until it has registered its steps.
    pub fn subject(arguments: &[&str]) -> Self {
        let service = Self::start(&mut subject(arguments));
        service.process.wait_for("ready");
        service
    }

    /// Starts one of the services in `subject/cases`.
    pub fn case(name: &str, variant: &str) -> Self {
        Self::start(&mut subject(&["case", name, variant]))
    }

    pub fn ready_case(name: &str, variant: &str) -> Self {
        Self::subject(&["case", name, variant])
    }

    /// The message of the first finding.
    pub fn message(&self) -> String {
        self.report()["findings"][0]["message"].as_str().expect("a finding").to_owned()
    }

    /// Each `work` event as `name state`, sorted.
    pub fn work(&self) -> Vec<String> {
        let tell = |work: Value| ["name", "state"].map(|field| work[field].as_str().unwrap()).join(" ");
        let mut work: Vec<String> = self.events().into_iter().filter(|it| it["event"] == "work").map(tell).collect();
        work.sort_unstable();
        work
    }

    pub fn journal(&self) -> PathBuf {
        self.directory.path().join("journal.jsonl")
    }

    pub fn events(&self) -> Vec<Value> {
        events_in(&self.journal())
    }

    pub fn story(&self) -> Vec<String> {
        story_of(&self.journal())
    }

    pub fn report(&self) -> Value {
        report_of(&self.journal())
    }

    /// Each finding as `code` or `code:component`.
    pub fn findings(&self) -> Vec<String> {
        let name = |finding: &Value| {
            [&finding["code"], &finding["component"]]
                .iter()
                .filter_map(|part| part.as_str())
                .collect::<Vec<_>>()
                .join(":")
        };
        self.report()["findings"].as_array().unwrap().iter().map(name).collect()
    }

    pub fn wait_for(&self, line: &str) {
        eventually(line, || self.story().iter().any(|told| told == line).then_some(()));
    }

    #[track_caller]
    pub fn end_of(&self, component: &str) -> Value {
        let is_its_end = |event: &Value| event["event"] == "end" && event["component"] == component;
        self.events().into_iter().find(is_its_end).expect("an end")
    }
}

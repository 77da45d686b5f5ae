//! A real process with a runner, and its journal.

use std::path::{Path, PathBuf};
use std::process::Command;

use lastgasp::export::Report;
use lastgasp::journal::{End, Event, Journal};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Hub, Running, command, eventually, example};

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

pub fn events_in(journal: &Path) -> Vec<Event> {
    Journal::parse(&std::fs::read(journal).unwrap_or_default()).entries.into_iter().map(|entry| entry.event).collect()
}

/// One of a shutdown's events in a word or two.
fn tell(event: Event) -> Option<String> {
    match event {
        Event::Begin(begin) => Some(begin.signal.map_or("begin".to_owned(), |signal| format!("begin {signal}"))),
        Event::Start(start) => Some(format!("start {}", start.component)),
        Event::End(end) => Some(format!("{:?} {}", end.outcome, end.component)),
        Event::Skip(skip) => Some(format!("skip {}", skip.component)),
        Event::Deadline(_) => Some("deadline".to_owned()),
        Event::Exit(exit) => Some(format!("exit {}", exit.code.unwrap())),
        _ => None,
    }
}

pub fn story_of(journal: &Path) -> Vec<String> {
    events_in(journal).into_iter().filter_map(tell).collect()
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

    pub fn journal(&self) -> PathBuf {
        self.directory.path().join("journal.jsonl")
    }

    pub fn events(&self) -> Vec<Event> {
        events_in(&self.journal())
    }

    pub fn story(&self) -> Vec<String> {
        story_of(&self.journal())
    }

    pub fn report(&self) -> Report {
        Report::of(&Journal::read(&self.journal()).unwrap()).unwrap()
    }

    /// Each finding as `code` or `code:component`.
    pub fn findings(&self) -> Vec<String> {
        let name = |finding: lastgasp::findings::Finding| {
            finding.component.map_or(finding.code.to_owned(), |component| format!("{}:{component}", finding.code))
        };
        self.report().findings.into_iter().map(name).collect()
    }

    pub fn wait_for(&self, line: &str) {
        eventually(line, || self.story().iter().any(|told| told == line).then_some(()));
    }

    #[track_caller]
    pub fn end_of(&self, component: &str) -> End {
        let mut ends =
            self.events().into_iter().filter_map(|event| if let Event::End(end) = event { Some(end) } else { None });
        ends.find(|end| end.component == component).expect("an end")
    }
}

//! Starts a service, gives it clients, stops it, and compares the report with what they saw.

use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Running, codes, command, eventually, free_port, get, lastgasp, repo};

/// How long work takes that a service should finish, and work that it is meant to cut.
const SHORT_MILLIS: u32 = 1500;
const LONG_MILLIS: u32 = 50_000;

const REQUESTS: usize = 3;

/// Whoever does the work prints this line when it has begun.
const HOLDING: &str = "holding\n";

pub struct Service {
    pub directory: TempDir,
    pub port: u16,
    backend_port: u16,
    backend: Option<Running>,
    command: Vec<String>,
    flags: Vec<String>,
    /// What it prints when it has started, if an open port is not enough.
    started: &'static str,
    /// A shell command that works for `$MILLIS`. None for a service that takes HTTP.
    client: Option<String>,
    /// A probe sees its requests, so under `run` those that finish are counted too.
    is_probed: bool,
}

impl Service {
    pub fn new() -> Self {
        Self {
            directory: TempDir::new().unwrap(),
            port: free_port(),
            backend_port: free_port(),
            backend: None,
            command: Vec::new(),
            flags: Vec::new(),
            started: "",
            client: None,
            is_probed: false,
        }
    }

    /// `line` is split at spaces.
    pub fn command(mut self, line: &str) -> Self {
        self.command = line.split_whitespace().map(str::to_owned).collect();
        self
    }

    pub fn flags(mut self, line: &str) -> Self {
        self.flags = line.split_whitespace().map(str::to_owned).collect();
        self
    }

    pub fn started(self, started: &'static str) -> Self {
        Self { started, ..self }
    }

    pub fn client(self, line: String) -> Self {
        Self { client: Some(line), ..self }
    }

    pub fn probed(self) -> Self {
        Self { is_probed: true, ..self }
    }

    pub fn with_backend(self) -> Self {
        let mut python = command("python3");
        let backend = Running::start(python.arg(program("app.py")).env("BACKEND_PORT", self.backend_port.to_string()));
        backend.wait_for("listening");
        Self { backend: Some(backend), ..self }
    }

    /// Copies one of the programs to `path` in the service's directory, with the ports filled in.
    pub fn with_file(self, path: &str) -> Self {
        let target = self.directory.path().join(path);
        let text = std::fs::read_to_string(program(target.file_name().unwrap())).unwrap();
        let text = text.replace("@PORT@", &self.port.to_string());
        std::fs::create_dir_all(target.parent().unwrap()).unwrap();
        std::fs::write(target, text.replace("@BACKEND_PORT@", &self.backend_port.to_string())).unwrap();
        self
    }

    #[track_caller]
    pub fn stops_cleanly_when_idle(&self) {
        for report in [self.run(None).0, self.check(&[], 0)] {
            assert_clean(&report);
            assert_eq!(report["requests"], counts(0));
        }
    }

    #[track_caller]
    pub fn drains(&self) {
        let (report, answers) = self.run(Some(SHORT_MILLIS));
        assert!(answers.iter().all(|&answered| answered), "the service did not drain: {report:#}");
        assert_clean(&report);
        assert_eq!(report["requests"], counts(if self.is_probed { answers.len() } else { 0 }), "{report:#}");

        let report = self.check(&self.work_flags(SHORT_MILLIS), 0);
        assert_clean(&report);
        assert_eq!(report["not_exercised"], json!([]));
        assert_eq!(report["requests"], counts(if self.client.is_none() { REQUESTS } else { 0 }), "{report:#}");
    }

    #[track_caller]
    pub fn drains_under_load(&self) {
        let report = self.check(&["--load".to_owned(), self.url(200)], 0);
        assert_clean(&report);
        assert!(report["requests"]["finished"].as_u64() > Some(0) && lost(&report) == 0, "{report:#}");
    }

    #[track_caller]
    pub fn loses_its_work(&self) {
        let (report, answers) = self.run(Some(LONG_MILLIS));
        assert!(answers.iter().all(|&answered| !answered), "the service drained: {report:#}");
        assert!(lost(&report) == answers.len() && report["outcome"] != "clean", "{report:#}");
        assert_eq!(report["requests"]["finished"], 0, "{report:#}");
        assert_eq!(lost(&self.fails_a_rehearsal()), answers.len());
    }

    #[track_caller]
    pub fn fails_a_rehearsal(&self) -> Value {
        let report = self.check(&self.work_flags(LONG_MILLIS), 1);
        assert!(codes(&report).contains(&"work-abandoned"), "{report:#}");
        report
    }

    /// Stops it under `run`, with work of this length in flight. Also gives whether each client had its answer.
    fn run(&self, millis: Option<u32>) -> (Value, Vec<bool>) {
        let report = self.directory.path().join("report.json");
        let mut run = Running::start(&mut self.supervised(&["run", "--report", report.to_str().unwrap()], &[]));
        eventually("the port to open", || TcpStream::connect(("127.0.0.1", self.port)).ok());
        if !self.started.is_empty() {
            run.wait_for(self.started);
        }
        let held = |run: &Running| {
            let outputs = [Some(run), self.backend.as_ref()].into_iter().flatten();
            outputs.map(|process| (process.stdout() + &process.stderr()).matches(HOLDING).count()).sum::<usize>()
        };
        // It has started for certain once it has done some work.
        assert!(self.work(0), "{}", run.stderr());
        let held_before = held(&run);
        let clients = if self.client.is_some() { 1 } else { REQUESTS };
        let answers = std::thread::scope(|scope| {
            let lengths = millis.into_iter().flat_map(|millis| vec![millis; clients]);
            let working: Vec<_> = lengths.map(|millis| scope.spawn(move || self.work(millis))).collect();
            eventually("the work to begin", || (held(&run) >= held_before + working.len()).then_some(()));
            run.terminate();
            working.into_iter().map(|client| client.join().unwrap()).collect()
        });
        (serde_json::from_str(&std::fs::read_to_string(report).unwrap()).unwrap(), answers)
    }

    /// Whether the client had a whole answer.
    fn work(&self, millis: u32) -> bool {
        match &self.client {
            Some(line) => Running::start(command("sh").args(["-c", &with_millis(line, millis)])).wait().status == 0,
            None => get(&self.url(millis)).is_some_and(|reply| reply.status == 200),
        }
    }

    #[track_caller]
    fn check(&self, flags: &[String], status: i32) -> Value {
        let ended = Running::start(&mut self.supervised(&["check", "--format", "json"], flags)).wait();
        assert_eq!(ended.status, status, "{}\n{}", ended.stdout, ended.stderr);
        assert!(ended.stderr.contains(self.started), "it was signalled as it started: {}", ended.stderr);
        ended.json()
    }

    fn work_flags(&self, millis: u32) -> Vec<String> {
        match &self.client {
            Some(line) => vec![format!("--exercise={}", with_millis(line, millis))],
            None => vec![format!("--request=GET {}", self.url(millis)); REQUESTS],
        }
    }

    fn supervised(&self, arguments: &[&str], flags: &[String]) -> Command {
        let mut supervised = lastgasp(arguments);
        supervised.args(&self.flags).args(flags).arg("--").args(&self.command);
        supervised.current_dir(self.directory.path()).env("PORT", self.port.to_string());
        supervised
    }

    fn url(&self, millis: u32) -> String {
        format!("http://127.0.0.1:{}/work?ms={millis}", self.port)
    }
}

pub fn program(name: impl AsRef<Path>) -> PathBuf {
    repo("tests/suite/services/programs").join(name)
}

/// Runs a command that builds something, which must succeed.
#[track_caller]
pub fn build(command: &mut Command) {
    let built = command.output().expect("scripts/test installs what the tests need");
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
}

fn with_millis(line: &str, millis: u32) -> String {
    line.replace("$MILLIS", &millis.to_string())
}

fn counts(finished: usize) -> Value {
    json!({"finished": finished, "failed": 0, "cut": 0, "unanswered": 0})
}

fn lost(report: &Value) -> usize {
    ["failed", "cut", "unanswered"].iter().map(|state| report["requests"][state].as_u64().unwrap() as usize).sum()
}

#[track_caller]
fn assert_clean(report: &Value) {
    assert!(report["outcome"] == "clean" && codes(report).is_empty(), "{report:#}");
}

//! Starts a program of tests/python, stops it, and asks about its report.

use std::path::PathBuf;
use std::process::Command;

use tempfile::NamedTempFile;

use crate::support::{Ended, Running, Verdict, command, eventually, free_port, get, lastgasp, repo};

pub const SUPPORTED: [&str; 6] = ["3.9", "3.10", "3.11", "3.12", "3.13", "3.14"];
pub const OLDEST_AND_NEWEST: [&str; 2] = ["3.9", "3.14"];

/// The libraries, on Python 3.11 and on the newest.
pub const VENV: &str = ".tools/python-venv/bin";
pub const NEWEST_VENV: &str = ".tools/python-venv-newest/bin";

pub fn programs() -> PathBuf {
    repo("tests/python")
}

pub fn python(version: &str) -> String {
    repo(&format!(".tools/python{version}/bin/python")).display().to_string()
}

/// One of the services in plain.py.
pub fn plain(version: &str, name: &str) -> String {
    format!("{} plain.py {name}", python(version))
}

/// `file:line` of the only line in a program that holds `text`, or of the first such line after `after`.
pub fn line_of(file: &str, after: &str, text: &str) -> String {
    let source = std::fs::read_to_string(programs().join(file)).unwrap();
    let mut lines = source.lines().enumerate().skip_while(|(_, line)| !line.contains(after));
    let (index, _) = lines.find(|(_, line)| line.contains(text)).unwrap();
    format!("{file}:{}", index + 1)
}

pub struct Service {
    pub command: Command,
    pub port: u16,
    report: NamedTempFile,
}

impl Service {
    /// Under `lastgasp run`. `program` is split at spaces, and `PORT` in it stands for a free port.
    pub fn supervised(flags: &[&str], program: &str) -> Self {
        let report = NamedTempFile::new().unwrap();
        let mut run = lastgasp(&["run", "--report", report.path().to_str().unwrap()]);
        run.args(flags).arg("--");
        Self::with(run, program, report)
    }

    pub fn bare(program: &str) -> Self {
        Self::with(command("env"), program, NamedTempFile::new().unwrap())
    }

    fn with(mut command: Command, program: &str, report: NamedTempFile) -> Self {
        let port = free_port();
        command.args(program.split(' ').map(|word| word.replace("PORT", &port.to_string())));
        command.current_dir(programs()).env("PORT", port.to_string()).env("PYTHONDONTWRITEBYTECODE", "1");
        Self { command, port, report }.with_tools(VENV)
    }

    pub fn with_tools(self, directory: &str) -> Self {
        let path = format!("{}:{}", repo(directory).display(), std::env::var("PATH").unwrap());
        self.env("PATH", &path)
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// Starts a program that prints "ready".
    pub fn start(&mut self) -> Running {
        let running = Running::start(&mut self.command);
        eventually("the program to be ready", || running.stdout().contains("ready\n").then_some(()));
        running
    }

    pub fn start_server(&mut self) -> Running {
        let running = Running::start(&mut self.command);
        eventually("the server", || get(&self.url("/health")));
        running
    }

    pub fn stop(mut self) -> Verdict {
        let ended = self.start().terminate();
        self.verdict(&ended)
    }

    #[track_caller]
    pub fn verdict(&self, ended: &Ended) -> Verdict {
        let report = serde_json::from_slice(&std::fs::read(self.report.path()).unwrap());
        let context = format!("{:?}\n{}", self.command.get_args().collect::<Vec<_>>(), ended.stderr);
        Verdict { report: report.unwrap_or_else(|error| panic!("{error} in the report of {context}")), context }
    }
}

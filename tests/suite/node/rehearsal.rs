//! Runs a program under `lastgasp check`, and asks about its report.

use std::path::PathBuf;
use std::process::Command;

use crate::support::{Running, Verdict, command, free_port, lastgasp, repo};

/// A request that is still running when the signal comes.
pub const SLOW: &str = "GET /slow?ms=1500";

/// Node 20, 22 and 24.
pub fn nodes() -> [String; 3] {
    let installed = |name: &str| repo(&format!(".tools/{name}/bin/node")).display().to_string();
    ["node".to_owned(), installed("node22"), installed("node24")]
}

pub fn programs() -> PathBuf {
    repo("tests/cases/programs")
}

pub struct Rehearsal {
    pub command: Command,
    pub port: u16,
    program: Vec<String>,
}

impl Rehearsal {
    /// `program` is split at spaces, and run in tests/cases/programs with a free `PORT`.
    pub fn of(program: &str) -> Self {
        Self::without_ready(program).ready("/health")
    }

    pub fn without_ready(program: &str) -> Self {
        let (mut command, port) = (lastgasp(&["check"]), free_port());
        command.current_dir(programs()).env("PORT", port.to_string()).env("LASTGASP_FORMAT", "json");
        Self { command, port, program: program.split(' ').map(str::to_owned).collect() }
    }

    pub fn ready(self, path: &str) -> Self {
        let url = format!("http://127.0.0.1:{}{path}", self.port);
        self.flags(&["--ready", &url])
    }

    pub fn flags(mut self, flags: &[&str]) -> Self {
        self.command.args(flags);
        self
    }

    /// `request` reads `METHOD /path`.
    pub fn request(self, request: &str) -> Self {
        self.with_url("--request", request)
    }

    pub fn load(self, request: &str) -> Self {
        self.with_url("--load", request)
    }

    fn with_url(self, flag: &str, request: &str) -> Self {
        let request = request.replacen(" /", &format!(" http://127.0.0.1:{}/", self.port), 1);
        self.flags(&[flag, &request])
    }

    /// Prints the report as `format` in place of JSON.
    pub fn shown_as(self, format: &str) -> Self {
        self.env("LASTGASP_FORMAT", format)
    }

    /// For a program that never ends by itself.
    pub fn hanging(self) -> Self {
        self.flags(&["--deadline", "3s"])
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn in_directory(mut self, directory: &str) -> Self {
        self.command.current_dir(repo(directory));
        self
    }

    pub fn start(mut self) -> Running {
        Running::start(self.command.arg("--").args(&self.program))
    }

    #[track_caller]
    pub fn run(self) -> Verdict {
        let program = self.program.join(" ");
        let ended = self.start().wait();
        Verdict { report: ended.json(), context: format!("{program}\n{}", ended.stderr) }
    }
}

/// Debian's Redis.
pub struct Redis {
    pub url: String,
    _process: Running,
}

impl Redis {
    pub fn start() -> Self {
        let port = free_port().to_string();
        let process =
            Running::start(command("redis-server").args(["--bind", "127.0.0.1", "--port", &port, "--save", ""]));
        process.wait_for("Ready to accept connections");
        Self { url: format!("redis://127.0.0.1:{port}"), _process: process }
    }
}

//! Real servers on loopback, each with its own port and state.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::sys::signal::Signal;
use nix::unistd::{Uid, User};
use tempfile::TempDir;

use super::{Reply, Running, command, eventually, free_port, get, lastgasp, request};

/// `lastgasp serve`.
pub struct Hub {
    pub url: String,
    pub process: Running,
    pub state: TempDir,
    command: Command,
}

impl Hub {
    pub fn start() -> Self {
        Self::start_with(|command| command)
    }

    /// Starts a hub with further flags or environment.
    pub fn start_with(configure: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        Self::start_in(TempDir::new().unwrap(), configure)
    }

    /// The same, with its store in `state`.
    pub fn start_in(state: TempDir, configure: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        let address = format!("127.0.0.1:{}", free_port());
        let mut command = lastgasp(&["serve", "--listen", &address, "--state-dir", state.path().to_str().unwrap()]);
        let process = Running::start(configure(&mut command));
        let hub = Self { url: format!("http://{address}"), process, state, command };
        hub.wait_until_ready();
        hub
    }

    /// Ends the hub with `signal`, and starts it again on the same port and state.
    pub fn restart(&mut self, signal: Signal) {
        self.process.signal(signal);
        self.process.wait();
        self.process = Running::start(&mut self.command);
        self.wait_until_ready();
    }

    fn wait_until_ready(&self) {
        eventually("the hub", || get(&format!("{}/readyz", self.url)).filter(|reply| reply.status == 200));
    }

    /// Posts journal bytes. `target` is the id, with or without `?offset=N`.
    #[track_caller]
    pub fn post(&self, target: &str, bytes: impl AsRef<[u8]>) -> Reply {
        let url = format!("{}/v1/journals/{target}", self.url);
        request("POST", &url, &[("content-type", "application/x-ndjson")], bytes.as_ref()).expect("an answer")
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Reply {
        get(&format!("{}{path}", self.url)).expect("an answer")
    }

    /// The sum of the samples of `metric` whose labels hold every one of `labels`, such as `outcome="clean"`.
    pub fn metric(&self, metric: &str, labels: &[&str]) -> f64 {
        self.get("/metrics").metric(metric, labels)
    }
}

impl Reply {
    /// See [`Hub::metric`].
    pub fn metric(&self, metric: &str, labels: &[&str]) -> f64 {
        let samples = self.body.lines().filter(|line| line.split(['{', ' ']).next() == Some(metric));
        let matching = samples.filter(|line| labels.iter().all(|label| line.contains(label)));
        matching.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    }
}

/// Debian's PostgreSQL.
pub struct Postgres {
    pub url: String,
    process: Running,
    _data: TempDir,
}

impl Postgres {
    pub fn start() -> Self {
        let (data, port) = (TempDir::new().unwrap(), free_port());
        std::fs::set_permissions(data.path(), Permissions::from_mode(0o777)).unwrap();
        let versions = std::fs::read_dir("/usr/lib/postgresql").expect("scripts/test installs PostgreSQL");
        let programs = versions.map(|version| version.unwrap().path().join("bin")).max().unwrap();
        let program = |name: &str| {
            let mut program = command(programs.join(name));
            program.current_dir(data.path()).args(["-D", "cluster"]);
            // PostgreSQL refuses to run as root.
            if Uid::effective().is_root() {
                let user = User::from_name("postgres").unwrap().unwrap();
                program.uid(user.uid.as_raw()).gid(user.gid.as_raw());
            }
            program
        };
        let created =
            Running::start(program("initdb").args(["--auth=trust", "--username=postgres", "--no-sync"])).wait();
        assert_eq!(created.status, 0, "{created:#?}");
        let flags = ["-h", "127.0.0.1", "-p", &port.to_string(), "-k", "", "-F"];
        let process = Running::start(program("postgres").args(flags));
        process.wait_for("ready to accept connections");
        Self { url: format!("postgres://postgres@127.0.0.1:{port}/postgres"), process, _data: data }
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // Its backends leave the process group, and only the server can stop them.
        self.process.signal(Signal::SIGQUIT);
        self.process.wait();
    }
}

//! A real process whose output a test can wait for.

use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use procfs::process::{Stat, all_processes};
use tempfile::NamedTempFile;

use super::{PATIENCE, eventually, random_id};

/// Every process that a [`Running`] starts inherits this variable, and so can be found after it has been orphaned.
pub const MARK_VARIABLE: &str = "SUITE_MARK";

/// Runs in a process group of its own. On drop it is killed, with every process that it started.
pub struct Running {
    child: Child,
    mark: String,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

/// What a process left behind.
#[derive(Debug)]
pub struct Ended {
    /// As a shell gives it: 128+n after signal n.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Running {
    #[track_caller]
    pub fn start(command: &mut Command) -> Self {
        let stdout = NamedTempFile::new().unwrap();
        let stderr = NamedTempFile::new().unwrap();
        let mark = random_id();
        command.env(MARK_VARIABLE, &mark);
        command.process_group(0).stdin(Stdio::null()).stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        let child = command.spawn().unwrap_or_else(|error| {
            panic!("cannot start {:?}: {error}. scripts/test installs what the tests need", command.get_program())
        });
        Self { child, mark, stdout, stderr }
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id() as i32)
    }

    pub fn signal(&self, signal: Signal) {
        kill(self.pid(), signal).unwrap();
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    pub fn stdout(&self) -> String {
        contents(&self.stdout)
    }

    pub fn stderr(&self) -> String {
        contents(&self.stderr)
    }

    /// Waits for a whole line of stdout or stderr that holds `text`, and gives the rest of that line.
    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        eventually(&format!("the output {text:?}"), || {
            let rest = |output: String| Some(output.split_once(text)?.1.split_once('\n')?.0.trim().to_owned());
            rest(self.stdout()).or_else(|| rest(self.stderr()))
        })
    }

    #[track_caller]
    pub fn wait(&mut self) -> Ended {
        let status = eventually("the process to end", || self.child.try_wait().unwrap());
        let status = status.code().unwrap_or_else(|| 128 + status.signal().unwrap());
        Ended { status, stdout: self.stdout(), stderr: self.stderr() }
    }

    /// Sends SIGTERM and waits.
    #[track_caller]
    pub fn terminate(&mut self) -> Ended {
        self.signal(Signal::SIGTERM);
        self.wait()
    }

    /// The living processes that have our mark, and those below them: a server that sets its title loses the mark.
    fn family(&mut self) -> Vec<i32> {
        let own = self.is_running().then(|| self.pid().as_raw());
        let mut family = Vec::new();
        let mut others = Vec::new();
        for process in all_processes().unwrap().flatten() {
            let Ok(stat) = process.stat() else { continue };
            let has_mark = || {
                let variables = process.environ().unwrap_or_default();
                variables.get(OsStr::new(MARK_VARIABLE)).is_some_and(|mark| *mark == *self.mark)
            };
            if own == Some(stat.pid) || has_mark() {
                family.push(stat.pid);
            } else if stat.state != 'Z' {
                others.push(stat);
            }
        }
        while let Some(index) = others.iter().position(|other| family.contains(&other.ppid)) {
            family.push(others.swap_remove(index).pid);
        }
        family
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- output of process {}\n{}{}", self.pid(), self.stdout(), self.stderr());
        }
        let mut family = self.family();
        if self.is_running() {
            let _ = killpg(self.pid(), Signal::SIGKILL);
        }
        // One of them may fork as it is killed.
        let started = Instant::now();
        while !family.is_empty() && started.elapsed() < PATIENCE {
            family.iter().for_each(|&pid| _ = kill(Pid::from_raw(pid), Signal::SIGKILL));
            std::thread::sleep(Duration::from_millis(2));
            family = self.family();
        }
        let _ = self.child.wait();
    }
}

impl Ended {
    /// Stdout, as JSON.
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:#?}"))
    }
}

pub fn children_of(parent: Pid) -> Vec<Stat> {
    let processes = all_processes().unwrap().filter_map(|process| process.ok()?.stat().ok());
    processes.filter(|process| process.ppid == parent.as_raw()).collect()
}

fn contents(file: &NamedTempFile) -> String {
    let mut bytes = Vec::new();
    file.reopen().unwrap().read_to_end(&mut bytes).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}

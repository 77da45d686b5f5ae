//! A directory to run in, the programs to run there, and ways to look at them.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::unistd::{Pid, Uid};
use procfs::process::Process;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Ended, LASTGASP, Running, children_of, command, eventually, get, repo};

pub const SERVICE: &[&str] = &["sh", "service.sh"];
pub const LISTENER: &[&str] = &["python3", "listener.py"];

/// The working directory. Its `tmp` is the temporary one.
pub struct Scene(TempDir);

impl Scene {
    pub fn new() -> Self {
        let scene = Self(TempDir::new().unwrap());
        fs::create_dir(scene.path("tmp")).unwrap();
        for directory in ["", "tmp"] {
            fs::set_permissions(scene.path(directory), Permissions::from_mode(0o755)).unwrap();
        }
        scene.write("service.sh", include_str!("service.sh")).write("listener.py", include_str!("listener.py"));
        scene
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        fs::set_permissions(self.path(name), Permissions::from_mode(0o644)).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Compiles `source` into a library for `LD_PRELOAD`.
    pub fn preload(&self, name: &str, source: &str) -> PathBuf {
        let library = self.write(name, source).path(name).with_extension("so");
        let compiled =
            finished(self.command("cc").args(["-Wall", "-Werror", "-shared", "-fPIC", name, "-o"]).arg(&library));
        assert_eq!(compiled.status, 0, "{}", compiled.stderr);
        library
    }

    /// Compiles `source` into the Go program `name`.
    pub fn build_go(&self, name: &str, source: &str) {
        let file = format!("{name}.go");
        let mut go = self.write(&file, source).command(repo(".tools/go/bin/go").to_str().unwrap());
        go.args(["build", "-o", name, &file]).env("CGO_ENABLED", "0").env("GOTOOLCHAIN", "local");
        // Its first build compiles the standard library, which can outlast the suite's patience.
        let built = go.output().unwrap();
        assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    }

    /// What `--report report.json` wrote.
    #[track_caller]
    pub fn report(&self) -> Value {
        serde_json::from_str(&self.read("report.json")).unwrap()
    }

    /// `program` in this directory, and as a platform starts it: with no terminal, even if the tests have one.
    pub fn command(&self, program: &str) -> Command {
        let mut command = command(program);
        command.current_dir(self.0.path()).env("TMPDIR", self.path("tmp"));
        // SAFETY: both calls are async-signal-safe, and the path is a C string.
        unsafe {
            command.pre_exec(|| {
                libc::ioctl(libc::open(c"/dev/tty".as_ptr(), libc::O_RDONLY | libc::O_CLOEXEC), libc::TIOCNOTTY);
                Ok(())
            })
        };
        command
    }

    /// `lastgasp run FLAGS -- APP`.
    pub fn run(&self, flags: &str, app: &[&str]) -> Command {
        let mut run = self.command(LASTGASP);
        run.args(arguments(flags, app));
        run
    }

    /// As [`Scene::run`], from a shell `script` that ends by starting `"$@"`.
    pub fn run_from(&self, script: &str, flags: &str, app: &[&str]) -> Command {
        let mut shell = self.command("bash");
        shell.args(["-ec", script, "bash", LASTGASP]).args(arguments(flags, app));
        shell
    }

    /// As [`Scene::run_from`], as root and PID 1 of new namespaces for processes and mounts.
    pub fn run_contained(&self, script: &str, flags: &str, app: &[&str]) -> Command {
        self.run_unshared(&["--mount-proc"], script, flags, app)
    }

    /// As [`Scene::run_contained`], with these `options` for `unshare` in place of `--mount-proc`.
    pub fn run_unshared(&self, options: &[&str], script: &str, flags: &str, app: &[&str]) -> Command {
        let unshare = || {
            let mut unshare = self.command("unshare");
            unshare.args(["--mount", "--pid", "--fork", "--kill-child"]).args(options);
            unshare.args((!Uid::effective().is_root()).then_some("--map-root-user"));
            unshare
        };
        let trial = finished(unshare().arg("true"));
        assert_eq!(
            trial.status, 0,
            "this test needs root, or user namespaces and a range in /etc/subuid: {}",
            trial.stderr
        );
        let mut unshare = unshare();
        unshare.args(["bash", "-ec", script, "bash", LASTGASP]).args(arguments(flags, app));
        unshare
    }
}

fn arguments<'a>(flags: &'a str, app: &'a [&str]) -> impl Iterator<Item = &'a str> {
    ["run"].into_iter().chain(flags.split_whitespace()).chain(["--"]).chain(app.iter().copied())
}

/// Runs `command` to its end.
#[track_caller]
pub fn finished(command: &mut Command) -> Ended {
    Running::start(command).wait()
}

/// Starts `command`, and waits until its app is ready.
#[track_caller]
pub fn ready(command: &mut Command) -> Running {
    let running = Running::start(command);
    running.wait_for("ready as ");
    running
}

/// The process that said `{announcement} PID`.
#[track_caller]
pub fn pid_after(running: &Running, announcement: &str) -> Pid {
    Pid::from_raw(running.wait_for(announcement).parse().unwrap())
}

/// The id under which the journal of `service.sh` goes to a hub.
#[track_caller]
pub fn journal_id(running: &Running) -> String {
    let journal = fs::read_to_string(running.wait_for("journal at ")).unwrap();
    serde_json::from_str::<Value>(journal.lines().next().unwrap()).unwrap()["id"].as_str().unwrap().to_owned()
}

/// The URL that `--listen 127.0.0.1:0` came to.
#[track_caller]
pub fn served_url(running: &Running) -> String {
    running.wait_for("serving ").split(',').next().unwrap().to_owned()
}

pub fn status_of(url: &str) -> u16 {
    get(url).expect("an answer").status
}

pub fn journals_in(directory: &Path) -> usize {
    let paths = directory.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|end| end == "jsonl")).count()
}

/// PID 1 of the namespace that `unshare` made, as we see it.
#[track_caller]
pub fn init_of(unshare: &Running) -> Pid {
    Pid::from_raw(eventually("PID 1", || children_of(unshare.pid()).pop()).pid)
}

/// The kernel's letter for what `pid` is doing. None once it has ended.
pub fn state_of(pid: Pid) -> Option<char> {
    Process::new(pid.as_raw())
        .and_then(|process| process.stat())
        .ok()
        .map(|stat| stat.state)
        .filter(|&state| state != 'Z')
}

/// Sends any signal, real-time ones too.
#[track_caller]
pub fn send(pid: Pid, signal: i32) {
    // SAFETY: `kill` takes no pointer.
    assert_eq!(unsafe { libc::kill(pid.as_raw(), signal) }, 0);
}

/// Ends a `listener.py`, or the `run` in front of one.
#[track_caller]
pub fn dismiss(pid: Pid) {
    send(pid, libc::SIGRTMAX());
}

/// The signals that the `listener.py` called `name` printed.
pub fn heard(output: &str, name: &str) -> Vec<i32> {
    let numbers = output.split_inclusive('\n').filter_map(|line| line.split_once(&format!("{name} got ")));
    numbers.map(|(_, number)| number.trim().parse().unwrap()).collect()
}

#[track_caller]
pub fn assert_says(output: &str, text: &str) {
    assert!(output.contains(text), "no {text:?} in:\n{output}");
}

//! A Spring service with the JVM agent under `run`, beside the bare service.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::requests::{Server, micros_a_request};
use crate::support::{command, lastgasp, repo};
use crate::table::{millis, peak_mebibytes, row, side_by_side};

const LIBRARIES: [&str; 6] =
    ["spring3-core", "spring3-beans", "spring3-context", "spring3-aop", "spring3-expression", "commons-logging"];
const BESIDE: &str = "bare JVM";
const SOAK_REQUESTS: usize = 60_000;

struct Service {
    child: Child,
    jvm: Pid,
    url: String,
}

/// Starts the service in the given mode, on one side of a comparison.
type Start<'a> = &'a dyn Fn(&str) -> Service;

pub fn costs() {
    let classes = tempfile::tempdir().unwrap();
    let mut javac = command(repo(".tools/jdk25/bin/javac"));
    javac.args(["-Xlint:all,-path", "-Werror", "-cp", &class_path(classes.path()), "-d"]).arg(classes.path());
    assert!(javac.arg(repo("benches/peers/Shop.java")).status().unwrap().success());
    let compare = |rounds, measure: &dyn Fn(Start) -> f64| {
        let side = |watched| measure(&|mode| Service::start(classes.path(), watched, mode));
        side_by_side(rounds, || side(true), || side(false))
    };

    let start_up = compare(31, &|start| {
        let mut service = None;
        millis(|| service = Some(start("idle")))
    });
    row("JVM agent: start-up of a Spring service", start_up, "ms", BESIDE, Some(1.1));
    row("JVM agent: a busy hook", compare(25, &|start| start("busy").stop()), "ms", BESIDE, Some(1.15));
    row("JVM agent: an idle shutdown", compare(7, &|start| start("idle").stop()), "ms", BESIDE, None);

    let request = micros_a_request(|| [true, false].map(|watched| Service::start(classes.path(), watched, "idle")));
    row("JVM agent: processor time a request", request, "µs", BESIDE, Some(1.02));
    let memory = compare(3, &|start| {
        let service = start("idle");
        service.serve(SOAK_REQUESTS);
        peak_mebibytes(service.jvm)
    });
    row("JVM agent: memory after a soak", memory, "MiB", BESIDE, Some(1.05));
}

fn class_path(classes: &Path) -> String {
    classes.display().to_string() + &LIBRARIES.map(|name| format!(":/usr/share/java/{name}.jar")).concat()
}

impl Service {
    fn start(classes: &Path, watched: bool, mode: &str) -> Self {
        let java = repo(".tools/jdk25/bin/java");
        let mut start = if watched { lastgasp(&["run", "--", java.to_str().unwrap()]) } else { command(java) };
        // A heap that grows would add its own noise.
        start.args(["-Xms128m", "-Xmx128m", "-XX:+UseSerialGC", "-cp", &class_path(classes), "Shop", mode]);
        let mut child = start.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();

        let started = procfs::process::Process::new(child.id() as i32).unwrap();
        let below = started.tasks().unwrap().flatten().flat_map(|task| task.children().unwrap_or_default()).next();
        let jvm = Pid::from_raw(below.unwrap_or(child.id()) as i32);
        Self { child, jvm, url: format!("http://127.0.0.1:{}", line.trim().trim_start_matches("port ")) }
    }

    /// The milliseconds from the signal to the end.
    fn stop(self) -> f64 {
        millis(|| drop(self))
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        kill(Pid::from_raw(self.child.id() as i32), Signal::SIGTERM).unwrap();
        self.child.wait().unwrap();
    }
}

impl Server for Service {
    const CONNECTIONS: usize = 4;
    const REQUESTS_A_TURN: usize = 2000;
    /// Until then most of its time goes into compiling.
    const TURNS_TO_WARM_UP: usize = 40;

    fn pid(&self) -> Pid {
        self.jvm
    }

    fn address(&self) -> String {
        self.url.clone()
    }
}

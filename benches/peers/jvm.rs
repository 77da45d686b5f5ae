//! A Spring service with the JVM agent under `run`, beside the bare service.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::load::drive;
use crate::support::{command, lastgasp, repo};
use crate::table::{millis, peak_mebibytes, row, side_by_side};

const LIBRARIES: [&str; 6] =
    ["spring3-core", "spring3-beans", "spring3-context", "spring3-aop", "spring3-expression", "commons-logging"];
const BESIDE: &str = "bare JVM";
const REQUESTS: usize = 60_000;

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

    let start_up = compare(15, &|start| {
        let mut service = None;
        let took = millis(|| service = Some(start("idle")));
        service.unwrap().stop();
        took
    });
    row("JVM agent: start-up of a Spring service", start_up, "ms", BESIDE, Some(1.1));
    row("JVM agent: a busy hook", compare(7, &|start| start("busy").stop()), "ms", BESIDE, Some(1.15));
    row("JVM agent: an idle shutdown", compare(7, &|start| start("idle").stop()), "ms", BESIDE, None);

    let request = compare(7, &|start| start("idle").after_soak(Service::micros_a_request));
    row("JVM agent: processor time a request", request, "µs", BESIDE, Some(1.02));
    let memory = compare(3, &|start| start("idle").after_soak(|service| peak_mebibytes(service.jvm)));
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
    fn stop(mut self) -> f64 {
        millis(|| {
            kill(Pid::from_raw(self.child.id() as i32), Signal::SIGTERM).unwrap();
            self.child.wait().unwrap()
        })
    }

    fn after_soak(self, measure: impl Fn(&Self) -> f64) -> f64 {
        self.send_requests();
        let figure = measure(&self);
        self.stop();
        figure
    }

    fn send_requests(&self) {
        drive(&self.url, 4, REQUESTS, |_| vec!["GET / HTTP/1.1\r\nHost: localhost\r\n\r\n".to_owned()]);
    }

    fn micros_a_request(&self) -> f64 {
        let ticks = || {
            let stat = procfs::process::Process::new(self.jvm.as_raw()).unwrap().stat().unwrap();
            (stat.utime + stat.stime) as f64
        };
        let before = ticks();
        self.send_requests();
        (ticks() - before) / procfs::ticks_per_second() as f64 * 1e6 / REQUESTS as f64
    }
}

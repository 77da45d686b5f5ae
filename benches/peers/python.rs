//! The Python probe beside bare Python, in a FastAPI service.

use std::path::Path;

use nix::unistd::Pid;
use tempfile::TempDir;

use crate::requests::{Server, micros_a_request};
use crate::support::{Running, command, eventually, free_port, get, lastgasp, repo};
use crate::table::{millis, peak_mebibytes, row, side_by_side};

const STARTS: usize = 41;
const ROUNDS: usize = 15;
const SOAK_REQUESTS: usize = 100_000;
/// About a second.
const LOOP_ROUNDS: usize = 20_000_000;

const BESIDE: &str = "bare Python";

pub fn costs() {
    let probe = TempDir::new().unwrap();
    assert!(lastgasp(&["probe", "python", "--out"]).arg(probe.path()).status().unwrap().success());
    let probed = Some(probe.path());
    // A new container has no bytecode of the probe, and a read-only directory never has.
    let uncached = || {
        for folder in ["", "_lastgasp", "_lastgasp/libraries"] {
            let _ = std::fs::remove_dir_all(probe.path().join(folder).join("__pycache__"));
        }
        probed
    };

    let times = side_by_side(STARTS, || start_millis(uncached()), || start_millis(None));
    row("Python probe: processor time to start, no bytecode cached", times, "ms", BESIDE, Some(1.03));
    let times = side_by_side(STARTS, || start_millis(probed), || start_millis(None));
    row("Python probe: processor time to start, bytecode cached", times, "ms", BESIDE, Some(1.03));
    let times = micros_a_request(|| [Service::start(probed, 0), Service::start(None, 0)]);
    row("Python probe: processor time a request", times, "µs", BESIDE, Some(1.02));
    let sizes = side_by_side(1, || soaked_mebibytes(probed), || soaked_mebibytes(None));
    row("Python probe: memory after 100,000 requests", sizes, "MiB", BESIDE, Some(1.05));
    let times = side_by_side(ROUNDS, || drain_millis(uncached()), || drain_millis(None));
    row("Python probe: a drain that is a tight loop, no bytecode cached", times, "ms", BESIDE, Some(1.15));
}

struct Service {
    process: Running,
    url: String,
    _journals: TempDir,
}

impl Service {
    fn start(probe: Option<&Path>, loop_rounds: usize) -> Self {
        let port = free_port().to_string();
        let journals = TempDir::new().unwrap();
        let mut python = command(repo(".tools/python-venv/bin/python"));
        python.arg(repo("benches/peers/python.py")).arg(loop_rounds.to_string()).env("PORT", &port);
        if let Some(probe) = probe {
            python.env("PYTHONPATH", probe).env("LASTGASP_JOURNAL", journals.path());
        }
        let process = Running::start(&mut python);
        process.wait_for("started");
        let url = format!("http://127.0.0.1:{port}");
        eventually("the service", || get(&url));
        assert_eq!(journals.path().read_dir().unwrap().count(), usize::from(probe.is_some()));
        Self { process, url, _journals: journals }
    }
}

impl Server for Service {
    const CONNECTIONS: usize = 16;
    const REQUESTS_A_TURN: usize = 500;
    const TURNS_TO_WARM_UP: usize = 2;

    fn pid(&self) -> Pid {
        self.process.pid()
    }

    fn address(&self) -> String {
        self.url.clone()
    }
}

fn start_millis(probe: Option<&Path>) -> f64 {
    Service::start(probe, 0).processor_time().as_secs_f64() * 1e3
}

fn soaked_mebibytes(probe: Option<&Path>) -> f64 {
    let service = Service::start(probe, 0);
    service.serve(SOAK_REQUESTS);
    peak_mebibytes(service.process.pid())
}

fn drain_millis(probe: Option<&Path>) -> f64 {
    let mut service = Service::start(probe, LOOP_ROUNDS);
    millis(|| service.process.terminate())
}

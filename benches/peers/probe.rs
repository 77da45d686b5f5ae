//! The Node probe beside bare Node.

use crate::support::{command, repo};
use crate::table::{bounded_row, row};

pub fn costs() {
    let probe = tempfile::Builder::new().suffix(".cjs").tempfile().unwrap();
    std::fs::write(&probe, crate::support::lastgasp(&["probe"]).output().unwrap().stdout).unwrap();
    let output = command("node").arg(repo("benches/peers/probe.js")).arg(probe.path()).output().unwrap();
    let [(start, bare_start), (rate, bare_rate)]: [(f64, f64); 2] = serde_json::from_slice(&output.stdout).unwrap();
    let added = start - bare_start;
    bounded_row("Probe: added to Node's start", format!("{added:.2} ms"), "5 ms", added <= 5.0);
    row("Probe: processor time a hello-world request", (1e6 / rate, 1e6 / bare_rate), "µs", "bare Node", Some(1.02));
}

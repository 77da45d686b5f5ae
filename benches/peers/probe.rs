//! The Node probe beside bare Node.

use std::collections::HashMap;

use crate::support::{command, lastgasp, repo};
use crate::table::row;

/// Each figure's name in probe.js, its row, its unit and its goal.
const ROWS: [(&str, &str, &str, Option<f64>); 5] = [
    ("emptyStart", "Node probe: start of an empty script", "ms", None),
    ("serviceStart", "Node probe: processor time to start a NestJS service", "ms", Some(1.03)),
    ("request", "Node probe: processor time for a hello-world request", "µs", Some(1.02)),
    ("soak", "Node probe: resident memory after a soak", "MiB", Some(1.05)),
    ("drain", "Node probe: processor time for a busy drain of promises", "ms", Some(1.15)),
];

pub fn costs() {
    let probe = tempfile::Builder::new().suffix(".cjs").tempfile().unwrap();
    std::fs::write(&probe, lastgasp(&["probe"]).output().unwrap().stdout).unwrap();
    let output = command("node").arg(repo("benches/peers/probe.js")).arg(probe.path()).output().unwrap();
    let figures: HashMap<String, (f64, f64)> = serde_json::from_slice(&output.stdout).unwrap();
    for (name, what, unit, goal) in ROWS {
        row(what, figures[name], unit, "bare Node", goal);
    }
}

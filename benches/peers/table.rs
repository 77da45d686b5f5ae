//! Measures side by side, and prints the table's rows.

use std::time::Instant;

use nix::unistd::Pid;

pub fn header() {
    println!("| What | lastgasp | Beside | Theirs | Ratio | Goal |\n|---|--:|---|--:|--:|---|");
}

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// The pair with the median ratio. The machine's speed drifts, so only the two of a pair can be compared.
pub fn median_pair(mut pairs: Vec<(f64, f64)>) -> (f64, f64) {
    pairs.sort_by(|one, other| (one.0 / one.1).total_cmp(&(other.0 / other.1)));
    pairs[pairs.len() / 2]
}

/// Two measurements that take turns.
pub fn side_by_side(rounds: usize, mut ours: impl FnMut() -> f64, mut theirs: impl FnMut() -> f64) -> (f64, f64) {
    median_pair((0..rounds).map(|_| (ours(), theirs())).collect())
}

pub fn row(what: &str, (ours, theirs): (f64, f64), unit: &str, beside: &str, goal: Option<f64>) {
    let ratio = ours / theirs;
    let goal = goal.map(|goal| verdict(&format!("{goal}x"), ratio <= goal)).unwrap_or_default();
    println!("| {what} | {ours:.2} {unit} | {beside} | {theirs:.2} {unit} | {ratio:.3} | {goal} |");
}

pub fn verdict(goal: &str, met: bool) -> String {
    format!("at most {goal}: {}", if met { "met" } else { "**missed**" })
}

/// A row whose goal is not a ratio.
pub fn bounded_row(what: &str, figure: String, goal: &str, met: bool) {
    println!("| {what} | {figure} | | | | {} |", verdict(goal, met));
}

pub fn millis<T>(work: impl FnOnce() -> T) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1e3
}

/// The most that a running process has had resident.
pub fn peak_mebibytes(pid: Pid) -> f64 {
    procfs::process::Process::new(pid.as_raw()).unwrap().status().unwrap().vmhwm.unwrap() as f64 / 1024.0
}

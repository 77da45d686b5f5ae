//! The runner beside its peers: `cargo bench --bench runner [-- SECTION...]`. It prints a Markdown table.
//!
//! The sections are `stop`, `memory`, `sleep`, `guard` and `deadline`. A service shuts down once, with cold caches,
//! so each sample of a shutdown is a new process, and ours and the peer's take turns.

mod deadline;
#[path = "../../tests/suite/runner/subject/faults.rs"]
mod faults;
mod guard;
mod peak_heap;
mod stop;

use std::process::Command;

const RUNTIMES: [&str; 2] = ["multi-thread", "current-thread"];

#[global_allocator]
static ALLOCATOR: peak_heap::Counting = peak_heap::Counting;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match arguments[..] {
        ["sample", ref case @ ..] => return println!("{}", stop::sample(case)),
        ["hang", side, runtime, fault] => return deadline::hang(side, runtime, fault),
        _ => {}
    }
    println!("| What | lastgasp | Beside | Theirs | Ratio | Goal |\n|---|--:|---|--:|--:|---|");
    let sections: [(&str, fn()); 5] = [
        ("stop", stop::times),
        ("memory", stop::memory),
        ("sleep", stop::critical_path),
        ("guard", guard::times),
        ("deadline", deadline::lateness),
    ];
    sections.iter().filter(|(name, _)| arguments.is_empty() || arguments.contains(name)).for_each(|(_, run)| run());
}

/// This program again, with its journal in `directory`.
fn child(directory: &tempfile::TempDir, arguments: &[&str]) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(arguments).env_clear().env("LASTGASP_JOURNAL", directory.path());
    command
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// The medians of two measurements that take turns.
fn side_by_side(rounds: usize, mut ours: impl FnMut() -> f64, mut theirs: impl FnMut() -> f64) -> (f64, f64) {
    let (ours, theirs) = (0..rounds).map(|_| (ours(), theirs())).unzip();
    (median(ours), median(theirs))
}

fn row(what: &str, (ours, theirs): (f64, f64), unit: &str, beside: &str, goal: Option<f64>) {
    let ratio = ours / theirs;
    let goal = goal.map(|goal| verdict(&format!("{goal}x"), ratio <= goal)).unwrap_or_default();
    println!("| {what} | {ours:.2} {unit} | {beside} | {theirs:.2} {unit} | {ratio:.3} | {goal} |");
}

fn verdict(goal: &str, met: bool) -> String {
    format!("at most {goal}: {}", if met { "met" } else { "**missed**" })
}

//! How many crates a service that has tokio and axum compiles more, the library itself and build helpers included.

use std::collections::BTreeSet;
use std::process::Command;

use crate::support::repo;
use crate::table::verdict;

const BASE: &str = "axum = \"0.8\"\ntokio = { version = \"1\", features = [\"full\"] }\n";

pub fn added() {
    let base = crates_with("");
    let added_by = |dependency: &str| crates_with(dependency).difference(&base).count();
    let ours = added_by(&format!("lastgasp = {{ path = {:?}, default-features = false }}", repo("")));
    let theirs = added_by("tokio-graceful-shutdown = \"0.20\"");
    let ratio = ours as f64 / theirs as f64;
    let goal = verdict("20", ours <= 20);
    println!("| Crates added to tokio and axum | {ours} | tokio-graceful-shutdown | {theirs} | {ratio:.3} | {goal} |");
}

fn crates_with(dependency: &str) -> BTreeSet<String> {
    let service = tempfile::tempdir().unwrap();
    let package = "[package]\nname = \"service\"\nedition = \"2024\"\n[lib]\npath = \"lib.rs\"\n[dependencies]\n";
    std::fs::write(service.path().join("Cargo.toml"), [package, BASE, dependency].concat()).unwrap();
    std::fs::copy(repo("Cargo.lock"), service.path().join("Cargo.lock")).unwrap();
    let tree = Command::new(env!("CARGO")).args(["tree", "--prefix", "none"]).current_dir(&service).output().unwrap();
    assert!(tree.status.success(), "{}", String::from_utf8_lossy(&tree.stderr));
    let name_and_version = |line: &str| line.split(' ').take(2).collect::<Vec<_>>().join(" ");
    String::from_utf8(tree.stdout).unwrap().lines().map(name_and_version).collect()
}

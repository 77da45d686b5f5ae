//! The manual's findings: each has an entry, and its example shows the fault and its repair.

use tempfile::TempDir;

use crate::node::rehearsal::{Redis, Rehearsal};
use crate::support::{Verdict, finding_codes, repo};

const CORRECT_HANDLER: &str = "process.once('SIGTERM', () => drain()); process.on('SIGTERM', () => {});";

struct Entry {
    code: String,
    diff: String,
}

fn entries() -> Vec<Entry> {
    let manual = std::fs::read_to_string(repo("docs/findings.md")).unwrap();
    let entry = |section: &str| {
        let code = section.lines().next().unwrap().to_owned();
        let diff = section.split_once("```diff\n").unwrap_or_else(|| panic!("{code} has no example")).1;
        Entry { code, diff: diff.split_once("```").unwrap().0.to_owned() }
    };
    manual.split("\n## ").skip(1).map(entry).collect()
}

/// Rehearses the lines of `diff` that are not marked with `left_out`. None if it names no file.
fn rehearse(diff: &str, left_out: char, redis: &Redis) -> Option<Verdict> {
    let lines = diff.lines().filter(|line| !line.starts_with(left_out));
    let example: String = lines.map(|line| format!("{}\n", &line[1..])).collect();
    let file = example.lines().next()?.strip_prefix("// ").or(example.lines().next()?.strip_prefix("# "))?;

    let folder = TempDir::new().unwrap();
    let write = |name: &str, example: &str| {
        let frame = std::fs::read_to_string(repo(&format!("tests/manual/{name}.txt"))).unwrap_or("EXAMPLE".to_owned());
        std::fs::write(folder.path().join(name), frame.replace("EXAMPLE", example)).unwrap();
    };
    write("app.js", CORRECT_HANDLER);
    write(file, &example);
    let rehearsal = match file {
        "app.js" => Rehearsal::of("node app.js").request("GET /slow"),
        "app.py" => Rehearsal::of("python3 app.py"),
        _ => Rehearsal::of(&format!("sh {file}")).request("GET /slow"),
    };
    let packages = repo("tests/cases/node_modules");
    let rehearsal = rehearsal.env("NODE_PATH", packages.to_str().unwrap()).env("REDIS_URL", &redis.url);
    Some(rehearsal.in_directory(folder.path().to_str().unwrap()).flags(&["--deadline", "5s"]).run())
}

#[test]
fn every_finding_has_an_entry_in_the_order_of_the_report() {
    assert_eq!(entries().into_iter().map(|entry| entry.code).collect::<Vec<_>>(), finding_codes());
}

#[test]
fn each_example_has_its_fault_and_its_repair_has_none() {
    let redis = Redis::start();
    let check = |Entry { code, diff }: &Entry| {
        let Some(faulty) = rehearse(diff, '+', &redis) else { return false };
        assert!(faulty.codes().contains(&code.as_str()), "no {code} in {faulty}");
        let repaired = rehearse(diff, '-', &redis).unwrap();
        assert!(repaired.codes().is_empty(), "the repair of {code} gave {repaired}");
        true
    };
    let entries = entries();
    let checked: usize = std::thread::scope(|scope| {
        let parts = entries.chunks(7).map(|part| scope.spawn(|| part.iter().filter(|entry| check(entry)).count()));
        parts.collect::<Vec<_>>().into_iter().map(|part| part.join().unwrap()).sum()
    });
    assert_eq!(checked, 20);
}

//! Runs the programs in tests/causes. Each runtime's tests call [`check_cases`].

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::Deserialize;
use serde_json::Value;

use crate::support::{Running, free_port, lastgasp, repo};

/// A word somewhere in a dump of all stacks names nothing.
const MAX_MESSAGE_CHARACTERS: usize = 600;

/// Most of a case's time is spent waiting for its deadline.
const AT_A_TIME: usize = 3;

/// A `case.json`, which tests/cases/README.md describes.
#[derive(Deserialize)]
pub struct Case {
    pub command: Vec<String>,
    pub ready: String,
    pub requests: Vec<String>,
    pub deadline: String,
    pub expect: Vec<String>,
    pub allow: Vec<String>,
    pub mentions: Vec<String>,
}

/// Rehearses each case named `PREFIX-*` or `clean-PREFIX-*`, with the repository's directories `tools` first on `PATH`.
///
/// `CAUSES` in the environment keeps only the names that hold it, and `CAUSES_REPEAT` runs each that many times.
#[track_caller]
pub fn check_cases(prefix: &str, tools: &[&str]) {
    let wanted = std::env::var("CAUSES").unwrap_or_default();
    let repeats: usize = std::env::var("CAUSES_REPEAT").map_or(1, |count| count.parse().unwrap());
    let is_chosen = |directory: &PathBuf| {
        let name = directory.file_name().unwrap().to_str().unwrap();
        name.trim_start_matches("clean-").starts_with(&format!("{prefix}-")) && name.contains(&wanted)
    };
    let directories = repo("tests/causes").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let directories: Vec<_> = directories.filter(is_chosen).collect();
    assert!(!directories.is_empty(), "no case matches {prefix} and {wanted:?}");

    let queue = Mutex::new(directories.iter().cycle().take(directories.len() * repeats));
    let next = || queue.lock().unwrap().next();
    let failures = Mutex::new(Vec::new());
    std::thread::scope(|scope| {
        for _ in 0..AT_A_TIME {
            scope.spawn(|| {
                while let Some(directory) = next() {
                    let failure = rehearse(directory, tools);
                    failures.lock().unwrap().extend(failure);
                }
            });
        }
    });
    let failures = failures.into_inner().unwrap();
    assert!(failures.is_empty(), "{} runs failed:\n\n{}", failures.len(), failures.join("\n\n"));
}

/// What is wrong with a case's report, if anything is.
fn rehearse(directory: &Path, tools: &[&str]) -> Option<String> {
    let case: Case = serde_json::from_slice(&std::fs::read(directory.join("case.json")).unwrap()).unwrap();
    let port = free_port();
    let origin = format!("http://127.0.0.1:{port}");
    let inherited = std::env::var_os("PATH").unwrap();
    let path = tools.iter().map(|tool| repo(tool)).chain(std::env::split_paths(&inherited));

    let mut check = lastgasp(&["check", "--format", "json", "--deadline", &case.deadline]);
    check.args(["--ready", &format!("{origin}{}", case.ready)]);
    for request in &case.requests {
        check.args(["--request", &request.replacen(" /", &format!(" {origin}/"), 1)]);
    }
    check.arg("--").args(&case.command).current_dir(directory);
    check.env("PORT", port.to_string()).env("PATH", std::env::join_paths(path).unwrap());
    let ended = Running::start(&mut check).wait();

    let name = directory.file_name().unwrap().display();
    let Ok(report) = serde_json::from_str::<Value>(&ended.stdout) else {
        return Some(format!("{name}: no report\n{}", ended.stderr));
    };
    let complaints = complaints(&case, report["findings"].as_array().unwrap());
    (!complaints.is_empty()).then(|| format!("{name}: {}\n{:#}", complaints.join("; "), report["findings"]))
}

fn complaints(case: &Case, findings: &[Value]) -> Vec<String> {
    let field = |name: &str| findings.iter().filter_map(|finding| finding[name].as_str()).collect::<Vec<_>>();
    let codes = field("code");
    let texts = [field("message"), field("component")].concat();
    let known: Vec<_> = case.expect.iter().chain(&case.allow).flat_map(|either| either.split('|')).collect();

    let missed = case.expect.iter().filter(|either| !either.split('|').any(|code| codes.contains(&code)));
    let false_alarms = codes.iter().filter(|code| !known.contains(code));
    let unnamed = case.mentions.iter().filter(|word| !texts.iter().any(|text| text.contains(word.as_str())));
    let too_long = texts.iter().filter(|text| text.chars().count() > MAX_MESSAGE_CHARACTERS);

    let mut complaints: Vec<_> = missed.map(|code| format!("no {code}")).collect();
    complaints.extend(false_alarms.map(|code| format!("{code} is a false alarm")));
    complaints.extend(unnamed.map(|word| format!("{word} is not named")));
    complaints.extend(too_long.map(|_| "a message is too long".to_owned()));
    complaints
}

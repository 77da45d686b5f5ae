//! Each probe's interpreter must mask as Rust does, and must not backtrack without end.

use std::fs;
use std::process::Command;

use super::rules::Kind;
use super::tests::vectors;
use super::{mask_as, rule_table};

const SEPARATOR: &str = "\u{1e}";

/// Long runs of these make a careless pattern try every way to split them.
const REPEATED: [&str; 14] =
    ["a", "1", "Aa", "A1", "aB1-", "a:", "a@", "/a", "\\\"", "[", "key=", "password: ", "abcdefgh.", "Command 'a "];

fn masks_as_rust_does(program: &str, driver: &str) {
    let mut texts: Vec<_> = vectors().into_iter().map(|(kind, text, _)| (kind, text)).collect();
    texts.extend(REPEATED.map(|part| (Kind::Error, format!("GET /{} @ key Z9", part.repeat(5000 / part.len())))));
    let given: Vec<_> = texts.iter().map(|(kind, text)| format!("{kind:?}").to_lowercase() + ":" + text).collect();
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("masking.txt"), rule_table()).unwrap();
    fs::write(directory.path().join("texts"), given.join(SEPARATOR)).unwrap();

    let driver = format!("{}/tests/masking/{driver}", env!("CARGO_MANIFEST_DIR"));
    let mut command = Command::new("timeout");
    command.args(["60", program, &driver]).current_dir(&directory);
    // The value of a secret variable would be masked too.
    command.env_clear().envs(std::env::vars_os().filter(|(name, _)| name == "PATH"));
    assert!(command.status().unwrap().success());

    let masked = fs::read_to_string(directory.path().join("masked")).unwrap();
    assert_eq!(masked.split(SEPARATOR).count(), texts.len());
    for ((kind, text), masked) in texts.iter().zip(masked.split(SEPARATOR)) {
        assert_eq!(masked, mask_as(*kind, text));
    }
}

#[test]
fn node() {
    masks_as_rust_does("node", "driver.js");
}

#[test]
fn python() {
    masks_as_rust_does("python3", "driver.py");
}

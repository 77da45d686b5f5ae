//! What `report` prints, and its status.

use std::process::Stdio;

use serde_json::json;

use super::report;
use crate::support::{LASTGASP, Running, Sample, command, file_of, lastgasp};

/// The queue's timeout is 2 s.
fn queue_taking(seconds: f64) -> String {
    Sample::of("api").step("http", 0.0, 0.4, 5.0).step("queue", 0.4, 0.4 + seconds, 2.0).exit(0.4 + seconds)
}

#[test]
fn the_text_gives_the_verdict_the_waterfall_and_each_fix() {
    let journal = queue_taking(2.4);
    let (text, finding) = (report(&[], &journal).stdout, &report(&["--format=json"], &journal).json()["findings"][0]);
    let top = "\
api: faulty shutdown in 2.8 s (SIGTERM, exit 0, 2 steps, 1 error)
began 2027-01-02 10:00:00 UTC, instance pod-7, version 2.14.0

  step   0 ──────────────────── 2.8 s     took  timeout
  http   ████························   400 ms      5 s  ok
  queue      ████████████████████████    2.4 s      2 s  timeout

error dispose-timeout
";
    let rest = text.strip_prefix(top).unwrap_or_else(|| panic!("{text}"));
    let [message, fix] = ["message", "fix"].map(|field| finding[field].as_str().unwrap());
    assert_eq!(rest.split_whitespace().collect::<Vec<_>>().join(" "), format!("{message} Fix: {fix}"));
    assert_eq!(finding["severity"], "error");
}

#[test]
fn the_status_is_1_for_a_finding_at_least_as_bad_as_fail_on() {
    for (seconds, by_default, on_warning) in [(0.1, 0, 0), (1.5, 0, 1), (2.4, 1, 1)] {
        for format in ["--format=text", "--format=json", "--format=html"] {
            assert_eq!(report(&[format], queue_taking(seconds)).status, by_default);
            assert_eq!(report(&[format, "--fail-on", "warning"], queue_taking(seconds)).status, on_warning);
        }
    }
}

#[test]
fn a_variable_stands_in_for_a_flag_unless_it_is_empty() {
    let file = file_of(queue_taking(1.5));
    let mut command = lastgasp(&["report"]);
    command.arg(file.path()).env("LASTGASP_FORMAT", "json");
    for (fail_on, status) in [("warning", 1), ("", 0)] {
        let ended = Running::start(command.env("LASTGASP_FAIL_ON", fail_on)).wait();
        assert_eq!((ended.status, &ended.json()["service"]), (status, &json!("api")));
    }
}

#[test]
fn a_long_waterfall_keeps_the_step_at_fault_however_short_it_was() {
    let text = report(&[], Sample::crowded(1000)).stdout;
    assert!(text.lines().any(|line| line.starts_with("  part-500 ") && line.ends_with("timeout")), "{text}");
    assert!(text.contains("and 940 more steps") && text.lines().count() < 80, "{text}");
}

#[test]
fn a_step_is_not_indented_under_a_row_that_is_not_its_parent() {
    let long = (0..70).fold(Sample::of("api"), |sample, number| sample.step(&format!("long-{number}"), 0.0, 1.0, 9.0));
    let journal = long
        .event(1.0, "start", json!({"component": "brief-parent", "id": 1}))
        .event(1.0, "start", json!({"component": "child", "id": 2, "parent": 1}))
        .event(1.1, "end", json!({"id": 2, "outcome": "error"}))
        .event(1.1, "end", json!({"id": 1}));
    let text = report(&[], journal.exit(1.1)).stdout;
    assert!(!text.contains("brief-parent") && text.contains("\n  child  "), "{text}");
}

fn on_a_terminal(journal: &str, variables: &[(&str, &str)]) -> String {
    let (file, mut script) = (file_of(journal), command("script"));
    script.args(["--quiet", "--command", r#""$PROGRAM" report "$JOURNAL""#, "/dev/null"]).env_clear();
    script.envs([("SHELL", "/bin/sh"), ("TERM", "xterm"), ("PROGRAM", LASTGASP)]).env("JOURNAL", file.path());
    Running::start(script.envs(variables.iter().copied())).wait().stdout.replace("\r\n", "\n")
}

#[test]
fn colour_is_for_a_terminal_only() {
    let journal = queue_taking(2.4);
    let (plain, coloured) = (report(&[], &journal).stdout, on_a_terminal(&journal, &[]));
    assert!(!plain.contains('\x1b'));
    assert!(coloured.contains("\x1b[31mtimeout"), "{coloured:?}");
    assert_eq!(anstream::adapter::strip_str(&coloured).to_string(), plain);
    assert_eq!(on_a_terminal(&journal, &[("NO_COLOR", "1")]), plain);
    assert!(!on_a_terminal(&journal, &[("LASTGASP_FORMAT", "json")]).contains('\x1b'));
}

#[test]
fn control_characters_in_names_cannot_drive_the_terminal_or_forge_a_line() {
    let name = "a\x1b]0;title\x07\x1b[2J\u{9b}\r\u{202e}\nforged";
    let shown = on_a_terminal(&Sample::saying_everywhere(name), &[]);
    let text = regex_lite::Regex::new(r"\x1b\[\d+m").unwrap().replace_all(&shown, "");
    assert!(text.starts_with(r"a\u{1b}]0;title\u{7}"), "{text}");
    assert!(!text.contains(|character: char| character.is_control() && character != '\n'), "{text:?}");
    assert!(!text.contains('\u{202e}') && !text.contains("\nforged"), "{text:?}");
    assert_eq!(report(&["--format=json"], Sample::saying_everywhere(name)).json()["service"], name);
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_status() {
    let file = file_of(Sample::crowded(1000));
    let path = file.path().to_str().unwrap();
    let commands: [(&[&str], i32); 4] = [
        (&["report", path], 1),
        (&["report", "--format=html", path], 1),
        (&["probe"], 0),
        (&["completions", "bash"], 0),
    ];
    for (arguments, status) in commands {
        let (_, writer) = std::io::pipe().unwrap();
        let ended = lastgasp(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((ended.status.code(), ended.stderr), (Some(status), Vec::new()), "{arguments:?}");
    }
}

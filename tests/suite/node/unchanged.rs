//! The probe changes nothing in the app.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::rehearsal::{nodes, programs};
use crate::support::{Running, command, lastgasp, repo};

/// The output of `lastgasp probe`, and a journal for it.
pub struct Preload {
    pub directory: TempDir,
}

impl Preload {
    pub fn new() -> Self {
        let directory = TempDir::new().unwrap();
        std::fs::write(directory.path().join("probe.cjs"), Running::start(&mut lastgasp(&["probe"])).wait().stdout)
            .unwrap();
        Self { directory }
    }

    pub fn journal(&self) -> PathBuf {
        self.directory.path().join("journal.jsonl")
    }

    /// `program` is split at spaces, and run in tests/cases/programs.
    pub fn command(&self, program: &str) -> Command {
        let mut command = bare(program);
        command.env("NODE_OPTIONS", format!("--require {}", self.directory.path().join("probe.cjs").display()));
        command.env("LASTGASP_JOURNAL", self.journal());
        command
    }

    /// The journal's events of one kind.
    pub fn events(&self, event: &str) -> Vec<Value> {
        let text = std::fs::read_to_string(self.journal()).unwrap();
        let lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        lines.map(|line| serde_json::from_str::<Value>(line).unwrap()).filter(|entry| entry["event"] == event).collect()
    }
}

fn bare(program: &str) -> Command {
    let mut words = program.split(' ');
    let mut command = command(words.next().unwrap());
    command.args(words).current_dir(programs());
    command
}

/// Status and output are compared on each Node. `stderr` is off where a stack trace runs through the probe.
#[track_caller]
fn is_unchanged(style: &str, status: i32, stderr: bool) {
    for node in nodes() {
        let (preload, program) = (Preload::new(), format!("{node} unchanged.js {style}"));
        let without = Running::start(&mut bare(&program)).wait();
        let with = Running::start(&mut preload.command(&program)).wait();
        assert_eq!((without.status, with.status), (status, status), "{program}: {without:#?} {with:#?}");
        assert_eq!(with.stdout, without.stdout, "{program}");
        assert!(!stderr || with.stderr == without.stderr, "{program}: {without:#?} {with:#?}");
        assert_eq!(preload.events("exit")[0]["code"], status, "{program}");
        assert_eq!(preload.events("unobserved"), [Value::Null; 0], "{program}");
    }
}

#[test]
fn the_signal_s_default_action_still_ends_the_process() {
    is_unchanged("default-action", 143, true);
    is_unchanged("signal-exit", 143, true);
}

#[test]
fn the_app_sees_no_listener_or_key_of_ours() {
    is_unchanged("listeners", 0, true);
}

#[test]
fn ticks_microtasks_and_callbacks_keep_their_order() {
    is_unchanged("order", 0, true);
    is_unchanged("server", 0, true);
}

#[test]
fn a_step_gives_back_the_very_value_promise_or_error() {
    is_unchanged("step-results", 0, true);
}

#[test]
fn a_rejection_is_unhandled_exactly_when_it_would_have_been() {
    is_unchanged("unhandled-rejection", 0, true);
    is_unchanged("fatal-rejection", 1, false);
}

#[test]
fn the_exit_status_is_the_app_s_own() {
    is_unchanged("exit-code", 5, true);
    is_unchanged("throwing-listener", 1, true);
}

#[test]
fn threads_forks_and_children_that_could_not_load_the_probe_still_run() {
    for style in
        ["thread", "forked-child", "restricted-children", "children-with-option-files", "child-as-another-user"]
    {
        is_unchanged(style, 0, true);
    }
}

#[test]
fn a_journal_that_is_missing_unwritable_or_full_is_not_the_app_s_problem() {
    let preload = Preload::new();
    let expected = Running::start(&mut bare("node unchanged.js order")).wait().stdout;
    for journal in ["", "/nowhere/journal.jsonl", "/dev/full"] {
        let ended = Running::start(preload.command("node unchanged.js order").env("LASTGASP_JOURNAL", journal)).wait();
        assert_eq!((ended.status, &ended.stdout, ended.stderr.as_str()), (0, &expected, ""), "{journal}");
    }
}

#[test]
fn the_app_s_own_stack_trace_settings_survive() {
    is_unchanged("stack-trace-accessor", 0, true);
    is_unchanged("stack-trace-frozen", 0, true);
}

#[test]
fn nothing_is_written_to_a_file_that_took_the_journal_s_descriptor() {
    let preload = Preload::new();
    let ended = Running::start(&mut preload.command("node unchanged.js reused-descriptor")).wait();
    assert_eq!((ended.status, ended.stdout.as_str()), (0, "0\n"), "{ended:#?}");
}

#[test]
fn a_node_that_is_too_old_runs_as_without_the_probe() {
    let preload = Preload::new();
    let program = format!("{} -p process.versions.node.slice(0,3)", repo(".tools/node12/bin/node").display());
    let ended = Running::start(&mut preload.command(&program)).wait();
    assert_eq!((ended.status, ended.stdout.as_str(), ended.stderr.as_str()), (0, "12.\n", ""));
    assert!(!preload.journal().exists());
}

#[test]
fn the_probe_works_where_code_may_not_be_made_from_strings() {
    let preload = Preload::new();
    let program = "node --disallow-code-generation-from-strings unchanged.js order";
    assert_eq!(Running::start(&mut preload.command(program)).wait().status, 0);
    assert_eq!(preload.events("heard").len(), 1);
}

#[test]
fn finished_timers_listeners_servers_and_children_are_not_kept_alive() {
    for (node, phase) in nodes().into_iter().zip(["serving", "stopping", "serving"]) {
        let preload = Preload::new();
        let program = format!("{node} --expose-gc soak.js {phase}");
        let without = Running::start(&mut bare(&program)).wait().json();
        let with = Running::start(&mut preload.command(&program)).wait().json();
        assert_eq!(with["kept"], without["kept"], "{program}");
        // The payloads come to 60 MiB.
        let added = with["heap"].as_f64().unwrap() - without["heap"].as_f64().unwrap();
        assert!(added < 1.5e6, "{program}: {with} against {without}");
        assert!(!preload.events("listener").is_empty());
    }
}

#[test]
fn children_still_start_after_the_probe_s_file_has_been_deleted() {
    for by_argument in [false, true] {
        let preload = Preload::new();
        let probe = preload.directory.path().join("probe.cjs");
        let mut command = preload.command("node");
        if by_argument {
            command.env_remove("NODE_OPTIONS").arg("--require").arg(&probe);
        }
        command.args(["unchanged.js", "child-after-the-probe-is-deleted"]).env("PROBE", &probe);
        let ended = Running::start(&mut command).wait();
        assert_eq!((ended.stdout.as_str(), ended.stderr.as_str()), ("child ran\n\nthread ran\n", ""));
    }
}

#[test]
fn a_rehearsal_s_closer_watch_keeps_the_output_and_the_status() {
    for (style, status) in [("order", 0), ("unhandled-rejection", 0), ("exit-code", 5), ("default-action", 143)] {
        let preload = Preload::new();
        let program = format!("node unchanged.js {style}");
        let without = Running::start(&mut bare(&program)).wait();
        let with = Running::start(preload.command(&program).env("LASTGASP_REHEARSAL", "1")).wait();
        assert_eq!((with.status, with.stdout, with.stderr), (status, without.stdout, without.stderr), "{style}");
    }
}

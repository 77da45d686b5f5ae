//! Where the agent is loaded, and where it is not.

use std::os::unix::fs::PermissionsExt;

use super::rig::{AGENT, CLASSES, NEWEST, Recording, behind_script, java, tool, under_run};
use crate::support::{Running, command, lastgasp};

#[test]
fn run_loads_the_agent_without_a_word_from_the_jvm_and_names_the_service() {
    let mut run = Running::start(lastgasp(&["run", "--"]).args(java(NEWEST, "shop.Hooks named")));
    run.wait_for("ready");
    let stderr = run.terminate().stderr;
    assert!(stderr.contains("shop.Hooks") && stderr.contains("JVM") && !stderr.contains("Picked up"), "{stderr}");
}

#[test]
fn run_leaves_a_jvm_behind_a_script_alone() {
    let stopped = under_run(&[], &behind_script(&java(NEWEST, "shop.Hooks named")));
    assert!(stopped.all("probe").is_empty() && !stopped.ended.stderr.contains("Picked up"));
    assert_eq!(stopped.report["findings"], serde_json::json!([]));
}

#[test]
fn an_agent_that_is_given_twice_times_each_hook_once() {
    let stopped = under_run(&[], &java(NEWEST, &format!("-javaagent:{} shop.Hooks slow", AGENT.display())));
    assert_eq!((stopped.all("probe").len(), stopped.all("start").len()), (1, 1));
}

#[test]
fn an_option_that_an_agent_would_spoil_keeps_it_out() {
    let recording = Recording::new();
    let mut run = recording.run(&[], &java("jdk17", "shop.Hooks named"));
    let stopped = recording.stop(run.env("JDK_JAVA_OPTIONS", "--limit-modules java.base"));
    assert_eq!((stopped.ended.status, stopped.all("probe").len()), (143, 0));
    assert!(stopped.report["not_observed"].to_string().contains("--limit-modules"), "{}", stopped.report);
}

#[test]
fn a_runtime_without_java_instrument_starts_directly_and_behind_its_launcher() {
    let directory = tempfile::tempdir().unwrap();
    let runtime = directory.path().join("runtime");
    let jlink = command(tool("jdk17", "jlink")).args(["--add-modules", "java.base", "--output"]).arg(&runtime).output();
    assert!(jlink.as_ref().unwrap().status.success(), "{jlink:?}");
    let launcher = runtime.join("bin/shop");
    let script = format!("#!/bin/sh\nDIR=`dirname $0`\nexec $DIR/java -cp {} shop.Hooks slow\n", CLASSES.display());
    std::fs::write(&launcher, script).unwrap();
    std::fs::set_permissions(&launcher, std::fs::Permissions::from_mode(0o755)).unwrap();

    let mut words = java("jdk17", "shop.Hooks slow");
    words[0] = runtime.join("bin/java").display().to_string();
    let stopped = under_run(&[], &words);
    assert_eq!((stopped.ended.status, stopped.ended.stdout.as_str()), (143, "ready\nstopped\n"));
    assert!(stopped.report["not_observed"].to_string().contains("java.instrument"), "{}", stopped.report);

    let checked = Running::start(lastgasp(&["check", "--format", "json", "--"]).arg(&launcher)).wait();
    assert_eq!(checked.json()["exit_code"], 143, "{checked:?}");
}

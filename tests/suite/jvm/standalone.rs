//! The agent with no supervisor, as beside a sidecar.

use super::rig::{AGENT, CLASSES, NEWEST, assert_names, bare, java, stop, tool};
use crate::support::{Running, assert_named_by_variables, command, events_in, eventually, report_of};

fn only_file(directory: &tempfile::TempDir) -> std::path::PathBuf {
    let files: Vec<_> = directory.path().read_dir().unwrap().collect();
    assert_eq!(files.len(), 1);
    files[0].as_ref().unwrap().path()
}

#[test]
fn the_agent_frames_a_journal_of_its_own_and_names_the_service_after_its_jar() {
    let (work, journals) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let jar = work.path().join("order-api-1.4.2.jar");
    let mut pack = command(tool("jdk17", "jar"));
    assert!(pack.arg("cfe").arg(&jar).args(["shop.Jobs", "-C"]).arg(&*CLASSES).arg(".").status().unwrap().success());

    let mut java = command(tool("jdk8", "java"));
    java.arg(format!("-javaagent:{}", AGENT.display())).arg("-jar").arg(&jar);
    stop(java.env("LASTGASP_JOURNAL", journals.path()));
    let report = report_of(&only_file(&journals));
    assert_eq!((&report["service"], &report["version"]), (&"order-api".into(), &"1.4.2".into()));
    assert_eq!((&report["signal"], &report["exit_code"]), (&"SIGTERM".into(), &143.into()));
    assert_names(&report, "work-abandoned", &["Jobs."]);
}

#[test]
fn a_hang_has_its_stacks_and_signs_of_life_in_the_journal_before_the_kill() {
    let journals = tempfile::tempdir().unwrap();
    let words = java(NEWEST, &format!("-javaagent:{} shop.Hooks hangs", AGENT.display()));
    let running =
        Running::start(bare(&words).env("LASTGASP_JOURNAL", journals.path()).env("OTEL_SERVICE_NAME", "mail"));
    running.wait_for("ready");
    running.signal(nix::sys::signal::Signal::SIGTERM);
    let events = eventually("a second sign of life", || {
        let events = events_in(&only_file(&journals));
        (events.iter().filter(|event| event["event"] == "alive").count() >= 2).then_some(events)
    });
    let stacks: Vec<_> = events.iter().filter(|event| event["event"] == "stacks").collect();
    assert_eq!(events[0]["service"], "mail");
    assert_eq!(stacks.len(), 1, "stacks that have not changed are not written again");
    assert!(stacks[0]["threads"][0]["frames"].to_string().contains("Hooks.drainOutbox"));
}

#[test]
fn the_usual_variables_name_the_service() {
    assert_named_by_variables(|variables| {
        let journals = tempfile::tempdir().unwrap();
        let mut command = bare(&java(NEWEST, &format!("-javaagent:{} shop.Hooks hangs", AGENT.display())));
        let running = Running::start(command.env("LASTGASP_JOURNAL", journals.path()).envs(variables.iter().copied()));
        running.wait_for("ready");
        events_in(&only_file(&journals)).remove(0)
    });
}

//! `run` inside `run` or `check`, and an app that writes its own `launch`.

use serde_json::Value;

use super::scene::*;
use crate::support::{Hub, LASTGASP, Running, codes, eventually};

const FAILS: &str =
    r#"write '"event":"start","component":"db"'; write '"event":"end","component":"db","outcome":"error"'"#;

/// `app` behind one more `run` for each of `flags`.
fn inside<'a>(flags: &[&'a str], app: &[&'a str]) -> Vec<&'a str> {
    let run = |flags: &&'a str| [LASTGASP, "run"].into_iter().chain(flags.split_whitespace()).chain(["--"]);
    flags.iter().flat_map(run).chain(app.iter().copied()).collect()
}

#[test]
fn the_hub_counts_the_true_verdict_once_whichever_of_them_push() {
    let hub = Hub::start();
    let push = format!("--push {}", hub.url);
    let cases: [(&str, &[&str]); 4] = [(&push, &[""]), ("", &[&push]), (&push, &[&push]), (&push, &["", &push, ""])];
    for (number, (outer, inner)) in cases.into_iter().enumerate() {
        let scene = Scene::new();
        let mut run = scene.run(&format!("{outer} --service s{number}"), &inside(inner, SERVICE));
        let ended = ready(run.env("STEP", FAILS)).terminate();
        assert_eq!(ended.stderr.matches("dispose-failed").count(), 1, "{}", ended.stderr);
        let service = format!(r#"service_name="s{number}""#);
        eventually("the verdict", || {
            (hub.metric("lastgasp_shutdowns_total", &[&service, r#"outcome="faulty""#]) == 1.0).then_some(())
        });
    }
    assert_eq!(hub.metric("lastgasp_shutdowns_total", &[]), cases.len() as f64);
}

#[test]
fn the_report_is_the_one_that_a_single_run_gives() {
    let scene = Scene::new();
    let verdict = |app: &[&str]| -> (Value, Value) {
        ready(&mut scene.run("--report report.json", app)).terminate();
        (codes(&scene.report()).into(), scene.report()["exit_code"].clone())
    };
    let unhandled = ["sh", "-c", "echo ready as $$; exec sleep 120"];
    let behind_a_shell = ["sh", "-c", "python3 -uc 'import time; print(\"ready as 1\"); time.sleep(120)'; exit"];
    for app in [SERVICE, &unhandled, &behind_a_shell] {
        assert_eq!(verdict(&inside(&["", ""], app)), verdict(app), "{app:?}");
    }
}

#[test]
fn the_inner_one_s_name_and_deadline_hold() {
    let scene = Scene::new();
    let app = inside(&["--service orders --deadline 100ms"], SERVICE);
    assert_eq!(ready(scene.run("--report report.json", &app).env("STEP", "sleep 120")).terminate().status, 137);
    let report = scene.report();
    assert_eq!((&report["service"], &report["outcome"]), (&"orders".into(), &"deadline".into()));
}

#[test]
fn check_sees_through_a_run() {
    let scene = Scene::new();
    let mut check = scene.command(LASTGASP);
    check.args(["check", "--format", "json", "--"]).args(inside(&[""], SERVICE)).env("STEP", FAILS);
    let ended = Running::start(&mut check).wait();
    assert_eq!((ended.status, codes(&ended.json())), (1, vec!["dispose-failed"]));
}

#[test]
fn a_run_that_only_prepares_for_the_app_does_not_end_the_journal() {
    let scene = Scene::new();
    let script = format!("{LASTGASP} run -- true; exec sh service.sh");
    ready(scene.run("--report report.json", &["sh", "-c", &script]).env("STEP", FAILS)).terminate();
    assert_eq!(codes(&scene.report()), ["dispose-failed"]);
}

#[test]
fn a_run_that_a_process_manager_starts_keeps_a_journal_of_its_own() {
    let scene = Scene::new();
    let manager =
        "import os, subprocess, sys; print(os.environ['LASTGASP_JOURNAL'], flush=True); subprocess.run(sys.argv[1:])";
    let app = [&["python3", "-c", manager][..], &inside(&[""], &["printenv", "LASTGASP_JOURNAL"])].concat();
    let printed = finished(&mut scene.run("", &app)).stdout;
    let journals: Vec<_> = printed.lines().collect();
    assert!(journals.len() == 2 && journals[0] != journals[1], "{printed}");
}

#[test]
fn an_app_s_own_launch_does_not_lose_the_shutdown() {
    let scene = Scene::new();
    let script = r#"echo '{"t":1800000000,"event":"launch","v":1}' >> "$LASTGASP_JOURNAL"; exec sh service.sh"#;
    ready(scene.run("--report report.json", &["sh", "-c", script]).env("STEP", FAILS)).terminate();
    assert_eq!(codes(&scene.report()), ["dispose-failed"]);
}

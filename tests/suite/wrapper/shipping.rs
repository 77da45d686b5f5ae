//! A shutdown reaches a store that outlives the app.

use nix::sys::signal::{Signal, killpg};
use serde_json::Value;

use super::scene::*;
use crate::support::{Hub, Running, codes, eventually, free_port, get};

const SHUTDOWNS: &str = "lastgasp_shutdowns_total";

/// The hub's report of shutdown `id`, once it is `wanted`.
#[track_caller]
pub fn report_on(hub: &Hub, id: &str, wanted: impl Fn(&Value) -> bool) -> Value {
    eventually("the hub's report", || {
        Some(hub.get(&format!("/v1/shutdowns/{id}")))
            .filter(|reply| reply.status == 200)
            .map(|reply| reply.json())
            .filter(&wanted)
    })
}

/// As a platform ends a container whose time is up.
pub fn kill_app_and_wrapper(run: &mut Running) {
    let app = pid_after(run, "ready as ");
    run.signal(Signal::SIGKILL);
    // The app leads a group of its own, unless it has ended.
    let _ = killpg(app, Signal::SIGKILL);
    run.wait();
}

#[test]
fn with_push_the_hub_counts_the_shutdown_and_the_wrapper_does_not() {
    let (scene, hub) = (Scene::new(), Hub::start());
    let flags = format!("--push {} --listen 127.0.0.1:0 --report report.json", hub.url);
    let mut run = ready(&mut scene.run(&flags, SERVICE));
    let id = journal_id(&run);
    run.wait_for(&format!("journal ok, hub {} ", hub.url));
    let local = get(&format!("{}/metrics", served_url(&run))).unwrap().body;
    assert!(local.contains("lastgasp_app_memory_bytes") && !local.contains("store="), "{local}");
    run.terminate();
    assert_eq!(report_on(&hub, &id, |report| report["outcome"] == "clean"), scene.report());
    assert_eq!((hub.metric(SHUTDOWNS, &[]), hub.metric("lastgasp_starts_total", &[])), (1.0, 1.0));
}

#[test]
fn when_app_and_wrapper_are_killed_together_the_hub_names_the_step() {
    let (scene, hub) = (Scene::new(), Hub::start_with(|hub| hub.args(["--lost-after", "2s"])));
    let mut run = ready(scene.run(&format!("--push {}", hub.url), SERVICE).env("STEP", "sleep 120"));
    let id = journal_id(&run);
    run.signal(Signal::SIGTERM);
    report_on(&hub, &id, |report| report["steps"][0].is_object());
    kill_app_and_wrapper(&mut run);
    let report = report_on(&hub, &id, |report| report["outcome"] == "lost");
    assert_eq!(codes(&report), ["dispose-unfinished"]);
    assert_says(report["findings"][0]["message"].as_str().unwrap(), "cache");
    assert_eq!(hub.metric("lastgasp_disposes_total", &[r#"component="cache""#, r#"outcome="unfinished""#]), 1.0);
}

#[test]
fn the_next_start_serves_the_shutdowns_of_earlier_ones_even_of_one_that_was_killed() {
    let scene = Scene::new();
    let start = |step| ready(scene.run("--listen 127.0.0.1:0 --state-dir state", SERVICE).env("STEP", step));
    start("").terminate();
    let mut killed = start("sleep 120");
    killed.signal(Signal::SIGTERM);
    killed.wait_for("stopping");
    kill_app_and_wrapper(&mut killed);

    let mut third = start("");
    eventually("the backlog", || (journals_in(&scene.path("state/journals")) == 1).then_some(()));
    let scrape = get(&format!("{}/metrics", served_url(&third))).unwrap();
    let counts = [r#"outcome="clean""#, r#"outcome="lost""#, ""].map(|label| scrape.metric(SHUTDOWNS, &[label]));
    assert_eq!(counts, [1.0, 1.0, 2.0]);
    third.terminate();
}

#[test]
fn what_the_hub_missed_is_sent_on_the_next_start_and_then_deleted() {
    let scene = Scene::new();
    let start = |url: &str| ready(&mut scene.run(&format!("--push {url} --state-dir state"), SERVICE));
    start(&format!("http://127.0.0.1:{}", free_port())).terminate();
    start("not-a-url").terminate();
    assert_eq!(journals_in(&scene.path("state/journals")), 2);

    let hub = Hub::start();
    let mut next = start(&hub.url);
    eventually("the backlog", || (journals_in(&scene.path("state/journals")) == 1).then_some(()));
    assert_eq!(hub.metric(SHUTDOWNS, &[r#"outcome="clean""#]), 2.0);
    next.terminate();
}

#[test]
fn a_backlog_that_no_hub_would_keep_is_deleted_even_while_none_answers() {
    let scene = Scene::new();
    scene.write("state/journals/old.jsonl", "").write("state/journals/new.jsonl", "");
    let script = r#"touch -d '31 days ago' state/journals/old.jsonl; exec "$@""#;
    let mut run = ready(&mut scene.run_from(script, "--push not-a-url --state-dir state", SERVICE));
    run.wait_for("old.jsonl was never delivered");
    run.terminate();
    assert_eq!(["old", "new"].map(|name| scene.path(&format!("state/journals/{name}.jsonl")).exists()), [false, true]);
}

#[test]
fn an_app_that_writes_more_than_a_journal_holds_still_gets_its_ending() {
    let (scene, hub) = (Scene::new(), Hub::start());
    let line =
        format!(r#"{{"t":1,"event":"unobserved","what":"padding","why":"","sizes":[{}0]}}"#, "0,".repeat(30_000));
    scene.write("flood", &format!("{line}\n").repeat(150));
    // The backlog finishes the job if a crowded machine cannot do it in the time that an exit may take.
    let flags = format!("--push {} --state-dir state", hub.url);
    let mut run =
        ready(scene.run(&flags, SERVICE).env("STEP", "cat flood >> $LASTGASP_JOURNAL; until_told").env("STATUS", "42"));
    let id = journal_id(&run);
    run.signal(Signal::SIGTERM);
    let stored = || hub.metric("lastgasp_stored_journal_bytes", &[]);
    eventually("a full journal", || (stored() > 8e6).then_some(()));
    scene.write("go", "");
    assert_eq!(run.wait().status, 42);
    let mut next = ready(&mut scene.run(&flags, SERVICE));
    let report = report_on(&hub, &id, |report| report["outcome"] != "running");
    next.terminate();
    assert_eq!((&report["exit_code"], &report["outcome"]), (&42.into(), &"faulty".into()));
    assert_eq!(codes(&report), ["abnormal-exit"], "a step whose end was left out is not called unfinished");
    assert!(stored() < (crate::support::MAX_JOURNAL_BYTES + 8192) as f64);
}

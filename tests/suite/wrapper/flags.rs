//! What each flag adds to a shutdown.

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};

use libc::SIGTERM;
use nix::sys::signal::Signal;

use super::scene::*;
use super::stand_in::answering;
use crate::support::{Running, codes, eventually, get};

const LISTEN: &str = "--listen 127.0.0.1:0";

#[test]
fn during_the_drain_delay_readyz_is_503_and_a_second_signal_ends_the_delay() {
    let scene = Scene::new();
    let mut run = ready(&mut scene.run(&format!("{LISTEN} --drain-delay 1h"), LISTENER));
    let url = served_url(&run);
    assert_eq!(status_of(&format!("{url}/readyz")), 200);
    run.signal(Signal::SIGTERM);
    eventually("503", || (status_of(&format!("{url}/readyz")) == 503).then_some(()));
    assert_eq!(status_of(&format!("{url}/healthz")), 200);
    run.signal(Signal::SIGUSR1);
    run.wait_for("app got ");
    run.signal(Signal::SIGTERM);
    dismiss(run.pid());
    assert_eq!(heard(&run.wait().stdout, "app"), [libc::SIGUSR1, SIGTERM]);
}

#[test]
fn the_duration_starts_at_the_signal_and_the_deadline_after_the_drain_delay() {
    let scene = Scene::new();
    let mut run = ready(&mut scene.run("--drain-delay 600ms --deadline 400ms --report report.json", LISTENER));
    assert_eq!(run.terminate().status, 137);
    assert!(scene.report()["duration_seconds"].as_f64().unwrap() >= 1.0, "{}", scene.report());
}

#[test]
fn readyz_follows_the_app_until_the_signal() {
    let (scene, answer) = (Scene::new(), Arc::new(AtomicU16::new(500)));
    let flags = format!("{LISTEN} --ready {}/health", answering(Arc::clone(&answer)));
    let mut run = ready(scene.run(&flags, SERVICE).env("STEP", "until_told"));
    let readyz = format!("{}/readyz", served_url(&run));
    assert_eq!(status_of(&readyz), 503);
    answer.store(200, Ordering::Relaxed);
    eventually("200", || (status_of(&readyz) == 200).then_some(()));
    run.signal(Signal::SIGTERM);
    eventually("503", || (status_of(&readyz) == 503).then_some(()));
    scene.write("go", "");
    assert_eq!(run.wait().status, 0);
}

#[test]
fn the_deadline_kills_the_whole_tree_and_names_the_open_step() {
    let scene = Scene::new();
    let app = ["sh", "-c", "(setsid python3 listener.py daemon &); python3 listener.py child & exec sh service.sh"];
    let mut run = Running::start(scene.run("--deadline 2s --report report.json", &app).env("STEP", "sleep 120"));
    let tree = ["daemon ready as ", "child ready as "].map(|announcement| pid_after(&run, announcement));
    eventually("all three", || (run.stdout().matches("ready as").count() == 3).then_some(()));
    let ended = run.terminate();
    assert_eq!((ended.status, tree.map(state_of)), (137, [None; 2]));
    let report = scene.report();
    assert_eq!((&report["outcome"], &report["steps"][0]["component"]), (&"deadline".into(), &"cache".into()));
    assert_eq!(codes(&report), ["dispose-timeout"]);
    assert_says(ended.stderr.split_once("dispose-timeout").unwrap().1, "cache");
}

#[test]
fn grace_slow_and_ignore_shape_the_verdict() {
    let scene = Scene::new();
    for (flags, found) in [
        ("--deadline 10s --grace 30s", &[][..]),
        ("--deadline 10s --grace 11s", &["budget-exceeds-grace"]),
        ("--slow cache=1ms", &["slow-dispose"]),
        ("--slow cache=1ms --ignore slow-dispose:cache", &[]),
    ] {
        let mut run = scene.run(&format!("{flags} --report report.json"), SERVICE);
        assert_eq!(ready(run.env("STEP", "sleep 0.01")).terminate().status, 0);
        assert_eq!(codes(&scene.report()), found, "{flags}");
    }
}

/// A `run` whose app has been stopped and is gone.
fn lingering(scene: &Scene, limit: &str) -> Running {
    let run = ready(scene.run(&format!("{LISTEN} --linger {limit} --service api"), SERVICE).env("STATUS", "143"));
    run.signal(Signal::SIGTERM);
    run.wait_for("shutdown in ");
    run
}

#[test]
fn linger_lasts_until_the_final_figures_have_been_scraped() {
    let scene = Scene::new();
    let mut run = lingering(&scene, "1h");
    let url = served_url(&run);
    std::thread::sleep(crate::support::LONGEST_HOLD);
    assert_eq!(status_of(&format!("{url}/readyz")), 503, "it outlasts the usual limit, and a probe is no scrape");
    let scrape = get(&format!("{url}/metrics")).unwrap();
    assert_eq!(scrape.metric("lastgasp_shutdowns_total", &[r#"service_name="api""#, r#"outcome="clean""#]), 1.0);
    assert_eq!(run.wait().status, 143);
}

#[test]
fn linger_ends_at_its_limit_on_another_signal_and_does_not_follow_a_crash() {
    let scene = Scene::new();
    assert_eq!(lingering(&scene, "200ms").wait().status, 143);
    assert_eq!(lingering(&scene, "1h").terminate().status, 143);
    assert_eq!(finished(&mut scene.run(&format!("{LISTEN} --linger 1h"), &["false"])).status, 1);
}

#[test]
fn the_termination_log_gets_the_summary_after_the_app_s_own_words_and_within_its_size() {
    let script = r#"mkdir -p dev; mount -t tmpfs -o mode=755 none dev; touch dev/null dev/termination-log
        mount --bind /dev/null dev/null; mount --bind log dev/termination-log; mount --rbind dev /dev; exec "$@""#;
    let scene = Scene::new();
    for own_words in ["out of memory\n".to_owned(), "x".repeat(4090)] {
        scene.write("log", &own_words);
        let mut container = ready(scene.run_contained(script, "--slow 0s", SERVICE).env("CLICOLOR_FORCE", "1"));
        send(init_of(&container), SIGTERM);
        let stderr = anstream::adapter::strip_str(&container.wait().stderr).to_string();
        let summary = stderr.split_once("no hub\n").unwrap().1;
        assert_says(summary, "slow-dispose");
        let whole = own_words + summary;
        assert_eq!(scene.read("log"), whole[..whole.len().min(4096)]);
    }
}

#[test]
fn one_line_at_start_up_says_what_works_and_others_name_flags_that_do_nothing() {
    let scene = Scene::new();
    let stderr = |flags| finished(&mut scene.run(flags, &["true"])).stderr;
    assert_eq!(stderr(""), "lastgasp: running true: no known runtime, seen from outside, journal ok, no hub\n");
    let of_node = |flags| finished(&mut scene.run(flags, &["node", "-e", ""])).stderr;
    assert_eq!(of_node(""), "lastgasp: running node: Node, seen from inside by its probe, journal ok, no hub\n");
    assert_says(&of_node("--no-probe"), "Node, seen from outside, probe skipped (--no-probe), journal ok");
    assert_says(&stderr("--linger 1h"), "--linger does nothing without --listen");
    assert_says(&stderr("--ready http://127.0.0.1:1/"), "--ready does nothing without --listen");
}

#[test]
fn the_memory_gauge_is_that_of_the_app_s_whole_tree_at_the_scrape() {
    let scene = Scene::new();
    let grow = r#"python3 -c 'import time; held = b"x" * (64 << 20); print("grown", flush=True); time.sleep(120)'"#;
    let mut run = ready(
        scene.run(&format!("{LISTEN} --service api"), SERVICE).env("STEP", format!("{grow} & until_told; kill $!")),
    );
    let url = format!("{}/metrics", served_url(&run));
    let megabytes = || get(&url).unwrap().metric("lastgasp_app_memory_bytes", &[r#"service_name="api""#]) / 1048576.0;
    assert!((0.1..32.0).contains(&megabytes()));
    run.signal(Signal::SIGTERM);
    run.wait_for("grown");
    assert!((64.0..128.0).contains(&megabytes()));
    scene.write("go", "");
    run.wait();
}

#[test]
fn the_cgroup_s_limit_and_pressure_are_gauges() {
    // Files of our own cover each mounted hierarchy, in this namespace alone.
    let script = r#"for mount in $(findmnt -rn -t cgroup,cgroup2 -o TARGET); do
          mount -t tmpfs none $mount
          for group in $(cut -d: -f3 /proc/self/cgroup); do mkdir -p $mount$group; cp memory.* $mount$group; done
        done; exec "$@""#;
    let scene = Scene::new();
    scene.write("memory.max", "268435456\n");
    scene.write(
        "memory.pressure",
        "some avg10=25.00 avg60=0 avg300=0 total=1\nfull avg10=12.50 avg60=0 avg300=0 total=1\n",
    );
    let container = ready(&mut scene.run_contained(script, LISTEN, SERVICE));
    let scrape = get(&format!("{}/metrics", served_url(&container))).unwrap();
    assert_eq!(scrape.metric("lastgasp_app_memory_limit_bytes", &[]), 268435456.0);
    let pressure = |kind| scrape.metric("lastgasp_app_memory_pressure_ratio", &[kind]);
    assert_eq!([r#"kind="some""#, r#"kind="full""#].map(pressure), [0.25, 0.125]);
}

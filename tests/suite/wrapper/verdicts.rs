//! What could make a verdict wrong: a stepped clock, a full journal, a line written by hand, an upgrade.

use nix::sys::signal::Signal;

use super::scene::*;
use crate::support::{Hub, LASTGASP, Running, codes, eventually};

const FAKETIME: &str = "/usr/lib/x86_64-linux-gnu/faketime/libfaketimeMT.so.1";

/// Starts `run` around a Node app whose listener runs `stop`.
fn node_app(scene: &Scene, stop: &str, variables: &[(&str, &str)]) -> Running {
    let app = format!(
        "const {{ step }} = globalThis[Symbol.for('lastgasp')];
        setInterval(() => {{}}, 1000);
        process.on('SIGTERM', async () => {{ {stop}; process.exit(0); }});
        console.log('ready');"
    );
    let mut run = scene.write("app.js", &app).run("--report report.json", &["node", "app.js"]);
    let running = Running::start(run.envs(variables.iter().copied()));
    running.wait_for("ready");
    running
}

#[test]
fn a_step_of_the_wall_clock_changes_neither_the_verdict_nor_the_duration() {
    let library = FAKETIME.replace("x86_64", std::env::consts::ARCH);
    for step in ["+3600", "-3600"] {
        let scene = Scene::new();
        let variables = [
            ("LD_PRELOAD", library.as_str()),
            ("FAKETIME_TIMESTAMP_FILE", "clock"),
            ("FAKETIME_NO_CACHE", "1"),
            ("FAKETIME_DONT_FAKE_MONOTONIC", "1"),
            ("FAKETIME_FORCE_MONOTONIC_FIX", "0"),
        ];
        let stop = format!(
            "const [fs, before] = [require('fs'), Date.now()];
            await step('db', {{ timeout: 600 }}, () => new Promise((done) => setTimeout(done, 200)));
            fs.writeFileSync('next', '{step}'); fs.renameSync('next', 'clock');
            console.log('moved by', Math.round((Date.now() - before) / 36e5))"
        );
        let ended = node_app(scene.write("clock", "+0"), &stop, &variables).terminate();
        assert!(ended.stdout.contains(&format!("moved by {}", step.parse::<i32>().unwrap() / 3600)), "{ended:?}");
        let report = scene.report();
        assert_eq!(report["outcome"], "clean", "{report}");
        assert!((0.19..30.0).contains(&report["duration_seconds"].as_f64().unwrap()), "{report}");
    }
}

#[test]
fn a_journal_that_overflowed_is_never_clean_and_keeps_a_late_failure() {
    let scene = Scene::new();
    let flood = format!(r#"{{"t":1,"event":"alive","padding":"{}"}}"#, "a ".repeat(30_000)) + "\n";
    let head =
        r#"{"t":1,"event":"begin"}"#.to_owned() + "\n" + &flood.repeat(100) + r#"{"t":1,"event":"dropped","count":9}"#;
    let report = |failure: &str| {
        scene.write("journal.jsonl", &format!("{head}\n{failure}\n{}", r#"{"t":2,"event":"exit","code":0}"#));
        finished(scene.command(LASTGASP).args(["report", "--format", "json", "journal.jsonl"]))
    };
    let unverified = report("");
    assert_eq!((unverified.status, &unverified.json()["outcome"]), (2, &"unverified".into()));
    let faulty = report(r#"{"t":2,"event":"end","component":"db","outcome":"error"}"#);
    assert_eq!((faulty.status, codes(&faulty.json())), (1, vec!["dispose-failed"]));
}

#[test]
fn run_reads_a_journal_in_capitals_and_names_the_field_of_a_line_that_it_cannot_read() {
    let script = r#"emit() { echo "{\"t\":$(date +%s.%N),\"component\":\"db\",$1}" >>"$LASTGASP_JOURNAL"; }
        stop() { emit '"event":"START"'; emit '"event":"END","outcome":"OK"'; emit '"event":"start","timeout":"5s"'; exit; }
        trap stop TERM; echo ready; while :; do sleep 0.05; done"#;
    let scene = Scene::new();
    let mut run = Running::start(&mut scene.run("--report report.json", &["sh", "-c", script]));
    run.wait_for("ready");
    let ended = run.terminate();
    assert!(ended.stderr.contains("`timeout` must be a number"), "{ended:?}");
    let report = scene.report();
    assert_eq!((report["steps"].as_array().unwrap().len(), &report["steps"][0]["outcome"]), (1, &"ok".into()));
}

#[test]
fn a_sidecar_that_is_upgraded_midway_delivers_the_rest_and_the_life_counts_once() {
    let hub = Hub::start();
    let start = r#"{"t":1,"event":"launch","id":"api-1","service":"api"}
{"t":2,"event":"begin","signal":"SIGTERM"}
{"t":2,"event":"start","component":"db"}
"#;
    let rest = r#"{"t":3,"event":"end","component":"db","outcome":"error"}
{"t":3,"event":"exit","code":0}
"#;
    // Release 0.1.0 encoded each line anew.
    assert_eq!(hub.post("api-1", start.replace(r#""t":2,"#, r#""t":2.0,"#)).status, 200);

    let scene = Scene::new();
    scene.write("journals/api.jsonl", &[start, rest].concat());
    let flags = ["serve", "--listen", "127.0.0.1:0", "--watch", "journals", "--push", &hub.url];
    let sidecar = Running::start(scene.command(LASTGASP).args(flags));
    eventually("the shutdown", || (hub.metric("lastgasp_shutdowns_total", &[]) > 0.0).then_some(()));
    sidecar.signal(Signal::SIGTERM);
    assert_eq!(hub.metric("lastgasp_shutdowns_total", &[r#"outcome="faulty""#]), 1.0);
    assert_eq!(hub.metric("lastgasp_starts_total", &[]), 1.0);
}

#[test]
fn a_shutdown_in_which_a_probe_broke_is_not_clean() {
    let scene = Scene::new();
    for (reason, outcome) in [("failed", "unverified"), ("version", "clean")] {
        let step = format!(r#"write '"event":"unobserved","what":"hooks","reason":"{reason}"'"#);
        ready(scene.run("--report report.json", SERVICE).env("STEP", step)).terminate();
        assert_eq!(scene.report()["outcome"], outcome);
    }
}

#[test]
fn a_watchdog_in_a_second_async_listener_is_no_second_owner() {
    let scene = Scene::new();
    scene.write(
        "app.js",
        "const server = require('http').createServer().listen(0, () => console.log(`ready as ${process.pid}`));
        process.on('SIGTERM', () => server.close(() => process.exit(0)));
        process.on('SIGTERM', async () => {
            await new Promise((resolve) => setTimeout(resolve, 4000));
            process.exit(1);
        });",
    );
    assert_eq!(ready(&mut scene.run("--report report.json", &["node", "app.js"])).terminate().status, 0);
    assert_eq!(scene.report()["outcome"], "clean", "{}", scene.report());
}

//! The probe with no supervisor, as beside a sidecar.

use std::process::Command;

use nix::sys::signal::Signal;
use serde_json::json;

use super::unchanged::Preload;
use crate::support::{
    MAX_JOURNAL_BYTES, Running, Verdict, assert_named_by_variables, eventually, free_port, get, repo, report_of,
};

/// Starts a server, and gives its URL once it answers.
pub fn serving(command: &mut Command) -> (Running, String) {
    let port = free_port();
    let (app, url) = (Running::start(command.env("PORT", port.to_string())), format!("http://127.0.0.1:{port}"));
    eventually("the app", || get(&format!("{url}/health")));
    (app, url)
}

pub fn evaluate(preload: &Preload, script: &str) {
    let script = format!("const {{ step }} = globalThis[Symbol.for('lastgasp')]; {script}");
    let ended = Running::start(preload.command("node -e").arg(script).env("API_TOKEN", "swordfish")).wait();
    assert_eq!(ended.status, 0, "{ended:#?}");
}

#[test]
fn the_root_process_frames_one_journal_that_its_workers_join() {
    let preload = Preload::new();
    let directory = tempfile::tempdir().unwrap();
    let mut command = preload.command("node cluster.js message");
    let (mut app, _) = serving(command.env("LASTGASP_JOURNAL", directory.path()));
    let journal = || std::fs::read_dir(directory.path()).unwrap().map(|file| file.unwrap().path()).collect::<Vec<_>>();
    eventually("both workers", || {
        (std::fs::read_to_string(&journal()[0]).unwrap().matches("serving").count() >= 3).then_some(())
    });
    assert_eq!(app.terminate().status, 0);

    assert_eq!(journal().len(), 1);
    let verdict = Verdict::of(report_of(&journal()[0]));
    assert_eq!(verdict.is_clean().steps().iter().filter(|step| *step == "cache").count(), 2, "{verdict}");
    assert_eq!((&verdict.report["service"], &verdict.report["exit_code"]), (&json!("lastgasp-cases"), &json!(0)));
}

#[test]
fn a_re_raise_closes_the_journal_first() {
    let preload = Preload::new();
    let (mut app, _) = serving(preload.command("node plain.js re-raise").env("OTEL_SERVICE_NAME", "shop"));
    assert_eq!(app.terminate().status, 143);
    let verdict = Verdict::of(report_of(&preload.journal()));
    assert_eq!((&verdict.is_clean().report["service"], &verdict.report["exit_code"]), (&json!("shop"), &json!(143)));
}

#[test]
fn as_process_1_a_re_raise_is_not_taken_for_the_end() {
    let preload = Preload::new();
    let script = "process.once('SIGTERM', () => process.kill(1)); process.kill(1); setTimeout(process.exit, 500, 7)";
    let mut command = preload.command("unshare --map-root-user --pid --fork node -e");
    assert_eq!(Running::start(command.arg(script)).wait().status, 7);
    assert_eq!(preload.events("exit").iter().map(|exit| &exit["code"]).collect::<Vec<_>>(), [7]);
}

#[test]
fn a_shutdown_that_hangs_keeps_reporting() {
    let preload = Preload::new();
    let (app, _) = serving(&mut preload.command("node plain.js forgotten-interval"));
    app.signal(Signal::SIGTERM);
    eventually("two signs of life", || (preload.events("alive").len() >= 2).then_some(()));
    assert_eq!(preload.events("holding").len(), 1, "what holds the process is written only when it changes");
}

#[test]
fn a_reload_is_no_part_of_the_shutdown() {
    let preload = Preload::new();
    let (mut app, _) = serving(preload.command("node cascade.js").current_dir(repo("examples/node")));
    app.signal(Signal::SIGHUP);
    app.wait_for("scheduler reloaded");
    app.terminate();
    assert_eq!(preload.events("start").iter().filter(|start| start["component"] == "scheduler").count(), 1);
    Verdict::of(report_of(&preload.journal())).is_clean();
}

#[test]
fn errors_are_masked_as_the_rust_side_masks_them() {
    let texts =
        ["no postgres://app:p@ss@db/x", "GET https://example.com/v1?sig=abc", "Authorization: Bearer abcdef123456"];
    let preload = Preload::new();
    let rejects = "(error) => step('db', {}, async () => { throw error; }).catch(() => {})";
    let others = "'bad swordfish', { password: 'hunter2', cause: new Error('x') }, Object.assign(new Error('plain'), { row: 'private' }), new Error('Invalid `db.user.create()` invocation:\\n{ name: Ada }\\nNo such table')";
    let errors = format!("[...{}.map((text) => new Error(text)), {others}]", json!(texts));
    evaluate(&preload, &on_sigterm(&format!("{errors}.forEach({rejects})")));
    let errors: Vec<_> =
        preload.events("end").iter().map(|end| end["error"].as_str().unwrap_or("").to_owned()).collect();
    assert_eq!(errors[..3], ["no postgres://***@db/***", "GET https://example.com/***", "Authorization: ***"]);
    assert_eq!(errors[3..], ["bad ***", "", "plain", "No such table"]);
}

/// A script that runs `body` as its SIGTERM listener, and sends itself that signal.
pub fn on_sigterm(body: &str) -> String {
    format!(
        "setInterval(() => {{}}, 1000); process.on('SIGTERM', async () => {{ {body}; process.exit(0) }}).kill(process.pid)"
    )
}

#[test]
fn a_full_journal_keeps_the_failures_and_the_ending_and_counts_its_losses() {
    let preload = Preload::new();
    let flood = "for (let n = 0; n < 4000; n++) step('x'.repeat(9999) + '\\ud800', { instance: n }, () => {})";
    let fail = "await step('database', {}, async () => { throw new Error('flush failed') }).catch(() => {})";
    evaluate(&preload, &on_sigterm(&format!("step('gateway', {{}}, () => {{ {flood} }}); {fail}")));
    assert!(std::fs::metadata(preload.journal()).unwrap().len() <= MAX_JOURNAL_BYTES as u64);
    let dropped: u64 = preload.events("dropped").iter().map(|dropped| dropped["count"].as_u64().unwrap()).sum();
    assert!(dropped > 0 && dropped as usize + preload.events("start").len() + preload.events("end").len() >= 8004);
    assert_eq!((preload.events("leaving").len(), preload.events("exit").len()), (1, 1));
    let verdict = Verdict::of(report_of(&preload.journal()));
    verdict.mentions(&["flush failed"]);
    assert!(!verdict.codes().contains(&"dispose-unfinished"), "{verdict}");
}

#[test]
fn a_process_that_finds_no_room_introduces_itself_in_the_shutdown() {
    let preload = Preload::new();
    let reload = "{\"t\":1,\"event\":\"alive\"}\n";
    std::fs::write(preload.journal(), reload.repeat(50_000)).unwrap();
    let mut command = preload.command("node plain.js close-then-exit");
    let (mut app, _) = serving(command.env("LASTGASP_JOURNAL_OWNER", std::process::id().to_string()));
    assert_eq!(std::fs::metadata(preload.journal()).unwrap().len(), 50_000 * reload.len() as u64);
    app.terminate();
    let counts = ["probe", "listener", "serving", "heard", "dropped"].map(|event| preload.events(event).len());
    assert_eq!(counts, [1, 1, 1, 1, 0]);
}

#[test]
fn a_close_that_fails_is_an_error_by_promise_and_by_callback() {
    let preload = Preload::new();
    let closes = "await new Pool().end().catch(() => {}); await new Promise((done) => new Pool().end(done))";
    let pool = "class { connect() {} end(done) { return done ? done(new Error('gone')) : Promise.reject(new Error('gone')) } }";
    evaluate(&preload, &format!("const Pool = {}; {}", fake_pool(&preload, "3.0.0", pool), on_sigterm(closes)));
    let ends: Vec<_> = preload.events("end").iter().map(|end| json!([end["outcome"], end["error"]])).collect();
    assert_eq!(ends, [json!(["error", "gone"]), json!(["error", "gone"])]);
}

#[test]
fn a_listener_only_logs_if_all_that_it_evaluates_is_harmless() {
    let listeners = [
        ("() => console.log('got', new Date())", true),
        ("(signal) => { console.error(`${signal} at ${new Date().toISOString()}`) }", true),
        ("() => console.log(`closing ${server.close()}`)", false),
        ("() => console.log(stopping = true)", false),
        ("console.log.bind(console)", false),
    ];
    let preload = Preload::new();
    evaluate(&preload, &listeners.map(|(source, _)| format!("process.on('SIGTERM', {source});")).concat());
    let found: Vec<_> = preload.events("listener").iter().map(|listener| listener["logs_only"] == true).collect();
    assert_eq!(found, listeners.map(|(_, only_logs)| only_logs));
}

/// Installs a class as pg-pool, and gives the expression that loads it.
pub fn fake_pool(preload: &Preload, version: &str, class: &str) -> String {
    fake_package(preload, "pg-pool", version, "index.js", class)
}

/// Installs a package whose `file` exports `exports`, and gives the expression that loads it.
pub fn fake_package(preload: &Preload, name: &str, version: &str, file: &str, exports: &str) -> String {
    let package = preload.directory.path().join("node_modules").join(name);
    let file = package.join(file);
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    std::fs::write(package.join("package.json"), json!({ "version": version }).to_string()).unwrap();
    std::fs::write(&file, format!("module.exports = {exports};")).unwrap();
    format!("require({})", json!(file))
}

#[test]
fn an_unknown_version_of_a_library_is_not_observed() {
    let preload = Preload::new();
    let pool = fake_pool(&preload, "99.0.0", "class { end() {} }");
    evaluate(&preload, &format!("const Pool = {pool}; {}", on_sigterm("new Pool().end()")));
    let verdict = Verdict::of(report_of(&preload.journal()));
    assert!(verdict.is_clean().report["not_observed"].to_string().contains("pg-pool: version 99.0.0"), "{verdict}");
}

#[test]
fn the_usual_variables_name_the_service() {
    assert_named_by_variables(|variables| {
        let preload = Preload::new();
        Running::start(preload.command("node -e").arg(on_sigterm("")).envs(variables.iter().copied())).wait();
        preload.events("launch").remove(0)
    });
}

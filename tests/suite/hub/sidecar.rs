//! `serve --watch`, beside apps that it did not start.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use tempfile::{TempDir, tempdir};

use super::*;
use crate::support::{example, free_port, lastgasp};

fn sidecar(journals: &TempDir, flags: &[&str]) -> Server {
    Server::start(lastgasp(&["serve", "--watch"]).arg(journals.path()).args(flags))
}

/// Stops a sidecar within the time that Kubernetes may leave it, and gives its stderr.
#[track_caller]
fn stop(mut sidecar: Server) -> String {
    let (signalled, ended) = (Instant::now(), sidecar.process.terminate());
    assert!(signalled.elapsed() < Duration::from_secs(2) && ended.status == 0, "{ended:?}");
    ended.stderr
}

fn append(path: &Path, text: &str) {
    File::options().create(true).append(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
}

fn rust_app(journal: &Path) -> Running {
    let mut cascade = command(example("cascade"));
    let app =
        Running::start(cascade.env("PORT", "0").env("OTEL_SERVICE_NAME", "rust").env("LASTGASP_JOURNAL", journal));
    app.wait_for("listening on");
    app
}

fn node_app(journal: &Path) -> Running {
    let probe = tempfile::Builder::new().suffix(".cjs").tempfile().unwrap();
    fs::write(&probe, Running::start(&mut lastgasp(&["probe"])).wait().stdout).unwrap();
    let script = "const server = require('http').createServer().listen(0, '127.0.0.1', () => console.log('up'));
        process.on('SIGTERM', () => globalThis[Symbol.for('lastgasp')].step('cache', {}, () => server.close()));";
    let mut node = command("node");
    node.arg("--require").arg(probe.path()).args(["-e", script]).env("OTEL_SERVICE_NAME", "node");
    let app = Running::start(node.env("LASTGASP_JOURNAL", journal));
    app.wait_for("up");
    app
}

fn shell_app(journal: &Path) -> Running {
    let script = r#"[ -d "$0" ] && file=$0/$$.jsonl || file=$0
        say() { echo "{\"t\":$(date +%s.%N),\"event\":$1}" >>"$file"; }
        trap 'say "\"begin\",\"service\":\"shell\""; say "\"exit\",\"code\":0"; exit' TERM
        echo up; while :; do sleep 0.05; done"#;
    let app = Running::start(command("sh").args(["-c", script]).arg(journal));
    app.wait_for("up");
    app
}

#[test]
fn rust_node_and_shell_apps_are_counted_once_across_their_restarts_and_the_sidecars() {
    for start in [rust_app, node_app, shell_app] {
        for file in ["", "app.jsonl"] {
            let (hub, journals) = (Hub::start(), tempdir().unwrap());
            let live = || assert_eq!(start(&journals.path().join(file)).terminate().status, 0);
            let first = sidecar(&journals, &["--push", &hub.url]);
            live();
            await_metric(&hub.url, "shutdowns_total", &[], 1);
            drop(first);
            live();
            let second = sidecar(&journals, &["--push", &hub.url]);
            live();
            assert_eq!(stop(second).lines().count(), 1);
            assert_eq!((hub.metric("lastgasp_shutdowns_total", &["clean"]), hub.shutdowns()), (3.0, 3.0));
            assert_eq!((hub.metric("lastgasp_starts_total", &[]), hub.refused("")), (3.0, 0.0));
        }
    }
}

#[test]
fn a_file_that_is_truncated_or_renamed_counts_each_life_once() {
    let (hub, journals) = (Hub::start(), tempdir().unwrap());
    let (path, sidecar) = (journals.path().join("app.jsonl"), sidecar(&journals, &["--push", &hub.url]));
    for life in 1..=3 {
        fs::write(&path, CLEAN.replace("1798884000.", &format!("179888400{life}."))).unwrap();
        await_metric(&hub.url, "shutdowns_total", &[], life);
    }
    fs::rename(&path, journals.path().join("rotated.jsonl")).unwrap();
    // Two apps can write the very same bytes.
    ["one.jsonl", "two.jsonl"].iter().for_each(|name| append(&journals.path().join(name), CLEAN));
    stop(sidecar);
    assert_eq!(hub.shutdowns(), 5.0);
}

#[test]
fn with_its_own_store_a_restart_changes_no_total_and_no_timestamp() {
    let journals = tempdir().unwrap();
    let first = sidecar(&journals, &[]);
    rust_app(journals.path()).terminate();
    await_metric(&first.url, "shutdowns_total", &["rust", "clean"], 1);
    let of_rust = |sidecar: &Server| -> Vec<String> {
        sidecar.get("/metrics").body.lines().filter(|line| line.contains("\"rust\"")).map(str::to_owned).collect()
    };
    let before = of_rust(&first);
    drop(first);
    let second = sidecar(&journals, &[]);
    shell_app(journals.path()).terminate();
    await_metric(&second.url, "shutdowns_total", &["shell"], 1);
    assert_eq!(of_rust(&second), before);
}

#[test]
fn on_a_read_only_volume_a_restart_changes_no_series_and_so_fires_no_alert_again() {
    let journals = tempdir().unwrap();
    append(&journals.path().join("first.jsonl"), CLEAN);
    append(&journals.path().join("second.jsonl"), &CLEAN.replace("1798884000.", "1798884100."));
    let [before, after] = [(); 2].map(|()| {
        let mut serve =
            lastgasp_after(&["--map-root-user", "--mount"], "mount --bind -o ro \"$JOURNALS\" \"$JOURNALS\"");
        let sidecar =
            Server::start(serve.env("JOURNALS", journals.path()).args(["serve", "--watch"]).arg(journals.path()));
        await_metric(&sidecar.url, "shutdowns_total", &[], 2);
        let metrics = sidecar.get("/metrics");
        assert_eq!(metrics.metric("lastgasp_last_shutdown_timestamp_seconds", &[]).floor(), 1_798_884_100.0);
        assert!(stop(sidecar).contains("totals are kept in memory"));
        metrics.body.lines().filter(|line| line.contains("service_name")).map(str::to_owned).collect::<Vec<_>>()
    });
    assert_eq!(before, after);
}

#[test]
fn an_app_that_outlives_its_sidecar_is_unverified_and_not_lost() {
    let hub = Hub::start_with(|command| command.args(["--lost-after", "2s"]));
    let journals = tempdir().unwrap();
    let path = journals.path().join("app.jsonl");
    let mut sidecar = sidecar(&journals, &["--push", &hub.url]);
    append(&path, halves().0);
    await_metric(&hub.url, "open_shutdowns", &[], 1);
    sidecar.process.signal(Signal::SIGTERM);
    eventually("the sidecar to leave", || {
        append(&path, &lines([json!({"t": 1_798_884_001, "event": "alive"})]));
        get(&format!("{}/healthz", sidecar.url)).is_none().then_some(())
    });
    assert_eq!(sidecar.process.wait().status, 0);
    await_metric(&hub.url, "shutdowns_total", &[], 1);
    assert_eq!(hub.metric("lastgasp_shutdowns_total", &["unverified"]), 1.0);
}

#[test]
fn an_app_that_is_killed_inside_a_step_is_lost_and_the_step_is_named() {
    let (hub, journals) = (Hub::start_with(|command| command.args(["--lost-after", "2s"])), tempdir().unwrap());
    let sidecar = sidecar(&journals, &["--push", &hub.url]);
    let mut subject = command(example("runner-subject"));
    let app = Running::start(subject.args(["multi-thread", "hangs", "60000"]).env("LASTGASP_JOURNAL", journals.path()));
    app.wait_for("ready");
    app.signal(Signal::SIGTERM);
    let has_step = |file: fs::DirEntry| fs::read_to_string(file.path()).unwrap().contains("culprit");
    eventually("the step", || journals.path().read_dir().unwrap().flatten().any(has_step).then_some(()));
    drop(app);
    stop(sidecar);
    await_metric(&hub.url, "findings_total", &["dispose-unfinished", "culprit"], 1);
    assert_eq!(hub.metric("lastgasp_shutdowns_total", &["lost"]), 1.0);
}

#[test]
fn a_writer_with_no_launch_is_seen_to_restart_and_lives_too_old_for_a_hubs_memory_stay_unsent() {
    let journals = tempdir().unwrap();
    let at = |seconds: u32, life: &str| life.replace("1798884000.", &format!("{seconds}."));
    let reload = lines(step("reloaded"));
    let lives = [
        at(1_790_000_000, CLEAN),
        at(1_798_884_000, halves().0),
        at(1_798_884_100, CLEAN),
        reload,
        at(1_798_884_200, CLEAN),
    ];
    append(&journals.path().join("app.jsonl"), &lives.concat());
    let sidecar = sidecar(&journals, &["--lost-after", "1s"]);
    await_metric(&sidecar.url, "shutdowns_total", &["lost"], 1);
    assert_eq!(sidecar.get("/metrics").metric("lastgasp_shutdowns_total", &["clean"]), 2.0);
}

#[test]
fn linger_waits_for_the_shutdown_to_end_and_then_for_one_scrape() {
    let (journals, (first, second)) = (tempdir().unwrap(), halves());
    let (path, mut sidecar) = (journals.path().join("app.jsonl"), sidecar(&journals, &["--linger", "10m"]));
    append(&path, first);
    sidecar.process.signal(Signal::SIGTERM);
    eventually("the signal", || (sidecar.get("/readyz").status == 503).then_some(()));
    await_metric(&sidecar.url, "open_shutdowns", &[], 1);
    append(&path, second);
    let scrapes = std::iter::from_fn(|| get(&format!("{}/metrics", sidecar.url))).take(100_000);
    assert_eq!(scrapes.last().unwrap().metric("lastgasp_shutdowns_total", &["clean"]), 1.0);
    assert_eq!(sidecar.process.wait().status, 0);
}

#[test]
fn with_push_linger_waits_for_the_shutdown_to_end_and_for_no_scrape() {
    let (hub, journals, (first, second)) = (Hub::start(), tempdir().unwrap(), halves());
    let (path, mut sidecar) =
        (journals.path().join("app.jsonl"), sidecar(&journals, &["--push", &hub.url, "--linger", "10m"]));
    append(&path, first);
    sidecar.process.signal(Signal::SIGTERM);
    // Longer than it would stay without the flag.
    std::thread::sleep(Duration::from_secs(2));
    append(&path, second);
    assert_eq!((sidecar.process.wait().status, hub.shutdowns()), (0, 1.0));
}

#[test]
fn a_hub_that_is_silent_does_not_hold_it_and_one_that_was_down_gets_everything() {
    let journals = tempdir().unwrap();
    append(&journals.path().join("app.jsonl"), CLEAN);
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let said = stop(sidecar(&journals, &["--push", &format!("http://{}", silent.local_addr().unwrap())]));
    assert!(said.contains("stopped before the last journals"), "{said}");

    let (address, state) = (format!("127.0.0.1:{}", free_port()), tempdir().unwrap());
    let sidecar = sidecar(&journals, &["--push", &format!("http://{address}")]);
    sidecar.process.wait_for("cannot deliver");
    let _hub = Running::start(lastgasp(&["serve", "--listen", &address, "--state-dir"]).arg(state.path()));
    await_metric(&format!("http://{address}"), "shutdowns_total", &[], 1);
    assert_eq!(stop(sidecar).matches("cannot deliver").count(), 1);
}

#[test]
fn an_oversized_journal_arrives_with_its_ending_and_without_secrets_and_other_files_are_left_alone() {
    let (hub, journals, elsewhere) = (Hub::start(), tempdir().unwrap(), tempfile::NamedTempFile::new().unwrap());
    fs::write(&elsewhere, CLEAN).unwrap();
    std::os::unix::fs::symlink(&elsewhere, journals.path().join("link.jsonl")).unwrap();
    nix::unistd::mkfifo(&journals.path().join("pipe.jsonl"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    append(&journals.path().join("notes.txt"), CLEAN);
    let [start, mut end] = step("cache");
    (end["outcome"], end["error"]) = (json!("error"), json!("no redis://app:hunter2@cache"));
    let flood = (0..150).map(|_| json!({"t": 1002, "event": "skip", "component": "x", "sizes": vec![0; 30_000]}));
    append(&journals.path().join("app.jsonl"), &shutdown("api", [start, end].into_iter().chain(flood)));
    let sidecar = sidecar(&journals, &["--push", &hub.url]);
    await_metric(&hub.url, "shutdowns_total", &["faulty"], 1);
    stop(sidecar);
    let skipped = hub.metric("lastgasp_disposes_total", &["skipped"]);
    assert_eq!(
        (hub.metric("lastgasp_dropped_events_total", &["journal_full"]), hub.shutdowns()),
        (150.0 - skipped, 1.0)
    );
    let stored = hub.state.path().read_dir().unwrap().flat_map(|file| fs::read(file.unwrap().path()));
    let holds = |text: &str, bytes: &[u8]| memchr::memmem::find(bytes, text.as_bytes()).is_some();
    let stored = stored.collect::<Vec<_>>().concat();
    assert!(skipped < 150.0 && holds("no redis://", &stored) && !holds("hunter2", &stored));
}

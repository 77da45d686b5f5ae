//! Whatever fails on our side, the app starts, keeps its status and is not held up for long.

use std::process::Command;
use std::sync::Arc;

use crate::support::LONGEST_HOLD;
use nix::unistd::Uid;

use super::scene::*;
use super::stand_in::{answering, silent};
use crate::support::{Hub, eventually, free_port};

/// Stops the service under `run`, and gives what was said on stderr. `--nocapture` shows how late the exit was.
#[track_caller]
fn is_harmless(case: &str, run: &mut Command) -> String {
    let contained = run.get_program() == "unshare";
    let mut running = ready(run.env("STATUS", "42"));
    send(if contained { init_of(&running) } else { running.pid() }, libc::SIGTERM);
    let ended = running.wait();
    let late = crate::support::now() - running.wait_for("gone at ").parse::<f64>().unwrap();
    println!("{case}: {late:.3} s late");
    assert_eq!(ended.status, 42, "{case}");
    assert!(late < LONGEST_HOLD.as_secs_f64(), "{case}: {late} s late");
    ended.stderr
}

fn pushing_to(case: &str, url: &str) -> String {
    is_harmless(case, &mut Scene::new().run(&format!("--push {url}"), SERVICE))
}

#[test]
fn a_hub_that_is_down() {
    assert_says(&pushing_to("hub down", &format!("http://127.0.0.1:{}", free_port())), "failed (Connection refused");
}

#[test]
fn a_hub_that_is_silent() {
    let (_hub, address) = silent();
    assert_says(&pushing_to("hub silent", &format!("http://{address}")), "failed (no answer");
    assert_says(&pushing_to("hub silent in TLS", &format!("https://{address}")), "failed (no answer");
}

#[test]
fn runs_inside_each_other_that_all_push_to_a_silent_hub() {
    let (_hub, address) = silent();
    let url = format!("http://{address}");
    let inner = [crate::support::LASTGASP, "run", "--push", &url, "--"];
    let (scene, flags) = (Scene::new(), format!("--push {url}"));
    for depth in [1, 2] {
        let said = is_harmless("nested", &mut scene.run(&flags, &[&inner.repeat(depth), SERVICE].concat()));
        assert_says(&said, "shutdown in ");
        let ends_by_itself = [&inner.repeat(depth)[..], &["date", "+%s.%N"]].concat();
        let gone_at: f64 = finished(&mut scene.run(&flags, &ends_by_itself)).stdout.trim().parse().unwrap();
        assert!(crate::support::now() - gone_at < LONGEST_HOLD.as_secs_f64());
    }
}

#[test]
fn a_hub_that_answers_500() {
    assert_says(&pushing_to("hub answers 500", &answering(Arc::new(500.into()))), "(500 Internal Server Error");
}

#[test]
fn a_bad_url_address_or_report_path() {
    for url in ["not-a-url", "ftp://127.0.0.1", "http://", "http://[::1"] {
        assert_says(&pushing_to("bad URL", url), "hub failed (a URL must look like");
    }
    let said = is_harmless("bad flags", &mut Scene::new().run("--listen nonsense --ready ? --report no/such", SERVICE));
    for problem in ["cannot listen on nonsense", "--ready: ", "cannot write the report to no/such"] {
        assert_says(&said, problem);
    }
}

#[test]
fn a_report_that_nobody_reads() {
    let scene = Scene::new();
    let said =
        is_harmless("report to a pipe", &mut scene.run_from(r#"mkfifo pipe; exec "$@""#, "--report pipe", SERVICE));
    assert_says(&said, "no report: writing it would have held up the exit");
}

#[test]
fn a_collector_that_is_silent_or_misnamed() {
    let (scene, (_collector, address)) = (Scene::new(), silent());
    let url = format!("http://{address}");
    for (endpoint, protocol) in [(url.as_str(), "http/protobuf"), (&url, "grpc"), ("no url", "http/protobuf")] {
        let mut run = scene.run("", SERVICE);
        run.env("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint).env("OTEL_EXPORTER_OTLP_PROTOCOL", protocol);
        assert_says(&is_harmless(&format!("collector {endpoint} by {protocol}"), &mut run), "shutdown in ");
    }
}

#[test]
fn a_port_that_is_taken() {
    let (_holder, address) = silent();
    let said = is_harmless("port taken", &mut Scene::new().run(&format!("--listen {address} --linger 1h"), SERVICE));
    assert_says(&said, "Address already in use");
}

const SMALL_DISKS: &str = "mount -t tmpfs -o size=2m none tmp; mount --bind tmp /run; mount --bind tmp /dev/shm";
const FILL: &str = "cat /dev/zero > tmp/filler 2> /dev/null || true";

#[test]
fn a_disk_that_is_full_from_the_start() {
    let (scene, script) = (Scene::new(), format!(r#"{SMALL_DISKS}; {FILL}; exec "$@""#));
    let said = is_harmless(
        "disk full",
        &mut scene.run_contained(&script, "--state-dir tmp/state --report report.json", SERVICE),
    );
    assert_says(&said, "No space left on device");
    assert_eq!(scene.report()["steps"][0]["outcome"], "ok", "the journal is in memory");
}

#[test]
fn a_disk_that_fills_during_the_shutdown() {
    let (scene, script) = (Scene::new(), format!(r#"{SMALL_DISKS}; exec "$@""#));
    let step = format!("{FILL}; yes '' 2> /dev/null >> $LASTGASP_JOURNAL");
    for flags in ["", "--state-dir tmp/state"] {
        let said = is_harmless("disk fills", scene.run_contained(&script, flags, SERVICE).env("STEP", &step));
        assert_says(&said, "no report: cannot write the journal");
    }
}

#[test]
fn a_disk_that_fills_does_not_make_a_shipped_shutdown_look_lost() {
    let (scene, hub, script) = (Scene::new(), Hub::start(), format!(r#"{SMALL_DISKS}; exec "$@""#));
    let mut run = scene.run_contained(&script, &format!("--push {}", hub.url), SERVICE);
    let mut container = ready(run.env("STEP", format!("{FILL}; yes '' | head -c 20000 >> $LASTGASP_JOURNAL")));
    container.wait_for("journal ok, hub ");
    send(init_of(&container), libc::SIGTERM);
    assert_eq!(container.wait().status, 0);
    let clean = || hub.metric("lastgasp_shutdowns_total", &[r#"outcome="clean""#]);
    eventually("a clean shutdown", || (clean() == 1.0).then_some(()));
}

#[test]
fn a_limit_on_the_size_of_files() {
    let scene = Scene::new();
    let mut run =
        scene.run_from(r#"(ulimit -f 0; exec "$@") 2>&1 | cat; exit ${PIPESTATUS[0]}"#, "", &["sh", "-c", "exit 42"]);
    let ended = finished(&mut run);
    assert_eq!(ended.status, 42);
    assert_says(&ended.stdout, "journal failed (File too large");
}

const READ_ONLY: &str = r#"mount -t tmpfs -o ro none /run; mount -t tmpfs -o ro none /dev/shm; mount --bind . .; cd "$PWD"
    mount -o remount,bind,ro "$PWD"; mount -o remount,bind,ro /; exec "$@""#;

#[test]
fn a_read_only_root() {
    let said = is_harmless("read-only root", &mut Scene::new().run_contained(READ_ONLY, "--state-dir state", SERVICE));
    for text in ["Read-only file system", "journal ok", "shutdown in "] {
        assert_says(&said, text);
    }
}

#[test]
fn a_proc_that_is_missing_or_another_namespace_s() {
    let scene = Scene::new();
    let said = is_harmless("another /proc", &mut scene.run_unshared(&[], r#"exec "$@""#, "", SERVICE));
    assert_says(&said, "shutdown in ");
    let said =
        is_harmless("no /proc", &mut scene.run_contained(r#"mount -t tmpfs none /proc; exec "$@""#, "", SERVICE));
    assert_says(&said, "shutdown in ");
}

#[test]
fn a_user_who_is_not_root_and_may_write_nowhere_that_was_asked_for() {
    let become_user = if Uid::effective().is_root() {
        "setpriv --reuid 65534 --regid 65534 --clear-groups"
    } else {
        "unshare --map-user 1000"
    };
    let script = format!(
        r#"mount -t tmpfs -o ro none /run; mount -t tmpfs none /dev/shm; unset HOME; touch lastgasp; mount --bind "$1" lastgasp; shift
        mkdir -m 555 closed; exec {become_user} ./lastgasp "$@""#
    );
    let flags = "--state-dir closed/state --report closed/report.json";
    let said = is_harmless("not root", &mut Scene::new().run_contained(&script, flags, SERVICE));
    for text in ["closed/state: Permission denied", "from outside, journal ok", "shutdown in "] {
        assert_says(&said, text);
    }
}

#[test]
fn a_state_directory_that_is_locked_or_no_directory() {
    let scene = Scene::new();
    let mut holder = ready(&mut scene.run("--state-dir state", SERVICE));
    assert_says(&is_harmless("state locked", &mut scene.run("--state-dir state", SERVICE)), "locked by another");
    holder.terminate();
    let said = is_harmless("state is a file", &mut scene.run("--state-dir service.sh", SERVICE));
    assert_says(&said, "cannot use the state directory");
}

#[test]
fn a_damaged_store_which_is_left_as_it_is_while_the_journal_waits() {
    let (scene, damage) = (Scene::new(), "not a database".repeat(100));
    scene.write("state/hub.sqlite", &damage).write("state/journals/torn.jsonl", "\0\0{\"t\":");
    let mut run = scene.run("--state-dir state --listen 127.0.0.1:0 --linger 1h", SERVICE);
    assert_says(&is_harmless("store damaged", &mut run), "cannot open the store");
    assert_eq!((scene.read("state/hub.sqlite"), journals_in(&scene.path("state/journals"))), (damage, 2));
}

#[test]
fn a_stderr_that_is_full_closed_or_broken() {
    let full = r#"mkfifo full; exec 3<> full; dd if=/dev/zero of=full bs=4096 oflag=nonblock || true; exec "$@" 2>&3"#;
    let broken = r#"mkfifo broken; exec 3<> broken 4> broken 3<&-; exec "$@" 2>&4"#;
    let cases = [("full", full), ("closed", r#"exec "$@" 2>&-"#), ("broken", broken)];
    for (case, script) in cases.into_iter().chain([("on a full disk", r#"exec "$@" 2> /dev/full"#)]) {
        let (scene, flags) = (Scene::new(), "--listen 127.0.0.1:0 --report report.json");
        is_harmless(&format!("stderr {case}"), &mut scene.run_from(script, flags, SERVICE));
        assert_eq!(scene.report()["exit_code"], 42);
    }
}

#[test]
fn an_app_that_deletes_its_journal() {
    let scene = Scene::new();
    let said = is_harmless("journal deleted", scene.run("", SERVICE).env("STEP", r#"rm "$LASTGASP_JOURNAL""#));
    assert_says(&said, "shutdown in ");
}

#[test]
fn a_journal_on_a_disk_that_hangs_holds_up_neither_the_signal_nor_the_deadline() {
    let scene = Scene::new();
    let hanging_disk = scene.preload("hanging_disk.c", include_str!("hanging_disk.c"));
    let said = is_harmless("disk hangs", scene.run("", SERVICE).env("LD_PRELOAD", &hanging_disk));
    assert_says(&said, "no report: ");
    let mut run = ready(scene.run("--deadline 100ms", LISTENER).env("LD_PRELOAD", &hanging_disk));
    assert_eq!(run.terminate().status, 137);
}

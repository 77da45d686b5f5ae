//! How the hub starts, refuses to, and stops.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use rusqlite::Connection;

use super::*;
use crate::support::lastgasp;

fn files_in(directory: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = directory.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), std::fs::read(path).unwrap())).collect()
}

#[track_caller]
fn assert_refused_and_untouched(state: &Path, words: &str) {
    let before = files_in(state);
    let ended = Running::start(lastgasp(&["serve", "--listen", "127.0.0.1:0", "--state-dir"]).arg(state)).wait();
    assert_eq!((ended.status, ended.stderr.lines().count()), (2, 1), "{ended:?}");
    assert!(ended.stderr.contains(words) && ended.stderr.contains(state.to_str().unwrap()), "{ended:?}");
    assert!(files_in(state) == before, "the files changed: {words}");
}

/// A hub that has counted one shutdown and ended by `signal`, and its store.
fn stopped_hub(signal: Signal) -> (Hub, PathBuf) {
    let mut hub = Hub::start();
    hub.store("a", CLEAN);
    hub.process.signal(signal);
    hub.process.wait();
    let store = hub.state.path().join("hub.sqlite");
    (hub, store)
}

#[test]
fn a_damaged_store_gets_a_clear_error_and_is_left_untouched() {
    let (hub, store) = stopped_hub(Signal::SIGTERM);
    let sound = std::fs::read(&store).unwrap();
    let mut scribbled = sound.clone();
    scribbled[8192..16384].fill(0xff);
    for damaged in [&b"x"[..], &b"not a database".repeat(100), &sound[..sound.len() / 2], &scribbled] {
        std::fs::write(&store, damaged).unwrap();
        assert_refused_and_untouched(hub.state.path(), "damaged");
    }
    std::fs::write(&store, sound).unwrap();
    Connection::open(&store).unwrap().execute_batch("UPDATE services SET totals = '{'").unwrap();
    assert_refused_and_untouched(hub.state.path(), "damaged");
}

#[test]
fn a_newer_store_is_left_untouched_also_with_the_log_of_a_crash() {
    let (hub, store) = stopped_hub(Signal::SIGKILL);
    let newer = Connection::open(&store).unwrap();
    newer.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
    newer.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA user_version = 99").unwrap();
    drop(newer);
    assert_eq!(files_in(hub.state.path()).len(), 2);
    assert_refused_and_untouched(hub.state.path(), "newer lastgasp (schema version 99");
    Connection::open(&store).unwrap().execute_batch("PRAGMA user_version = 100").unwrap();
    assert_refused_and_untouched(hub.state.path(), "newer lastgasp (schema version 100");
}

#[test]
fn another_programs_database_is_left_untouched() {
    for sql in ["CREATE TABLE theirs (x)", "PRAGMA application_id = -7"] {
        let state = tempfile::tempdir().unwrap();
        Connection::open(state.path().join("hub.sqlite")).unwrap().execute_batch(sql).unwrap();
        assert_refused_and_untouched(state.path(), "another program's");
    }
}

#[test]
fn a_store_in_use_is_refused_and_its_hub_goes_on() {
    let hub = Hub::start();
    assert_refused_and_untouched(hub.state.path(), "locked by another lastgasp");
    hub.store("a", CLEAN);

    let (stopped, store) = stopped_hub(Signal::SIGTERM);
    // Reading the files would drop a lock that this process held.
    let holds = "import sqlite3, sys, time
c = sqlite3.connect(sys.argv[1]); c.execute('PRAGMA locking_mode = EXCLUSIVE'); c.execute('BEGIN EXCLUSIVE')
print('holding', flush=True); time.sleep(600)";
    let holder = Running::start(command("python3").args(["-c", holds]).arg(store));
    holder.wait_for("holding");
    assert_refused_and_untouched(stopped.state.path(), "locked by another process");
}

#[test]
fn with_no_flags_it_serves_on_loopback_from_the_users_state_directory() {
    let home = tempfile::tempdir().unwrap();
    for (state_home, expected) in [(None, ".local/state/lastgasp"), (Some(home.path().join("xdg")), "xdg/lastgasp")] {
        // The default port is free in a network of its own.
        let mut serve = lastgasp_after(&["--map-root-user", "--net"], "PATH=$PATH:/sbin ip link set lo up");
        serve.arg("serve").env("HOME", home.path()).env_remove("XDG_STATE_HOME");
        let hub = Running::start(serve.envs(state_home.map(|path| ("XDG_STATE_HOME", path))));
        assert_eq!(hub.wait_for("listening on"), "http://127.0.0.1:9477");
        for path in files_in(&home.path().join(expected)).keys() {
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600, "{path:?}");
        }
        assert!(home.path().join(expected).join("hub.sqlite").exists());
    }
}

#[test]
fn on_a_signal_it_stops_promptly_and_quietly_with_idle_connections_open() {
    for signal in [Signal::SIGTERM, Signal::SIGINT] {
        let mut hub = Hub::start();
        let _idle = [connect(&hub.url, ""), connect(&hub.url, "GET /healthz HTTP/1.1\r\nhost: a\r\n\r\n")];
        hub.store("open", halves().0);
        let signalled = Instant::now();
        hub.process.signal(signal);
        let ended = hub.process.wait();
        assert!(signalled.elapsed() < Duration::from_secs(2));
        assert_eq!((ended.status, &*ended.stdout, ended.stderr.lines().count()), (0, "", 1), "{ended:?}");
    }
}

#[test]
fn a_taken_port_or_a_bad_setting_gets_one_clear_line() {
    let hub = Hub::start();
    let (address, file) = (hub.url.trim_start_matches("http://"), hub.state.path().join("hub.sqlite"));
    let cases = [
        ("LASTGASP_LISTEN", address, "cannot listen on"),
        ("LASTGASP_WATCH", file.to_str().unwrap(), "Not a directory"),
        ("LASTGASP_STATE_DIR", file.to_str().unwrap(), "cannot use the state directory"),
        ("OTEL_EXPORTER_OTLP_ENDPOINT", "secret@", "OTEL_EXPORTER_OTLP_ENDPOINT"),
    ];
    for (name, value, words) in cases {
        let mut serve = lastgasp(&["serve"]);
        serve.env("LASTGASP_LISTEN", "127.0.0.1:0").env("LASTGASP_STATE_DIR", hub.state.path().join("other"));
        let ended = Running::start(serve.env(name, value)).wait();
        assert_eq!((ended.status, ended.stderr.lines().count()), (2, 1), "{ended:?}");
        assert!(ended.stderr.contains(words) && !ended.stderr.contains("secret"), "{ended:?}");
    }
}

#[test]
fn log_lines_have_a_time_and_a_level_and_a_full_stderr_stalls_nothing() {
    let line = Hub::start().process.terminate().stderr;
    let format = regex_lite::Regex::new(r"^\d{4}-\d\d-\d\dT[\d:.]+Z +INFO hub listening on http://\S+\n$").unwrap();
    assert!(format.is_match(&line), "{line}");

    let (_never_read, mut stderr) = std::io::pipe().unwrap();
    let room = nix::fcntl::fcntl(&stderr, nix::fcntl::F_GETPIPE_SZ).unwrap();
    stderr.write_all(&vec![b'x'; room as usize]).unwrap();
    let state = tempfile::tempdir().unwrap();
    let address = format!("127.0.0.1:{}", crate::support::free_port());
    let mut serve = lastgasp(&["serve", "--listen", &address, "--state-dir"]);
    serve.arg(state.path()).env("OTEL_EXPORTER_OTLP_ENDPOINT", format!("http://{address}/no-backend"));
    let mut hub = serve.stderr(stderr).spawn().unwrap();
    let url = format!("http://{address}");
    let served = std::panic::catch_unwind(|| {
        eventually("the hub", || post(&url, "a", CLEAN.as_bytes()));
        await_metric(&url, "dropped_traces_total", &[], 1);
    });
    hub.kill().unwrap();
    hub.wait().unwrap();
    served.unwrap();
}

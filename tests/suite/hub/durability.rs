//! No shutdown is lost or counted twice, whatever happens to the hub.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use nix::sys::signal::Signal;

use super::*;

/// How long these hubs wait before a shutdown is lost. It has to pass in real time.
const LOST_AFTER: Duration = Duration::from_secs(3);

fn impatient_hub() -> Hub {
    Hub::start_with(|command| command.args(["--lost-after", "3s"]))
}

#[test]
fn a_thousand_shutdowns_sent_twice_and_in_pieces_through_repeated_kills_count_a_thousand() {
    let mut hub = Hub::start_with(|command| command.args(["--lost-after", "1h"]));
    let (url, next) = (hub.url.clone(), AtomicU32::new(0));
    let send = || {
        while let number @ ..1000 = next.fetch_add(1, Relaxed) {
            let mut random = fastrand::Rng::with_seed(number.into());
            for _ in 0..2 {
                let cut = random.usize(1..CLEAN.len());
                for (offset, piece) in [(0, &CLEAN[..cut]), (cut, &CLEAN[cut..])] {
                    let target = format!("{number}?offset={offset}");
                    // A 409 would show that an acknowledged piece was lost.
                    assert_eq!(eventually("an answer", || post(&url, &target, piece.as_bytes())).status, 200);
                }
            }
        }
    };
    std::thread::scope(|scope| {
        (0..16).for_each(|_| _ = scope.spawn(send));
        for kill in 1..=12 {
            eventually("progress", || (next.load(Relaxed) >= kill * 75).then_some(()));
            hub.restart(Signal::SIGKILL);
        }
    });
    hub.restart(Signal::SIGKILL);
    let totals = ["starts_total", "shutdowns_total", "disposes_total", "dispose_duration_seconds_count"];
    assert_eq!(totals.map(|name| hub.metric(&format!("lastgasp_{name}"), &[])), [1000.0; 4]);
    assert_eq!(hub.metric("lastgasp_shutdowns_total", &["clean"]), 1000.0);
}

#[test]
fn totals_timestamps_and_the_store_label_are_the_same_after_a_restart_and_a_replay() {
    let (mut hub, journal) = (Hub::start(), include_str!("fixtures/every-event-v1.jsonl"));
    hub.store("a", journal);
    let samples = |hub: &Hub| -> Vec<String> {
        hub.get("/metrics").body.lines().filter(|line| line.contains("service_name")).map(str::to_owned).collect()
    };
    let (before, report) = (samples(&hub), hub.report("a"));
    assert!(hub.metric("lastgasp_last_finding_timestamp_seconds", &[]) > 0.0);
    for signal in [Signal::SIGKILL, Signal::SIGTERM] {
        hub.restart(signal);
        hub.store("a", journal);
        assert_eq!((&samples(&hub), &hub.report("a")), (&before, &report));
    }
}

#[test]
fn a_silent_shutdown_is_lost_while_one_with_heartbeats_is_not_and_late_data_corrects_only_the_report() {
    let (hub, (first, _)) = (impatient_hub(), halves());
    hub.store("alive", first);
    hub.store("silent", first);
    eventually("the silent one to be lost", || {
        hub.store(&format!("alive?offset={}", first.len()), "");
        (hub.report("silent")["outcome"] == "lost").then_some(())
    });
    assert_eq!(hub.report("alive")["outcome"], "running");
    assert_eq!(hub.report("silent")["findings"][0]["component"], "cache");
    ["alive", "silent"].iter().for_each(|id| hub.store(id, CLEAN));
    assert_eq!(hub.report("silent")["outcome"], "clean");
    assert_eq!(["lost", "clean"].map(|outcome| hub.metric("lastgasp_shutdowns_total", &[outcome])), [1.0, 1.0]);
}

#[test]
fn a_shutdown_whose_ending_a_frozen_or_restarted_hub_missed_is_unverified_and_one_heard_again_is_lost() {
    let mut hub = impatient_hub();
    let (first, _) = halves();
    ["ends", "missed-in-the-freeze"].iter().for_each(|id| hub.store(id, first));
    hub.process.signal(Signal::SIGSTOP);
    std::thread::sleep(LOST_AFTER);
    hub.process.signal(Signal::SIGCONT);
    hub.store("ends", CLEAN);
    await_metric(&hub.url, "shutdowns_total", &["unverified"], 1);

    ["missed", "killed"].iter().for_each(|id| hub.store(id, first));
    hub.restart(Signal::SIGKILL);
    hub.store("killed", first);
    await_metric(&hub.url, "shutdowns_total", &[], 4);
    let outcomes = ["ends", "missed-in-the-freeze", "missed", "killed"].map(|id| hub.report(id)["outcome"].take());
    assert_eq!(outcomes, ["clean", "unverified", "unverified", "lost"]);
    assert_eq!(hub.metric("lastgasp_findings_total", &[]), 1.0);
}

#[test]
fn a_hub_that_is_told_to_stop_lets_an_open_shutdown_end_first() {
    let mut hub = Hub::start_with(|command| command.args(["--linger", "10m"]));
    hub.store("a", halves().0);
    hub.process.signal(Signal::SIGTERM);
    eventually("the signal", || (hub.get("/readyz").status == 503).then_some(()));
    await_metric(&hub.url, "open_shutdowns", &[], 1);
    hub.store("a", CLEAN);
    let scrapes = std::iter::from_fn(|| get(&format!("{}/metrics", hub.url)));
    assert_eq!(scrapes.last().unwrap().metric("lastgasp_shutdowns_total", &["clean"]), 1.0);
    assert_eq!(hub.process.wait().status, 0);
}

#[test]
fn neighbours_are_served_while_a_full_journal_of_errors_is_taken_and_judged() {
    let hub = impatient_hub();
    let error = "connect ECONNREFUSED 10.0.0.5:5432 at TCPConnectWrap.afterConnect (node:net:1555:16); ".repeat(11);
    let failed = |id: u32| {
        let start = json!({"t": 1001, "event": "start", "component": "session", "id": id, "instance": id});
        [start, json!({"t": 1002, "event": "end", "id": id, "outcome": "error", "error": error})]
    };
    let storm = shutdown("noisy", (0..7000).flat_map(failed));
    let (errors, exit) = storm.split_at(storm.trim_end().rfind('\n').unwrap() + 1);
    let mut neighbours = 0;
    for (target, part) in [("storm".to_owned(), errors), (format!("storm?offset={}", errors.len()), exit)] {
        let before = neighbours;
        std::thread::scope(|scope| {
            let sending = scope.spawn(|| post(&hub.url, &target, part.as_bytes()).unwrap().status);
            while !sending.is_finished() {
                hub.store(&neighbours.to_string(), CLEAN);
                neighbours += 1;
            }
            assert_eq!(sending.join().unwrap(), 200);
        });
        assert!(neighbours - before > 10, "only {} got through", neighbours - before);
    }
    let counted = ["faulty", "clean"].map(|outcome| hub.metric("lastgasp_shutdowns_total", &[outcome]));
    assert_eq!((counted, hub.shutdowns()), ([1.0, neighbours as f64], neighbours as f64 + 1.0));
}

#[test]
fn on_a_full_disk_nothing_is_acknowledged_and_the_hub_goes_on_when_there_is_room() {
    let state = tempfile::tempdir().unwrap();
    let mut serve = lastgasp_after(&["--map-root-user", "--mount"], "mount -t tmpfs -o size=1m tmpfs \"$STATE\"");
    let hub = Server::start(serve.env("STATE", state.path()).args(["serve", "--state-dir"]).arg(state.path()));
    assert_eq!(hub.post("before", CLEAN).status, 200);
    let filler = format!("/proc/{}/root{}/filler", hub.process.pid(), state.path().display());
    assert_eq!(std::fs::write(&filler, vec![0; 2 << 20]).unwrap_err().kind(), std::io::ErrorKind::StorageFull);

    for _ in 0..3 {
        let refused = hub.post("during", CLEAN);
        assert!(refused.status == 503 && refused.body.contains("full"), "{refused:?}");
        assert_eq!(hub.post("before", CLEAN).status, 200);
    }
    assert_eq!(hub.get("/metrics").metric("lastgasp_shutdowns_total", &[]), 1.0);
    assert_eq!(hub.get("/metrics").metric("lastgasp_refused_journals_total", &["store_failed"]), 3.0);
    assert_eq!(hub.process.stderr().matches("disk is full").count(), 1);

    std::fs::remove_file(filler).unwrap();
    assert_eq!(hub.post("during", CLEAN).status, 200);
    assert_eq!(hub.get("/metrics").metric("lastgasp_shutdowns_total", &[]), 2.0);
}

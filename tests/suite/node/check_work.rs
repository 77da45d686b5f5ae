//! The work that `lastgasp check` gives an app: requests, load, exercises and repeats.

use serde_json::{Value, json};

use super::rehearsal::Rehearsal;
use crate::support::{Ended, Verdict, events_in};

const SLOW: &str = "GET /work?ms=1500";

fn server(style: &str) -> Rehearsal {
    Rehearsal::of(&format!("node traffic.js {style}"))
}

#[track_caller]
fn ends_with(status: i32, rehearsal: Rehearsal) -> (Verdict, Ended) {
    let ended = rehearsal.start().wait();
    assert_eq!(ended.status, status, "{ended:#?}");
    (Verdict::of(ended.json()), ended)
}

fn fates(verdict: &Verdict) -> Vec<Value> {
    let work = verdict.report["work"].as_array().unwrap();
    work.iter().map(|work| json!([work["name"], work["fate"], work["status"]])).collect()
}

/// A command that fails unless it gets a whole answer.
fn client(rehearsal: &Rehearsal, path: &str) -> String {
    format!(r#"node -e 'fetch("http://127.0.0.1:{}{path}").then((r) => process.exit(r.ok ? 0 : 3))'"#, rehearsal.port)
}

#[test]
fn a_request_has_its_body_and_the_headers_and_its_fate_is_listed() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "a=1&b=2").unwrap();
    let rehearsal = server("drains")
        .flags(&["--header", "X-Tenant: acme"])
        .request(r#"POST /work?ms=1500 {"note": "a /b"}"#)
        .request(&format!("PUT /work?ms=1500 @{}", file.path().display()))
        .request("GET /204");
    let (verdict, ended) = ends_with(0, rehearsal);
    assert!(ended.stderr.contains(r#"got application/json acme {"note": "a /b"}"#), "{ended:#?}");
    assert!(ended.stderr.contains("got application/x-www-form-urlencoded acme a=1&b=2"), "{ended:#?}");
    let expected = [("POST /work", 200), ("PUT /work", 200), ("GET /***", 204)];
    assert_eq!(fates(&verdict), expected.map(|(name, status)| json!([name, "finished", status])));
    assert_eq!(verdict.report["requests"], json!({"finished": 2, "failed": 0, "cut": 0, "unanswered": 0}));
}

#[test]
fn bad_work_is_refused_before_the_app_starts() {
    for (flags, complaint) in [
        (["--request", "POST http://127.0.0.1:1/ @missing.json"], "cannot read missing.json"),
        (["--load", "GET /orders"], "a URL must look like"),
        (["--header", "X-Tenant"], "Name: value"),
        (["--repeat", "0"], "--repeat"),
    ] {
        let ended = Rehearsal::of("echo started").flags(&flags).start().wait();
        assert!(
            ended.status == 2 && ended.stderr.contains(complaint) && !ended.stderr.contains("started"),
            "{ended:#?}"
        );
    }
}

#[test]
fn work_that_fails_before_the_signal_gives_status_2_and_says_why() {
    let patient = || server("drains").flags(&["--signal-after", "1s"]);
    for (rehearsal, reason) in [
        (patient().request("GET /missing").request(SLOW), "GET /missing was answered 404 before the signal"),
        (patient().request("POST /422 {}"), "was answered 422 before the signal"),
        (patient().load("GET /500"), "was answered 500 before the signal"),
        (patient().flags(&["--exercise", "exit 7"]), "ended with status 7 before the signal"),
    ] {
        let (verdict, ended) = ends_with(2, rehearsal);
        assert_eq!(verdict.finds(&[]).report["outcome"], "unverified");
        assert!(
            ended.stderr.contains(reason) && verdict.report["not_exercised"].to_string().contains(reason),
            "{ended:#?}"
        );
    }
}

#[test]
fn a_500_in_flight_is_a_fault_and_shows_in_the_waterfall() {
    let (verdict, _) = ends_with(1, server("fails-in-flight").request(SLOW));
    verdict.finds(&["work-failed"]).mentions(&["GET /work was answered 500"]);
    for (format, row) in [("text", r"GET /work +◀█+ .* 500  failed"), ("html", r">GET /work<.*>500<.*>failed<")] {
        let shown = server("fails-in-flight").request(SLOW).shown_as(format).start().wait().stdout;
        assert!(regex_lite::Regex::new(row).unwrap().is_match(&shown), "{shown}");
    }
}

#[test]
fn a_load_ends_when_the_listener_closes_and_its_counts_are_the_server_s() {
    let (verdict, ended) = ends_with(0, server("drains").load("GET /work?ms=400"));
    assert!(verdict.drained_cleanly().report["notes"].to_string().contains("until the listener closed"), "{verdict}");
    let finished = verdict.report["requests"]["finished"].as_u64().unwrap() as usize;
    // One that is answered as the signal travels is the shutdown's only to us.
    assert!((ended.stderr.matches("answered 200").count()..=24).contains(&finished), "{verdict}");
}

#[test]
fn a_load_ends_when_readiness_fails() {
    let (verdict, _) = ends_with(0, server("fails-readiness").load("POST /work?ms=50 {}"));
    assert!(verdict.is_clean().report["notes"].to_string().contains("until readiness failed"), "{verdict}");
}

#[test]
fn a_load_shows_connections_that_are_closed_under_its_requests() {
    let (verdict, _) = ends_with(1, server("drops-late-requests").load("GET /work?ms=20"));
    verdict.finds(&["work-abandoned"]).mentions(&["GET /work"]);
    assert!(verdict.report["requests"]["cut"].as_u64() >= Some(8), "{verdict}");
}

#[test]
fn of_a_load_s_late_requests_a_503_is_no_fault_and_few_are_written() {
    let journal = tempfile::NamedTempFile::new().unwrap();
    let answering = |status| server("fails-late-requests").env("LATE_STATUS", status).load("GET /work?ms=0");
    let (verdict, ended) = ends_with(0, answering("503").env("LASTGASP_JOURNAL", journal.path().to_str().unwrap()));
    assert_eq!(verdict.report["requests"]["failed"], ended.stderr.matches("answered 503").count());
    assert!(events_in(journal.path()).iter().filter(|event| event["event"] == "request").count() < 100);
    ends_with(1, answering("500")).0.finds(&["work-failed"]);
}

#[test]
fn an_exercise_must_succeed_and_is_none_of_the_app_s_processes() {
    let exercised = |style| {
        let rehearsal = server(style);
        let line = format!("sleep 300 & echo \"helper $!\"; {}", client(&rehearsal, "/work?ms=2000"));
        rehearsal.flags(&["--exercise", &line])
    };
    let (verdict, ended) = ends_with(0, exercised("drains"));
    assert_eq!(verdict.drained_cleanly().report["notes"], json!([]));
    assert_eq!(verdict.report["requests"]["finished"], 1);
    let helper = ended.stderr.split_once("helper ").unwrap().1.lines().next().unwrap();
    let state = procfs::process::Process::new(helper.parse().unwrap()).and_then(|helper| helper.stat());
    assert!(!state.is_ok_and(|stat| stat.state == 'S'), "the exercise's helper was left running");

    let (verdict, _) = ends_with(1, exercised("cuts"));
    verdict.finds(&["work-abandoned"]).mentions(&["The exercise sleep failed with status 1"]);
}

#[test]
fn an_exercise_that_never_ends_is_a_fault() {
    let (verdict, _) = ends_with(1, server("drains").flags(&["--exercise", "sleep 300", "--deadline", "2s"]));
    verdict.finds(&["work-abandoned"]).mentions(&["never ended"]);
}

#[test]
fn repeats_give_the_worst_run_and_how_many_were_like_it() {
    let runs = tempfile::NamedTempFile::new().unwrap();
    let rehearsal = server("cuts-once").env("RUNS", runs.path().to_str().unwrap()).request("GET /work?ms=900");
    let (verdict, _) = ends_with(1, rehearsal.flags(&["--repeat", "3"]));
    assert_eq!(verdict.finds(&["work-abandoned"]).report["repeats"], json!({"runs": 3, "faulty": 1, "unverified": 0}));
    assert_eq!(verdict.report["notes"][0], "1 of 3 runs had a fault (work-abandoned in 1). This is run 2, the worst");
}

#[test]
fn without_ready_an_open_port_is_not_enough() {
    let (verdict, ended) = ends_with(0, Rehearsal::without_ready("python3 late_start.py"));
    assert!(verdict.report["exit_code"] == 0 && ended.stderr.contains("started"), "{ended:#?}");
}

//! `POST /v1/journals/{id}` and what it leads to.

use super::*;
use crate::support::report_of;

#[test]
fn a_posted_journal_gives_the_metrics_and_the_report_of_the_contract() {
    let hub = Hub::start();
    assert_eq!(hub.post("first", CLEAN).json(), json!({"length": CLEAN.len()}));
    let metrics = hub.get("/metrics");
    let cache = [r#"service_name="api""#, r#"component="cache""#];
    let values = ["disposes_total", "dispose_duration_seconds_sum", "dispose_budget_seconds"];
    assert_eq!(values.map(|name| metrics.metric(&format!("lastgasp_{name}"), &cache)), [1.0, 0.23, 5.0]);
    assert_eq!(metrics.metric("lastgasp_shutdowns_total", &[r#"outcome="clean""#, "store="]), 1.0);

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, CLEAN).unwrap();
    let mut local = report_of(file.path());
    local["id"] = json!("first");
    assert_eq!(hub.report("first"), local);
    assert!(hub.get("/").body.contains("shutdowns/first"));
    assert_eq!(["/v1/shutdowns/other", "/v1/journals/first", "/x"].map(|path| hub.get(path).status), [404, 405, 404]);
}

#[test]
fn parts_may_overlap_and_repeat_and_a_gap_or_a_difference_gets_409_with_the_length() {
    let (hub, (first, second)) = (Hub::start(), halves());
    let answer = |offset: usize, part: &str| {
        let reply = hub.post(&format!("a?offset={offset}"), part);
        (reply.status, reply.json()["length"].as_u64().unwrap() as usize)
    };
    assert_eq!(answer(first.len(), second), (409, 0));
    assert_eq!([answer(0, first), answer(0, first), answer(first.len(), "")], [(200, first.len()); 3]);
    assert_eq!(answer(first.len() + 1, &second[1..]), (409, first.len()));
    assert_eq!(answer(0, &CLEAN.replace("cache", "queue")), (409, first.len()));
    assert_eq!((hub.report("a")["outcome"].as_str(), hub.shutdowns()), (Some("running"), 0.0));
    assert_eq!([answer(9, &CLEAN[9..]), answer(0, CLEAN), answer(3, &CLEAN[3..20])], [(200, CLEAN.len()); 3]);
    assert_eq!((hub.shutdowns(), hub.refused("conflict")), (1.0, 3.0));
}

#[test]
fn an_upgraded_sender_replaces_what_it_had_sent_and_the_life_counts_once() {
    let hub = Hub::start();
    hub.store("a", halves().0);
    let upgraded = CLEAN.replace(r#""v":1"#, r#""v":1,"novel":true"#);
    assert_eq!(hub.post("a", &upgraded).status, 409);
    assert_eq!(hub.post("a?offset=0&replace=true", CLEAN.replace("4000.000", "4000.001")).status, 409);
    (0..2).for_each(|_| hub.store("a?offset=0&replace=true", &upgraded));
    assert_eq!((hub.metric("lastgasp_starts_total", &[]), hub.shutdowns()), (1.0, 1.0));
    assert_eq!(hub.report("a")["outcome"], "clean");
}

#[test]
fn a_bad_id_offset_or_type_is_refused_and_counted() {
    let hub = Hub::start();
    for target in [
        "",
        &"a".repeat(65),
        "a.b",
        "a/b",
        "%2e%2e",
        "a?offset=-1",
        "a?offset=x",
        "a?offset=",
        "a?offset=1&replace=true",
    ] {
        assert_eq!(hub.post(target, CLEAN).status, 400, "{target}");
    }
    let status = |headers: &[(&str, &str)]| {
        request("POST", &format!("{}/v1/journals/a", hub.url), headers, CLEAN.as_bytes()).unwrap().status
    };
    assert_eq!(status(&[]), 415);
    assert_eq!(status(&[("content-type", "text/plain")]), 415);
    assert_eq!(status(&[NDJSON, ("content-encoding", "gzip")]), 415);
    assert_eq!((hub.shutdowns(), hub.refused("invalid")), (0.0, 12.0));
    assert_eq!(status(&[("content-type", "Application/X-NDJSON; charset=utf-8")]), 200);
    hub.store(&"aZ0_-".repeat(13)[..64], CLEAN);
}

#[test]
fn a_bom_crlf_blank_lines_unknown_events_and_no_final_newline_change_nothing() {
    let (hub, (first, second)) = (Hub::start(), halves());
    hub.store("plain", CLEAN);
    let variants = [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n\r\n"),
        CLEAN.trim_end().to_owned(),
        format!("{first}{{\"t\":1798884000.2,\"event\":\"novel\",\"x\":[1]}}\n{second}"),
    ];
    for (number, variant) in variants.iter().enumerate() {
        hub.store(&number.to_string(), variant);
        let mut report = hub.report(&number.to_string());
        report["id"] = json!("plain");
        assert_eq!(report, hub.report("plain"), "{variant}");
    }
    hub.store("torn", &format!("{first}{{\"t\":17988{second}"));
    assert_eq!(hub.metric("lastgasp_shutdowns_total", &["clean"]), 6.0);
    assert_eq!(hub.metric("lastgasp_dropped_events_total", &["unreadable"]), 1.0);
}

#[test]
fn the_manuals_shell_example_is_a_clean_shutdown() {
    let manual = std::fs::read_to_string(crate::support::repo("docs/journal.md")).unwrap();
    let script = manual.split("```sh\n").nth(1).unwrap().split("```").next().unwrap();
    let hub = Hub::start();
    let mut run = command(LASTGASP);
    let mut app = Running::start(run.args(["run", "--push", &hub.url, "--", "sh", "-c", script]));
    app.wait_for("waiting for SIGTERM");
    assert_eq!(app.terminate().status, 0);
    assert_eq!(hub.metric("lastgasp_shutdowns_total", &["clean"]), 1.0);
    assert_eq!(hub.metric("lastgasp_disposes_total", &[r#"outcome="ok""#]), 2.0);
}

//! Input that is huge, absurd or made to break out of its quotes.

use crate::support::MAX_JOURNAL_BYTES;
use tempfile::NamedTempFile;

use super::*;
use crate::support::Ended;

/// 512 MiB of memory. Work that grows with the square of a full journal would pass the processor's limit many times.
const CAPS: &str = "ulimit -d 524288; ulimit -t 60";

fn report(journal: impl AsRef<[u8]>, format: &str) -> Ended {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, journal).unwrap();
    let mut report = lastgasp_after(&[], CAPS);
    Running::start(report.args(["report", "--format", format]).arg(file.path()).env("CLICOLOR_FORCE", "1")).wait()
}

/// Gives the journal to `lastgasp report` and to a hub, both capped, and returns the hub's report and metrics.
#[track_caller]
fn digest(journal: &str) -> (Value, Reply) {
    assert!(journal.len() <= MAX_JOURNAL_BYTES, "{} bytes", journal.len());
    let text = report(journal, "text");
    assert!(text.status < 2 && text.stdout.len() < 200_000, "{} bytes; {}", text.stdout.len(), text.stderr);
    let state = tempfile::tempdir().unwrap();
    let hub = Server::start(lastgasp_after(&[], CAPS).args(["serve", "--state-dir"]).arg(state.path()));
    assert_eq!(hub.post("a", journal).status, 200);
    let metrics = hub.get("/metrics");
    assert!(metrics.body.len() < 2 << 20 && metrics.metric("lastgasp_shutdowns_total", &[]) == 1.0);
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, &metrics.body).unwrap();
    let checked = Running::start(command("sh").args(["-c", "promtool check metrics <\"$0\""]).arg(file.path())).wait();
    assert_eq!(checked.status, 0, "{checked:?}");
    (hub.get("/v1/shutdowns/a").json(), metrics)
}

#[test]
fn a_hundred_thousand_distinct_names_give_a_bounded_result() {
    let start = |number: u32| json!({"t": 1001, "event": "start", "component": format!("c{number}")});
    let (report, metrics) = digest(&shutdown("api", (0..100_000).map(start)));
    assert_eq!(report["steps"].as_array().unwrap().len(), 100_000);
    assert_eq!(metrics.metric("lastgasp_disposes_total", &["unfinished"]), 100_000.0);
}

#[test]
fn a_thousand_of_every_event_give_a_bounded_result() {
    let repeat = |line: &'static str| {
        let frames = ["launch", "begin", "exit"].iter().any(|event| line.contains(&format!(r#""event":"{event}""#)));
        let renumber = move |number| line.replace(r#""id":""#, &format!(r#""id":"{number}-"#)) + "\n";
        (0..if frames { 1 } else { 1000 }).map(renumber)
    };
    let (report, _) =
        digest(&include_str!("fixtures/every-event-v1.jsonl").lines().flat_map(repeat).collect::<String>());
    assert_eq!(report["steps"].as_array().unwrap().len(), 4000);
}

#[test]
fn steps_nested_thirty_thousand_deep_overflow_no_stack() {
    let start =
        |id: i32| json!({"t": 1001, "event": "start", "component": "c", "instance": id, "id": id, "parent": id - 1});
    let (report, _) = digest(&shutdown("api", (0..30_000).map(start)));
    assert_eq!(report["steps"][29_999]["parent"], 29_998);
}

#[test]
fn deep_json_absurd_times_and_an_end_with_no_start_are_counted_or_bounded() {
    let odd = [
        &*format!(r#"{{"t":1001,"event":"alive","x":{}{}}}"#, "[".repeat(30_000), "]".repeat(30_000)),
        &"{\"t\":".repeat(10_000),
        r#"{"t":-1,"event":"alive"}"#,
        r#"{"t":NaN,"event":"alive"}"#,
        r#"{"t":1e999,"event":"alive"}"#,
        r#"{"t":1798884000000,"event":"alive"}"#,
        r#"{"t":1001,"event":"end","component":"never started"}"#,
        r#"{"t":9999999999,"event":"start","component":"backwards","timeout":-5}"#,
        r#"{"t":0,"event":"end","component":"backwards","duration":-1}"#,
        r#"{"t":1001,"event":"start","component":"endless","timeout":1e308}"#,
        r#"{"t":1001,"event":"end","component":"endless","duration":1e308}"#,
    ];
    let (report, metrics) = digest(&shutdown("api", []).replacen('\n', &format!("\n{}\n", odd.join("\n")), 1));
    assert_eq!((&report["unreadable_lines"], &report["duration_seconds"]), (&json!(6), &json!(60.0)));
    let sum = |component| metrics.metric("lastgasp_dispose_duration_seconds_sum", &[component]);
    assert_eq!((sum("backwards"), sum("endless"), metrics.body.contains("never started")), (0.0, 86_400.0, false));
}

#[test]
fn report_refuses_a_file_that_is_too_large_or_no_journal_in_one_line() {
    let cases =
        [(vec![b'['; MAX_JOURNAL_BYTES + 1], "8 MiB"), (vec![b'['; 1 << 20], "not a lastgasp"), (vec![], "no event")];
    for (bytes, words) in cases {
        let ended = report(bytes, "json");
        assert!(ended.status == 2 && ended.stderr.lines().count() == 1 && ended.stderr.contains(words), "{ended:?}");
    }
}

#[test]
fn hostile_names_stay_text_in_metrics_pages_and_terminals() {
    let name = "x\"} 1\nlastgasp_forged 1\r\\\u{0}\u{1b}]0;title\u{7}\u{1b}[2J\u{9b}2J\u{202e}";
    let events = [
        json!({"t": 1, "event": "launch", "service": name, "instance": name, "version": name, "id": name}),
        json!({"t": 1, "event": "listener", "owner": name, "signal": "SIGTERM", "at": name, "package": name}),
        json!({"t": 1, "event": "unobserved", "what": name, "why": name}),
        json!({"t": 2, "event": "begin", "signal": name}),
        json!({"t": 2, "event": "start", "component": name, "hook": name, "owner": name, "at": name}),
        json!({"t": 3, "event": "end", "component": name, "outcome": "error", "error": name, "note": name}),
        json!({"t": 3, "event": "skip", "component": "é".repeat(9999), "note": name}),
        json!({"t": 4, "event": "exit", "signal": name}),
    ];
    let journal = lines(events);
    let (json, metrics) = digest(&journal);
    assert_eq!(json["service"], name);
    assert!(!metrics.body.contains("\nlastgasp_forged"));
    let hub = Hub::start();
    hub.store("a", &journal);
    for page in ["/", "/?service=%1b%00&outcome=%1b", "/shutdowns/a"].map(|path| hub.get(path).body) {
        assert!(!page.contains(['\r', '\0', '\u{1b}', '\u{9b}', '\u{202e}']), "{page:?}");
    }
    let text = report(&journal, "text").stdout;
    assert!(text.contains("forged") && text.contains("\u{1b}["), "{text}");
    for raw in ["\nlastgasp_forged", "\r", "\u{0}", "\u{1b}]", "\u{7}", "\u{1b}[2J", "\u{9b}", "\u{202e}"] {
        assert!(!text.contains(raw), "{raw:?} in {text:?}");
    }
}

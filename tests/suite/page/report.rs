//! `--format html`, opened as a file.

use serde_json::json;

use super::browser::Browser;
use crate::support::{Running, Sample, file_of, lastgasp};

fn html_of(journal: &str) -> String {
    let journal = file_of(journal);
    Running::start(lastgasp(&["report", "--format", "html"]).arg(journal.path())).wait().stdout
}

fn showing(journal: &str) -> Browser {
    let (file, browser) = (tempfile::NamedTempFile::with_suffix(".html").unwrap(), Browser::start());
    std::fs::write(&file, html_of(journal)).unwrap();
    browser.open(&format!("file://{}", file.path().display()));
    browser
}

#[test]
fn one_file_holds_the_whole_report_with_each_bar_at_its_time() {
    const TRACE: &str = "4bf92f3577b34da6a3ce929d0e0e4736";
    let journal = Sample::of("api")
        .event(0.0, "trace", json!({"trace_id": TRACE, "span_id": "00f067aa0ba902b7"}))
        .event(0.0, "unobserved", json!({"what": "the worker", "why": "it is bundled"}))
        .event(0.0, "start", json!({"component": "plugins", "id": 1}))
        .event(0.4, "start", json!({"component": "chat", "hook": "close", "id": 2, "parent": 1, "timeout": 2}))
        .event(1.6, "end", json!({"id": 2, "note": "56 of 56 drained"}))
        .event(2.0, "end", json!({"id": 1}))
        .event(2.0, "start", json!({"component": "database", "id": 3, "timeout": 1.6}))
        .event(2.6, "end", json!({"id": 3, "outcome": "error", "error": "connection reset"}))
        .event(3.0, "skip", json!({"component": "cache"}));
    let listener =
        r#"{"t":1798883950,"event":"listener","owner":1,"signal":"SIGTERM","package":"nest","via":"app.js:4"}"#;
    let browser = showing(&journal.exit(4.0).replacen('\n', &format!("\n{listener}\n"), 1));

    assert_eq!(browser.texts(".verdict"), ["api faulty shutdown in 4 s"]);
    assert_eq!(browser.texts(".facts dd"), ["pod-7", "2.14.0", "2027-01-02 10:00:00 UTC", "SIGTERM", "0", TRACE]);
    assert_eq!(browser.texts("h3"), ["error dispose-failed database", "warning slow-dispose chat"]);
    let rows = [
        "plugins 2 s ok",
        "chat.close 56 of 56 drained 1.2 s 2 s slow-dispose",
        "database connection reset 600 ms 1.6 s error",
        "cache skipped",
    ];
    assert_eq!(browser.texts("tbody tr"), rows);
    assert_eq!(browser.texts("#owners p"), ["nest at app.js:4 listens for SIGTERM"]);
    assert_eq!(browser.texts("#limits dt, #limits dd"), ["Not observed", "the worker: it is bundled"]);

    let percents = "[node.offsetLeft, node.offsetWidth].map((x) => Math.round(100 * x / node.parentNode.offsetWidth))";
    assert_eq!(browser.each::<[u32; 2]>(".ran", percents), [[0, 50], [10, 30], [50, 15]]);
    assert_eq!(browser.each::<[u32; 2]>(".allowed", percents), [[10, 50], [50, 40]]);
    let indents: Vec<f64> = browser.each("td.name", "parseFloat(getComputedStyle(node).paddingLeft)");
    assert!(indents[1] > indents[0] && indents[2] == indents[0], "{indents:?}");
    assert_eq!(browser.each::<String>("a", "node.getAttribute('href')"), ["#step-2", "#step-1"]);
    browser.assert_readable_and_inert();
}

#[test]
fn of_a_thousand_steps_the_one_at_fault_shows_first_and_the_rest_on_request() {
    let browser = showing(&Sample::crowded(1000));
    assert_eq!(browser.texts("td.name").len(), 60);
    browser.follow("part-500");
    assert_eq!(browser.texts(":target"), ["part-500 1 ms 0.1 ms timeout"]);
    browser.click("//summary[.='All 1000 steps']");
    assert_eq!(browser.texts("details td.name"), (0..1000).map(|number| format!("part-{number}")).collect::<Vec<_>>());
}

#[test]
fn the_size_is_linear_in_the_steps_even_when_each_is_nested_in_the_last_and_at_fault() {
    let size = |count: usize| {
        let nest = |sample: Sample, id: usize| {
            sample.event(0.0, "start", json!({"component": format!("part-{id}"), "id": id + 1, "parent": id}))
        };
        let fail = |sample: Sample, id: usize| sample.event(1.0, "end", json!({"id": id + 1, "outcome": "error"}));
        let page = html_of(&(0..count).rev().fold((0..count).fold(Sample::of("deep"), nest), fail).exit(1.0));
        assert!(page.contains(&format!("All {count} steps")));
        page.len()
    };
    let (small, large) = (size(2_000), size(20_000));
    assert!(large < small * 11, "{small} bytes, then {large}");
}

#[test]
fn the_apps_frames_and_the_start_of_a_long_error_show_and_the_rest_is_folded() {
    let stack =
        json!([{"function": "send", "at": "redis/io.js:9", "library": true}, {"function": "flush", "at": "app.js:4"}]);
    let error = format!("{}at last", "it went wrong ".repeat(60));
    let journal = Sample::of("api")
        .event(0.0, "start", json!({"component": "cache"}))
        .event(1.0, "end", json!({"component": "cache", "outcome": "error", "error": error, "stack": stack}))
        .event(1.0, "unanswered", json!({"count": 2, "port": 80}));
    let browser = showing(&journal.exit(1.0));
    assert_eq!(browser.texts(".frame"), ["flush app.js:4"]);
    assert!(
        !browser.texts(".error")[0].contains("at last") && browser.texts(".facts")[0].contains("2 requests unanswered")
    );
    browser.click("//summary[.='With 1 library frame']");
    browser.click("//td//summary");
    assert_eq!(browser.texts("details .frame"), ["send redis/io.js:9", "flush app.js:4"]);
    assert!(browser.texts(".error")[0].ends_with("at last"));
    browser.assert_readable_and_inert();
}

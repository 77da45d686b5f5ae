//! `report` on files in the states that people bring them in.

use serde_json::json;

use super::{assert_refused, report, run};

const JSON: &[&str] = &["--format", "json"];

const CLEAN: &str = r#"{"t":1798884000.000,"event":"begin","v":1,"service":"api","signal":"SIGTERM"}
{"t":1798884000.120,"event":"start","component":"cache","timeout":5}
{"t":1798884000.350,"event":"end","component":"cache","outcome":"ok"}
{"t":1798884000.360,"event":"exit","code":0}
"#;

#[test]
fn four_lines_give_the_fields_of_the_json_report() {
    let report = report(JSON, CLEAN).json();
    let step = json!({
        "component": "cache", "outcome": "ok", "start_seconds": 0.12, "duration_seconds": 0.23, "timeout_seconds": 5.0,
    });
    let expected = json!({
        "service": "api", "outcome": "clean", "signal": "SIGTERM", "began_at": 1798884000.0, "duration_seconds": 0.36,
        "exit_code": 0, "steps": [step], "findings": [], "unreadable_lines": 0,
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&report[field], value, "{field}");
    }
    assert!(report["id"].as_str().is_some_and(|id| !id.is_empty()));
}

#[test]
fn the_way_a_journal_was_saved_does_not_change_its_report() {
    let variants = [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\n\n \t\n"),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace('\n', "\n{\"t\":1798884000.2,\"event\":\"from-the-future\",\"component\":7}\n"),
        CLEAN.replace('}', r#","colour":{"of":["the","future"]}}"#),
        CLEAN.replace(r#""v":1"#, r#""v":1.0"#).replace(r#""code":0"#, r#""code":0.0"#),
    ];
    for format in ["text", "json", "html"] {
        let clean = report(&["--format", format], CLEAN).stdout;
        for variant in &variants {
            let ended = report(&["--format", format], variant);
            assert_eq!((ended.status, &ended.stdout, ended.stderr.as_str()), (0, &clean, ""), "{variant}");
        }
    }
}

#[test]
fn a_torn_line_is_counted_and_named_and_spoils_no_other() {
    const TORN: &str = r#"{"t":1798884000.361,"event":"sta"#;
    let mut expected = report(JSON, CLEAN).json();
    expected["unreadable_lines"] = json!(1);
    for (journal, line) in [(format!("{CLEAN}{TORN}"), 5), (CLEAN.replacen('\n', &format!("\n{TORN}"), 1), 2)] {
        let ended = report(JSON, &journal);
        expected["first_unreadable"] = json!(format!("line {line}: it is not whole JSON"));
        assert_eq!((ended.status, ended.json()), (0, expected.clone()));
        assert!(ended.stderr.ends_with(&format!("skipped line {line}: it is not whole JSON\n")), "{ended:#?}");
        assert!(report(&[], &journal).stdout.contains("1 line of the journal could not be read"));
    }
}

#[test]
fn a_journal_that_stops_inside_a_step_is_lost_and_names_the_step() {
    let ended = report(JSON, CLEAN.split_inclusive('\n').take(2).collect::<String>());
    let (report, finding) = (ended.json(), &ended.json()["findings"][0]);
    assert_eq!((ended.status, &report["outcome"]), (1, &json!("lost")));
    assert_eq!((&finding["code"], &finding["component"]), (&json!("dispose-unfinished"), &json!("cache")));
}

#[test]
fn a_file_that_holds_no_shutdown_gets_one_line_with_the_cause() {
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files: [(Vec<u8>, &str); 7] = [
        (Vec::new(), "holds no event"),
        ("Dear diary,\n".into(), "not a lastgasp journal (line 1: it is not a JSON object)"),
        (r#"{"level":"info","msg":"stopping"}"#.into(), "`t`"),
        (utf16, "not UTF-8"),
        (CLEAN.replace("1798884000.", "1798884000").into(), "Unix seconds"),
        (CLEAN.split_once('\n').unwrap().1.into(), "no `begin` event"),
        (vec![b'\n'; 9 << 20], "8 MiB"),
    ];
    for (bytes, cause) in files {
        assert_refused(&report(JSON, bytes), cause);
    }
}

#[test]
fn a_path_that_is_no_file_is_named() {
    assert_refused(&run(&["report", "missing\n.jsonl"]), r"missing\n.jsonl: No such file");
    assert_refused(&run(&["report", "."]), "Is a directory");
}

//! What an earlier release wrote stays readable. The fixtures never change; a new version adds its own.

use serde_json::Value;

use super::*;
use crate::journal::Journal;

#[test]
fn a_store_of_version_1_opens_whole() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("hub.sqlite");
    let dump = include_str!("../../../../tests/suite/hub/fixtures/store-v1.sql");
    rusqlite::Connection::open(&path).unwrap().execute_batch(dump).unwrap();
    let mut store = Store::open(Some(&path), Health::new(Role::Hub), NOW).unwrap();

    let samples = store.totals().clone().into_text().collect::<String>();
    for sample in include_str!("../../../../tests/suite/hub/fixtures/store-v1.prom").lines() {
        assert!(samples.lines().any(|line| line == sample), "{sample}");
    }
    let listed = store.listed();
    assert_eq!(listed.iter().map(|listing| &*listing.id).collect::<Vec<_>>(), ["clean", "lost"]);
    let outcomes = ["clean", "lost", "open"].map(|id| store.outcome(id).unwrap());
    assert_eq!(outcomes, [Outcome::Clean, Outcome::Lost, Outcome::Running]);
    assert_eq!(store.next_export(Signal::Traces).unwrap().unwrap().stored.id, "clean");
    assert_eq!(store.health.exports[0].pending.get(), 2);

    store.post("clean", 0, clean());
    store.post("open", BEGIN.len(), EXIT);
    assert_eq!(store.metric("shutdowns_total", "clean"), 2.0);
    let ended: Vec<_> = store.listed().iter().map(|listing| listing.ended_at().unwrap() as u64).collect();
    assert_eq!(ended, [13, 1_798_891_589, 1_798_891_588]);
}

/// Whether `read` has all of `written`. A later release may know more fields.
fn is_kept(written: &Value, read: &Value) -> bool {
    match written {
        Value::Object(fields) => fields.iter().all(|(name, value)| is_kept(value, &read[name])),
        Value::Array(items) => items.iter().enumerate().all(|(index, item)| is_kept(item, &read[index])),
        Value::Number(number) => number.as_f64() == read.as_f64(),
        _ => written == read,
    }
}

#[test]
fn a_journal_of_version_1_is_read_with_every_event_and_field() {
    let journal = Journal::parse(EVERY_EVENT.as_bytes());
    assert_eq!((journal.entries.len(), journal.unreadable_lines), (EVERY_EVENT.lines().count(), 0));
    // No report ever used a probe's version of Node or its parent.
    let is_unused = |line: &str, field: &str| line.contains(r#""probe""#) && ["node", "parent"].contains(&field);
    for (line, entry) in EVERY_EVENT.lines().zip(&journal.entries) {
        let (written, read) = (serde_json::from_str::<serde_json::Map<_, _>>(line).unwrap(), serde_json::json!(entry));
        for (field, value) in written.iter().filter(|(field, value)| **value != false && !is_unused(line, field)) {
            assert!(is_kept(value, &read[field]), "{field} in {line} was read as {}", read[field]);
        }
    }
    let report = Report::of(&journal).unwrap();
    let steps: Vec<_> = report.steps.iter().map(|step| (&*step.component, step.outcome.as_str())).collect();
    assert_eq!(steps, [("cache", "error"), ("prisma", "ok"), ("queue", "timeout"), ("database", "skipped")]);
    assert_eq!((report.outcome, report.duration_seconds, report.exit_code), (Outcome::Deadline, 2.03, Some(137)));
}

use std::io::Write;

use crate::journal::testing::bytes;
use crate::journal::{Ending, Event, Journal, JournalFile, MAX_JOURNAL_BYTES};

fn file_of(parts: &[&[u8]]) -> JournalFile {
    let file = JournalFile::in_memory().unwrap();
    file.writer().file().write_all(&parts.concat()).unwrap();
    file
}

fn sent(file: &JournalFile) -> Vec<u8> {
    let mut reader = file.reader();
    reader.fill().unwrap();
    reader.pending().1.to_vec()
}

/// Over 8 MiB of steps that end well.
fn flood() -> Vec<u8> {
    let start = format!(r#"1 start "component":"connection","instance":"{}""#, "1 ".repeat(2000));
    bytes(&[&start, r#"1 end "component":"connection""#]).repeat(2500)
}

#[test]
fn events_and_fields_of_a_later_release_are_passed_on_masked() {
    let later = [r#"0 begin "colour":"red""#, r#"1 weather "where":"postgres://app:hunter2@db""#];
    let text = String::from_utf8(sent(&file_of(&[&bytes(&later)]))).unwrap();
    assert!(text.contains(r#""colour":"red""#) && text.contains("weather") && !text.contains("hunter2"), "{text}");
}

#[test]
fn reloads_take_no_room_from_the_shutdown() {
    let journal = file_of(&[&bytes(&["0 launch"]), &flood(), &bytes(&["2 begin", "3 exit"])]).read().unwrap();
    assert!(journal.entries.len() < 40);
    assert!(!journal.entries.iter().any(|entry| matches!(entry.event, Event::Dropped(_))));
}

#[test]
fn a_full_journal_keeps_failures_the_ends_of_its_steps_and_the_ending() {
    let head = bytes(&["0 begin", r#"0 start "component":"gateway""#]);
    let failure = r#"3 end "component":"db","outcome":"error""#;
    let tail = bytes(&[r#"2 end "component":"gateway""#, r#"2 start "component":"db""#, failure, "3 exit"]);
    let excerpt = sent(&file_of(&[&head, &flood(), &tail]));
    assert!(excerpt.len() <= MAX_JOURNAL_BYTES);

    let events: Vec<_> = Journal::parse(&excerpt).entries.into_iter().map(|entry| entry.event).collect();
    let count = |is_wanted: fn(&Event) -> bool| events.iter().filter(|event| is_wanted(event)).count();
    assert_eq!(count(|event| matches!(event, Event::End(end) if end.outcome == Ending::Error)), 1);
    assert_eq!(count(|event| matches!(event, Event::End(end) if end.component == "gateway")), 1);
    assert!(matches!(events.last(), Some(Event::Exit(_))));
    let dropped = events.iter().map(|event| if let Event::Dropped(dropped) = event { dropped.count } else { 0 });
    assert_eq!(dropped.sum::<u32>() as usize + count(|event| !matches!(event, Event::Dropped(_))), 5006);
}

#[test]
fn the_bytes_do_not_depend_on_how_the_file_grew() {
    let reload = r#"0 start "component":"config""#;
    let whole = [&bytes(&["0 launch", reload, "1 begin"])[..], b"torn{\r\n\n", &bytes(&[reload, "2 exit"])].concat();
    let expected = sent(&file_of(&[&whole]));
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..50 {
        let file = file_of(&[]);
        let mut reader = file.reader();
        for part in whole.chunks(random.usize(1..40)) {
            file.writer().file().write_all(part).unwrap();
            reader.fill().unwrap();
        }
        assert_eq!(reader.pending().1, expected);
    }
}

#[test]
fn an_unreadable_line_stays_behind_and_its_problem_goes_on() {
    let file = file_of(&[&bytes(&["0 begin", r#"1 start "component":"db","timeout":"hunter2""#])]);
    assert!(!String::from_utf8(sent(&file)).unwrap().contains("hunter2"));
    assert_eq!(file.read().unwrap().first_problem.as_deref(), Some("line 2: `timeout` must be a number"));
}

#[test]
fn more_reloads_than_can_be_skimmed_are_jumped_over() {
    let file = file_of(&[&bytes(&["0 launch"])]);
    file.writer().file().set_len(1 << 40).unwrap();
    file.writer().append(crate::journal::Entry::now(Event::Begin(Default::default()))).unwrap();
    let events: Vec<_> = file.read().unwrap().entries.into_iter().map(|entry| entry.event).collect();
    assert!(matches!(events[..], [Event::Launch(_), Event::Dropped(_), Event::Begin(_)]), "{events:?}");
}

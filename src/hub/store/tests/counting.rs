//! Each shutdown counts once, however it arrives.

use super::*;
use crate::export::html::Filter;
use crate::journal::Journal;

/// Some of every event, with the blemishes that real files have.
fn random_journal(random: &mut fastrand::Rng) -> Vec<u8> {
    let mut journal = if random.bool() { "\u{feff}" } else { "" }.to_owned();
    for line in EVERY_EVENT.lines() {
        match random.u8(..20) {
            _ if line.contains("\"begin\"") || line.contains("\"exit\"") => journal += line,
            0..4 => continue,
            4 => journal += &line[..random.usize(..line.len().min(40))],
            5 => journal += r#"{"t":1798884000,"event":"novel","é":{"a":[1,{}]}}"#,
            _ => journal += line,
        }
        journal += ["\n", "\n", "\r\n", "\n\n"][random.usize(..4)];
    }
    if random.bool() { journal.trim_end().into() } else { journal.into() }
}

#[test]
fn any_cut_of_a_journal_repeated_in_any_way_gives_the_same_totals_and_report() {
    for seed in 0..150 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (journal, mut whole, mut cut) = (random_journal(random), store(), store());
        whole.post("a", 0, &journal);
        let (mut length, longest) = (0, [30, 300, 3000][random.usize(..3)]);
        while length < journal.len() {
            let start = if random.bool() { length } else { random.usize(..journal.len()) };
            let end = journal.len().min(start + random.usize(..longest));
            let expected = if start > length { Err(Rejection::Gap { length }) } else { Ok(length.max(end)) };
            assert_eq!(cut.try_post("a", start, &journal[start..end]), expected, "seed {seed}");
            length = expected.unwrap_or(length);
        }
        cut.post("a", 0, &journal);
        assert_eq!(whole.metric("shutdowns_total", ""), 1.0, "seed {seed}");
        assert_eq!(cut.totals().services, whole.totals().services, "seed {seed}");
        assert_eq!(cut.report("a"), whole.report("a"), "seed {seed}");
    }
}

#[test]
fn any_prefix_from_begin_on_gives_a_report_and_is_counted_once() {
    let begin = EVERY_EVENT.find("\"begin\"").unwrap();
    let begun = begin + EVERY_EVENT[begin..].find('\n').unwrap();
    let (mut store, mut random, mut count) = (store(), fastrand::Rng::with_seed(1), 0.0);
    let mut length = begun;
    while let Some(prefix) = EVERY_EVENT.get(..length) {
        assert!(Report::of(&Journal::parse(prefix.as_bytes())).is_some(), "{length}");
        store.post(&length.to_string(), 0, prefix);
        store.listen(30);
        count += 1.0;
        assert!(Outcome::CLOSED.contains(&store.outcome(&length.to_string()).unwrap()), "{length}");
        length += random.usize(1..20);
    }
    assert_eq!(store.metric("shutdowns_total", ""), count);
}

#[test]
fn a_shutdown_is_lost_after_silence_and_lasts_until_its_last_heartbeat() {
    let mut store = store();
    let length = store.post("a", 0, [BEGIN, START].concat());
    for _ in 0..3 {
        store.listen(29);
        store.post("a", length, "");
    }
    store.listen(29);
    assert_eq!((store.outcome("a"), store.metric("shutdowns_total", "")), (Some(Outcome::Running), 0.0));
    store.listen(1);
    assert_eq!((store.outcome("a"), store.metric("shutdowns_total", "lost")), (Some(Outcome::Lost), 1.0));
    assert_eq!(store.report("a").unwrap().steps[0].duration_seconds, 87.0);
    assert_eq!(store.metric("findings_total", r#"code="dispose-unfinished",component="cache""#), 1.0);
}

#[test]
fn silence_loses_nothing_before_the_shutdown_nor_while_the_store_fails() {
    let mut store = store();
    let length = store.post("a", 0, LAUNCH);
    store.listen(3600);
    store.post("a", length, BEGIN);
    store.listen(29);
    store.excuse_silence();
    store.listen(29);
    assert_eq!(store.outcome("a"), Some(Outcome::Running));
}

#[test]
fn late_data_corrects_the_report_and_the_list_and_never_the_counters() {
    let mut store = store();
    store.exports_traces = true;
    store.post("a", 0, [BEGIN, START].concat());
    store.listen(30);
    let counted = store.totals().services.clone();
    store.post("a", 0, clean());
    store.listen(30);
    assert_eq!((store.outcome("a"), &store.totals().services), (Some(Outcome::Clean), &counted));
    let listed = store.recent(&Filter::default(), 10).unwrap();
    assert_eq!(listed.iter().map(|(_, listing)| listing.outcome).collect::<Vec<_>>(), [Outcome::Clean]);
    assert_eq!(store.health.pending_traces.get(), 1);
}

#[test]
fn a_second_life_under_one_id_neither_hides_the_first_nor_counts() {
    let mut store = store();
    store.post("killed", 0, [LAUNCH, BEGIN, START, LAUNCH, BEGIN, EXIT].concat());
    store.post("clean", 0, [LAUNCH, BEGIN, EXIT, LAUNCH].concat());
    assert_eq!([store.outcome("killed"), store.outcome("clean")], [Some(Outcome::Lost), Some(Outcome::Clean)]);
    assert_eq!(["lost", "clean"].map(|outcome| store.metric("shutdowns_total", outcome)), [1.0, 1.0]);
}

#[test]
fn a_begin_that_the_next_part_spoils_does_not_stay_open_for_ever() {
    let mut store = store();
    let length = store.post("a", 0, BEGIN.trim_end());
    store.post("a", length, "junk\n");
    store.listen(30);
    assert!(!store.has_open_shutdowns());
}

#[test]
fn an_exit_with_no_begin_is_a_start_and_no_shutdown() {
    let mut store = store();
    store.post("a", 0, [LAUNCH, EXIT].concat());
    store.listen(30);
    assert_eq!((store.metric("starts_total", ""), store.metric("shutdowns_total", "")), (1.0, 0.0));
}

#[test]
fn a_change_that_fails_leaves_nothing_behind() {
    let mut store = store();
    let fails = |store: &mut Store| store.append("a", 0, clean().as_bytes()).and(store.execute("no SQL", []));
    assert!(store.change(NOW, fails).is_err());
    assert_eq!((store.totals().services.len(), store.outcome("a"), store.stored_bytes), (0, None, 0));
    store.post("a", 0, clean());
    assert_eq!(store.metric("shutdowns_total", ""), 1.0);
}

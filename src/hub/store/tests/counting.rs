//! Each shutdown counts once, however it arrives.

use super::*;
use crate::hub::store::judged;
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
fn late_data_corrects_the_report_and_the_list_and_never_the_counters() {
    let mut store = store();
    store.signals = vec![Signal::Traces];
    store.post("a", 0, [BEGIN, START].concat());
    store.listen(30);
    let counted = store.totals().services.clone();
    store.post("a", 0, clean());
    store.listen(30);
    assert_eq!((store.outcome("a"), &store.totals().services), (Some(Outcome::Clean), &counted));
    let listed = store.listed();
    assert_eq!(listed.iter().map(|listing| listing.outcome).collect::<Vec<_>>(), [Outcome::Clean]);
    assert_eq!(store.health.exports[0].pending.get(), 1);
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
    assert!(!store.health.has_open_shutdowns());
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
    let fails = |store: &mut Store| {
        store.append(Piece::new(&part("a", 0, clean()), None).parsed()).and(store.execute("no SQL", []))
    };
    assert!(store.change(NOW, fails).is_err());
    assert_eq!((store.totals().services.len(), store.outcome("a"), store.stored_bytes), (0, None, 0));
    store.post("a", 0, clean());
    assert_eq!(store.metric("shutdowns_total", ""), 1.0);
}

#[test]
fn the_piece_that_closes_a_long_journal_is_stored_only_together_with_its_count() {
    let mut store = store();
    let length = store.post("a", 0, [BEGIN, &long_steps()].concat());
    let offered = store.change(NOW, |store| store.append(Piece::new(&part("a", length, EXIT), None).parsed()));
    assert!(matches!(offered, Ok(Ok(Appended::NeedsVerdict(_)))));
    assert_eq!((store.outcome("a"), store.metric("shutdowns_total", "")), (Some(Outcome::Running), 0.0));
    store.post("a", length, [EXIT, START].concat());
    assert_eq!((store.metric("shutdowns_total", ""), store.metric("disposes_total", "")), (1.0, 400.0));
}

#[test]
fn a_replaced_life_counts_its_start_and_its_shutdown_once_and_another_life_is_refused() {
    let replacing = |bytes: String| Part { replace: true, ..part("a", 0, bytes) };
    let upgraded = LAUNCH.replace("}", r#","novel":1}"#);
    for sent_before in [LAUNCH.to_owned(), [LAUNCH, BEGIN, START].concat(), [LAUNCH, &clean()].concat()] {
        let mut store = store();
        store.signals = vec![Signal::Traces];
        let length = store.post("a", 0, sent_before);
        for other in [LAUNCH.replace(":1,", ":2,"), LAUNCH.replace("launch", "begin"), String::new()] {
            assert_eq!(store.offer(&replacing(other)), Err(Rejection::Differs { length }));
        }
        assert_eq!(store.offer(&replacing(upgraded.clone())), Ok(upgraded.len()));
        assert!(store.next_export(Signal::Traces).unwrap().is_none());
        store.post("a", upgraded.len(), clean());
        store.listen(30);
        let totals = [("starts_total", ""), ("shutdowns_total", ""), ("shutdowns_total", "clean")];
        assert_eq!(totals.map(|(name, label)| store.metric(name, label)), [1.0; 3]);
        assert_eq!(store.listed().len(), 1);
        assert!(store.next_export(Signal::Traces).unwrap().is_some());
        assert_eq!(store.health.stored_bytes.get(), store.number("SELECT sum(length(bytes) + 48) FROM pieces"));
    }
}

#[test]
fn a_rule_that_panics_leaves_the_shutdown_unverified() {
    let buggy = |journal: &Journal| Report::of(journal).inspect(|report| assert!(report.steps.is_empty(), "a bug"));
    let report = judged("a", &Journal::parse(clean().as_bytes()), buggy).unwrap();
    assert_eq!((&*report.service, report.outcome, report.duration_seconds), ("api", Outcome::Unverified, 3.0));
}

#[test]
fn labels_and_listings_are_masked_wherever_the_journal_is_cut() {
    let journal = clean().replace("cache", "ann@example.com");
    for cut in [0, 9, BEGIN.len(), journal.len() - 3] {
        let mut store = store();
        store.post("a", 0, &journal[..cut]);
        store.post("a", cut, &journal[cut..]);
        assert_eq!((store.metric("disposes_total", ""), store.metric("disposes_total", "ann@")), (1.0, 0.0));
        assert!(!format!("{:?}", store.listed()).contains("ann@"));
    }
}

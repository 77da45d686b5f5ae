//! A shutdown is lost only if the hub was listening when its sender fell silent.

use super::*;

#[test]
fn a_shutdown_is_lost_after_silence_and_lasts_until_its_last_heartbeat() {
    for earlier_steps in [String::new(), long_steps()] {
        let mut store = store();
        let length = store.post("a", 0, [BEGIN, &earlier_steps, START].concat());
        for _ in 0..3 {
            store.listen(29);
            store.post("a", length, "");
        }
        store.listen(29);
        assert_eq!((store.outcome("a"), store.metric("shutdowns_total", "")), (Some(Outcome::Running), 0.0));
        store.listen(1);
        assert_eq!((store.outcome("a"), store.metric("shutdowns_total", "lost")), (Some(Outcome::Lost), 1.0));
        assert_eq!(store.report("a").unwrap().steps.last().unwrap().duration_seconds, 87.0);
        assert_eq!(store.metric("findings_total", r#"code="dispose-unfinished",component="cache""#), 1.0);
    }
}

#[test]
fn silence_before_the_shutdown_loses_nothing() {
    let mut store = store();
    let length = store.post("a", 0, LAUNCH);
    store.listen(3600);
    store.post("a", length, BEGIN);
    store.listen(29);
    assert_eq!(store.outcome("a"), Some(Outcome::Running));
}

#[test]
fn after_a_restart_a_freeze_or_a_failed_write_only_a_silence_that_the_hub_heard_is_lost() {
    let restart = |store: &mut Store, path: &std::path::Path| {
        *store = super::store();
        *store = Store::open(Some(path), Health::new(Role::Hub), NOW).unwrap();
    };
    let absences: [fn(&mut Store, &std::path::Path); 3] = [
        restart,
        |store, _| store.note_freeze(),
        |store, _| assert!(store.change(NOW, |store| store.execute("no SQL", [])).is_err()),
    ];
    for be_away in absences {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("hub.sqlite");
        let mut store = Store::open(Some(&path), Health::new(Role::Hub), NOW).unwrap();
        let ids = ["killed before", "missed", "killed after"];
        let [length, ..] = ids.map(|id| store.post(id, 0, [BEGIN, START].concat()));
        store.listen(5);
        ids[1..].iter().for_each(|id| _ = store.post(id, length, ""));
        be_away(&mut store, &path);
        store.listen(1);
        store.post("killed after", length, "");
        store.listen(30);
        assert_eq!(ids.map(|id| store.outcome(id).unwrap()), [Outcome::Lost, Outcome::Unverified, Outcome::Lost]);
        assert_eq!(["lost", "unverified"].map(|outcome| store.metric("shutdowns_total", outcome)), [2.0, 1.0]);
        assert_eq!(store.metric("findings_total", ""), 2.0);
    }
}

#[test]
fn what_waited_in_the_kernel_during_a_freeze_does_not_show_that_its_sender_is_alive() {
    let mut store = store();
    let length = store.post("a", 0, BEGIN);
    store.note_freeze();
    store.post("a", length, START);
    store.listen(30);
    assert_eq!(store.outcome("a"), Some(Outcome::Unverified));
}

#[test]
fn a_sender_that_is_heard_while_its_long_journal_is_judged_is_not_lost() {
    let mut store = store();
    let length = store.post("a", 0, [BEGIN, &long_steps()].concat());
    let stored = store.change(NOW, |store| store.close_silent(LOST_AFTER, LOST_AFTER)).unwrap().remove(0);
    let key = stored.key;
    let verdict = store.load(stored).unwrap().verdict();
    store.post("a", length, "");
    store.change(NOW, |store| store.close_judged(key, Some(&verdict))).unwrap();
    assert_eq!((store.outcome("a"), store.metric("shutdowns_total", "")), (Some(Outcome::Running), 0.0));
}

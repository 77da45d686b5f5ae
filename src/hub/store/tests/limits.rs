//! What is over a limit goes, and is counted.

use super::*;
use crate::hub::store::record::PIECE_OVERHEAD;

fn store_with_room_for(journals: usize) -> Store {
    let mut store = store();
    store.limits.journal_bytes = journals * (clean().len() + PIECE_OVERHEAD);
    store
}

fn post_clean(store: &mut Store, numbers: std::ops::Range<u32>) {
    numbers.for_each(|number| _ = store.post(&number.to_string(), 0, clean()));
}

#[test]
fn a_full_store_evicts_the_oldest_journals_whose_replay_still_counts_nothing() {
    let mut store = store_with_room_for(3);
    store.signals = vec![Signal::Traces];
    post_clean(&mut store, 0..10);
    post_clean(&mut store, 0..10);
    assert_eq!([store.outcome("6"), store.outcome("7")], [None, Some(Outcome::Clean)]);
    assert_eq!(store.metric("shutdowns_total", ""), 10.0);
    let health = &store.health;
    assert_eq!(
        (health.evicted_journals.get(), health.exports[0].dropped.get(), health.exports[0].pending.get()),
        (7, 7, 3)
    );
    assert_eq!(health.stored_bytes.get(), store.number("SELECT sum(length(bytes) + 48) FROM pieces"));
}

#[test]
fn a_service_that_outlives_its_stored_journal_sends_it_again_and_stops_cleanly() {
    let mut store = store_with_room_for(3);
    let length = store.post("old", 0, LAUNCH);
    post_clean(&mut store, 0..5);
    assert_eq!(store.try_post("old", length, BEGIN), Err(Rejection::Gap { length: 0 }));
    let length = store.post("old", 0, [LAUNCH, BEGIN].concat());
    store.post("old", length, EXIT);
    post_clean(&mut store, 5..6);
    assert_eq!(store.outcome("old"), Some(Outcome::Clean));
    assert_eq!((store.metric("starts_total", ""), store.metric("shutdowns_total", "clean")), (7.0, 7.0));
}

#[test]
fn eviction_passes_over_a_shutdown_in_progress() {
    let mut store = store_with_room_for(3);
    store.post("open", 0, BEGIN);
    post_clean(&mut store, 0..10);
    assert_eq!(store.outcome("open"), Some(Outcome::Running));
}

#[test]
fn a_flood_of_open_shutdowns_stays_within_the_size_and_each_is_counted() {
    let mut store = store_with_room_for(3);
    (0..200).for_each(|number| _ = store.post(&number.to_string(), 0, BEGIN));
    assert!(store.stored_bytes <= store.limits.journal_bytes);
    store.listen(30);
    assert_eq!(store.metric("shutdowns_total", ""), 200.0);
    // Those that were evicted had not fallen silent.
    assert_eq!(store.metric("shutdowns_total", "unverified"), store.health.evicted_journals.get() as f64);
}

#[test]
fn a_flood_of_ids_stops_growing_the_store() {
    let mut store = store();
    store.limits.ids = 100;
    let mut flood = |numbers: std::ops::Range<u32>| {
        numbers.for_each(|number| _ = store.post(&format!("{number:064}"), 0, "x"));
        store.number("PRAGMA page_count")
    };
    assert!(flood(0..1000) + 2 >= flood(1000..3000));
    assert_eq!((store.number("SELECT count(*) FROM journals"), store.health.forgotten_ids.get()), (100, 2900));
}

#[test]
fn empty_posts_write_nothing() {
    let mut store = store();
    let length = store.post("known", 0, LAUNCH);
    let changes = store.connection.total_changes();
    for number in 0..100 {
        assert_eq!((store.post(&number.to_string(), 0, ""), store.post("known", length, "")), (0, length));
    }
    assert_eq!(store.connection.total_changes(), changes);
}

#[test]
fn ids_and_idle_series_last_for_thirty_days() {
    let mut store = store();
    store.post("a", 0, clean());
    store.pass_days(29.9);
    store.post("b", 0, clean().replace("api", "busy"));
    assert_eq!((store.outcome("a"), store.metric("shutdowns_total", "api")), (Some(Outcome::Clean), 1.0));
    store.pass_days(0.2);
    assert_eq!((store.outcome("a"), store.metric("shutdowns_total", "api")), (None, 0.0));
    assert_eq!((store.metric("shutdowns_total", "busy"), store.number("SELECT count(*) FROM services")), (1.0, 1));
    store.pass_days(30.0);
    assert_eq!((store.number("SELECT count(*) FROM journals"), store.stored_bytes), (0, 0));
}

#[test]
fn an_idle_component_expires_from_a_service_that_is_not_idle() {
    let mut store = store();
    store.post("a", 0, clean());
    store.pass_days(20.0);
    store.post("b", 0, clean().replace("cache", "queue"));
    store.pass_days(20.0);
    assert_eq!(["cache", "queue"].map(|component| store.metric("disposes_total", component)), [0.0, 1.0]);
    assert_eq!(store.metric("shutdowns_total", ""), 2.0);
}

#[test]
fn heartbeats_keep_the_id_of_a_service_that_runs_for_months() {
    let mut store = store();
    let length = store.post("a", 0, LAUNCH);
    for _ in 0..5 {
        store.pass_days(20.0);
        store.post("a", length, "");
    }
    store.post("a", length, clean());
    assert_eq!(store.metric("shutdowns_total", "clean"), 1.0);
}

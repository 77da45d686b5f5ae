//! The dashboard's queries on histories that take hours to happen, replayed by promtool.

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::dashboard::{Query, View};
use super::output;
use crate::support::command;

/// Asserts what a query gives at 2h, with a range of one hour. Series have a sample a minute, in promtool's notation.
#[track_caller]
fn assert_gives(query: &str, series: &[(String, String)], expected: &[(&str, f64)]) {
    let query = Query::named(query);
    let expression = match query.over_time {
        true => format!("sum_over_time(({})[59m59s:1m] offset 1m)", query.in_view(View::ALL)),
        false => query.in_view(View::ALL),
    };
    let input: Vec<_> = series.iter().map(|(series, values)| json!({ "series": series, "values": values })).collect();
    let samples: Vec<Value> =
        expected.iter().map(|(labels, value)| json!({ "labels": labels, "value": value })).collect();
    let test = json!({ "expr": expression, "eval_time": "2h", "exp_samples": samples });
    let file = NamedTempFile::new().unwrap();
    let tests = json!({ "tests": [{ "interval": "1m", "input_series": input, "promql_expr_test": [test] }] });
    std::fs::write(&file, tests.to_string()).unwrap();
    output(command("promtool").args(["test", "rules"]).arg(file.path()));
}

/// A hub's count of clean shutdowns, whose first was at minute `first_seen`, from minute `scraped_from` on.
fn counter(target: &str, first_seen: u32, scraped_from: u32, counts: &[(u32, u32)]) -> Vec<(String, String)> {
    let labels = format!(r#"{{service_name="api", outcome="clean", {target}}}"#);
    let history = |sample: &dyn Fn(u32) -> u32| {
        let samples = counts.iter().map(|&(count, minutes)| format!("{}x{}", sample(count), minutes - 1));
        format!("{}{} stale", "_ ".repeat(scraped_from as usize), samples.collect::<Vec<_>>().join(" "))
    };
    vec![
        (format!("lastgasp_shutdowns_total{labels}"), history(&|count| count)),
        (format!("lastgasp_shutdowns_first_seen_timestamp_seconds{labels}"), history(&|_| first_seen * 60)),
    ]
}

/// The total and the bars must agree.
#[track_caller]
fn assert_counts(hubs: &[Vec<(String, String)>], shutdowns: f64) {
    let expected = [(r#"{outcome="clean"}"#, shutdowns)];
    for query in ["Shutdowns by outcome/Shutdowns", "Shutdowns over time/Shutdowns"] {
        assert_gives(query, &hubs.concat(), if shutdowns > 0.0 { &expected } else { &[] });
    }
}

const HUB: &str = r#"store="a", instance="1""#;

#[test]
fn a_first_shutdown_counts_even_when_it_is_scraped_once() {
    assert_counts(&[counter(HUB, 90, 90, &[(1, 1)])], 1.0);
}

#[test]
fn a_shutdown_in_the_last_step_counts() {
    assert_counts(&[counter(HUB, 10, 10, &[(1, 110), (2, 1)])], 1.0);
}

#[test]
fn shutdowns_before_the_range_do_not_count() {
    assert_counts(&[counter(HUB, 10, 10, &[(7, 111)])], 0.0);
    assert_counts(&[counter(HUB, 10, 10, &[(7, 70), (9, 41)])], 2.0);
}

#[test]
fn a_hub_that_moves_to_another_address_counts_nothing_again() {
    let moved = counter(r#"store="a", instance="2""#, 70, 95, &[(4, 26)]);
    assert_counts(&[counter(HUB, 70, 70, &[(3, 20)]), moved], 4.0);
}

#[test]
fn a_hub_that_loses_its_state_keeps_both_counts() {
    let afresh = counter(r#"store="b", instance="1""#, 100, 100, &[(1, 21)]);
    assert_counts(&[counter(HUB, 10, 10, &[(5, 60), (7, 20)]), afresh], 3.0);
}

#[test]
fn two_hubs_add_up() {
    let other = counter(r#"store="b", instance="2""#, 80, 80, &[(2, 41)]);
    assert_counts(&[counter(HUB, 80, 80, &[(1, 41)]), other], 3.0);
}

#[test]
fn a_new_prometheus_does_not_take_an_old_total_for_news() {
    assert_counts(&[counter(HUB, 10, 90, &[(500, 10), (501, 21)])], 1.0);
}

fn history(series: &[(&str, &str)]) -> Vec<(String, String)> {
    series.iter().map(|&(series, values)| (series.into(), values.into())).collect()
}

#[test]
fn nothing_reads_as_zero_only_while_every_hub_answers() {
    let hub = r#"lastgasp_build_info{job="a", instance="1", role="hub"}"#;
    let up = r#"up{job="a", instance="1"}"#;
    let alive = [(hub, "1x120"), (up, "1x120")];
    let dead = [(hub, "1x110 stale"), (up, "1x110 0x10")];
    let wrapper = (r#"lastgasp_build_info{job="apps", role="run"}"#, "1x120");
    let other_hub = (r#"lastgasp_build_info{job="b", role="hub"}"#, "1x120");
    let own_counts = (r#"lastgasp_starts_total{job="apps", service_name="api"}"#, "1x120");
    let old_timeout = (r#"lastgasp_findings_total{service_name="api", code="dispose-timeout"}"#, "1x110 stale");

    for (series, hubs) in [
        (alive.to_vec(), 1.0),
        (vec![wrapper, own_counts], 1.0),
        (vec![wrapper], 0.0),
        (vec![(r#"up{job="lastgasp"}"#, "0x120")], -1.0),
        ([&dead[..], &[wrapper, old_timeout]].concat(), -1.0),
        ([&dead[..], &[other_hub, (r#"up{job="b"}"#, "1x120")]].concat(), -1.0),
        (vec![(hub, "1x110 stale"), (up, "1x110 stale")], -1.0),
    ] {
        assert_gives("Hub/Hubs", &history(&series), &[("{}", hubs)]);
        assert_gives("Timeouts/Count", &history(&series), if hubs > 0.0 { &[("{}", 0.0)] } else { &[] });
    }
}

#[test]
fn a_removed_timeout_is_no_budget_but_a_dead_hubs_last_one_is() {
    let budget = (r#"lastgasp_dispose_budget_seconds{component="db"}"#, "5x90 stale");
    let last = r#"lastgasp_last_dispose_duration_seconds{component="db"}"#;
    assert_gives("Slowest components/Budget", &history(&[budget, (last, "1x120")]), &[]);
    let kept = [(r#"{component="db"}"#, 5.0)];
    assert_gives("Slowest components/Budget", &history(&[budget, (last, "1x90 stale")]), &kept);
}

#[test]
fn a_gauge_that_appears_in_the_last_step_is_drawn() {
    let series = history(&[("lastgasp_open_shutdowns", "_x120 3")]);
    assert_gives("Work in progress/Open shutdowns", &series, &[("{}", 3.0)]);
}

#[test]
fn services_of_one_name_stay_apart_by_namespace() {
    let hub = |namespace: &str, count| counter(&format!(r#"namespace="{namespace}""#), 80, 80, &[(count, 41)]);
    let rows = [(r#"{namespace="a", service_name="api"}"#, 1.0), (r#"{namespace="b", service_name="api"}"#, 2.0)];
    assert_gives("Services/Shutdowns", &[hub("a", 1), hub("b", 2)].concat(), &rows);
}

#[test]
fn memory_shows_the_fullest_replica() {
    for (query, metric, labels) in [
        ("Memory/Used", "bytes", r#"service_name="api""#),
        ("Memory/Limit", "limit_bytes", r#"service_name="api""#),
        ("Memory pressure/Stalled", "pressure_ratio", r#"service_name="api", kind="some""#),
    ] {
        let replica = |instance, value| {
            (format!(r#"lastgasp_app_memory_{metric}{{{labels}, instance="{instance}"}}"#), format!("{value}x120"))
        };
        assert_gives(query, &[replica(1, 0.25), replica(2, 0.5)], &[(&format!("{{{labels}}}"), 0.5 * 60.0)]);
    }
}

#[test]
fn failures_add_up_across_a_restart() {
    for (query, metric) in [
        ("Refused journals", "refused_journals"),
        ("Failed pushes", "push_failures"),
        ("Failed trace exports", "trace_export_failures"),
        ("Dropped traces", "dropped_traces"),
    ] {
        let series = [(format!("lastgasp_{metric}_total"), "0x70 2x19 0x9 1x19".to_owned())];
        assert_gives(&format!("Refusals and failures/{query}"), &series, &[("{}", 3.0)]);
    }
}

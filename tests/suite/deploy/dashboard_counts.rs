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
    assert_gives("Shutdowns by outcome/Shutdowns", &hubs.concat(), &expected);
    assert_gives("Shutdowns over time/Shutdowns", &hubs.concat(), if shutdowns > 0.0 { &expected } else { &[] });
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

#[test]
fn no_timeouts_reads_as_zero_only_while_lastgasp_is_scraped() {
    assert_gives("Timeouts/Findings", &[("lastgasp_build_info".into(), "1x120".into())], &[("{}", 0.0)]);
    assert_gives("Timeouts/Findings", &[("up".into(), "0x120".into())], &[]);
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

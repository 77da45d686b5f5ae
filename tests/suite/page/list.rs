//! From an alert's link to the fix, on a real hub.

use axum::http::{StatusCode, Uri};
use serde_json::json;
use tokio::runtime::Runtime;

use super::browser::Browser;
use crate::support::{Hub, Sample, get};

fn hub_with(journals: impl IntoIterator<Item = String>) -> Hub {
    let hub = Hub::start();
    for (number, journal) in journals.into_iter().enumerate() {
        assert_eq!(hub.post(&format!("id-{number}"), journal).status, 200);
    }
    hub
}

fn clean(service: &str) -> String {
    Sample::of(service).step("cache", 0.0, 0.1, 5.0).exit(0.1)
}

fn faulty(service: &str) -> String {
    Sample::of(service).step("cache", 0.0, 0.1, 5.0).step("queue", 0.1, 2.5, 2.0).exit(2.5)
}

/// Serves the hub under a path of its own, as an ingress would, until the runtime is dropped.
fn behind_a_prefix(hub: &Hub) -> (Runtime, String) {
    let (runtime, target) = (Runtime::new().unwrap(), hub.url.clone());
    let forward = move |uri: Uri| {
        let reply = get(&format!("{target}{uri}")).unwrap();
        std::future::ready((StatusCode::from_u16(reply.status).unwrap(), reply.headers, reply.body))
    };
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}/ops/hub/", listener.local_addr().unwrap());
    let router = axum::Router::new().nest_service("/ops/hub/", axum::routing::get(forward));
    runtime.spawn(axum::serve(listener, router).into_future());
    (runtime, url)
}

#[test]
fn an_alerts_link_leads_to_the_pod_the_component_and_the_fix_behind_a_path_prefix() {
    let (hub, browser) = (hub_with([faulty("orders"), clean("orders"), faulty("billing")]), Browser::start());
    let (_proxy, url) = behind_a_prefix(&hub);
    browser.open(&format!("{url}?service=orders&outcome=faulty"));
    assert_eq!(browser.texts("td:not(.when)"), ["orders 2.14.0", "pod-7", "faulty", "2.5 s", "dispose-timeout queue"]);
    browser.assert_readable_and_inert();

    browser.follow("dispose-timeout");
    let fix = format!("Fix {}", hub.get("/v1/shutdowns/id-0").json()["findings"][0]["fix"].as_str().unwrap());
    assert_eq!(browser.texts(".fix"), [fix]);
    browser.follow("This service");
    assert_eq!(browser.texts(".outcome"), ["clean", "faulty"]);
    browser.follow("All shutdowns");
    assert_eq!(browser.texts(".service a"), ["billing", "orders", "orders"]);
    browser.follow("billing");
    browser.follow("JSON");
    assert!(browser.texts("pre")[0].starts_with(r#"{"id":"id-2","service":"billing""#));
}

#[test]
fn the_form_filters_and_paging_keeps_the_filter_and_shows_each_shutdown_once() {
    let journals = [faulty("a&b c"), clean("other")].into_iter().chain(std::iter::repeat_n(clean("a&b c"), 103));
    let (hub, browser) = (hub_with(journals), Browser::start());
    browser.open(&hub.url);
    browser.click("//option[.='a&b c']");
    browser.click("//option[.='clean']");
    browser.follow("Filter");
    let listed = || browser.each::<String>(".service a", "node.href.split('/').pop()");
    let newest = listed();
    browser.follow("Older");
    assert_eq!([newest.clone(), listed()].concat(), (2..105).rev().map(|n| format!("id-{n}")).collect::<Vec<_>>());
    assert_eq!(browser.each::<String>("select", "node.value"), ["a&b c", "clean"]);
    assert_eq!(browser.texts(".paging a"), ["← Newest"]);
    browser.follow("Newest");
    assert_eq!(listed(), newest);
}

#[test]
fn an_empty_list_says_why_and_what_to_do() {
    let (hub, browser) = (Hub::start(), Browser::start());
    browser.open(&hub.url);
    assert!(browser.texts(".empty")[0].contains("lastgasp demo --push"));
    browser.assert_readable_and_inert();

    hub.post("only", clean("orders"));
    browser.open(&format!("{}/?service=odrers", hub.url));
    assert!(browser.texts(".empty")[0].contains("has not heard from odrers"));
    browser.open(&format!("{}/?service=orders&outcome=killed", hub.url));
    assert!(!browser.texts(".empty")[0].contains("has not heard"));
    browser.follow("Show every outcome");
    assert_eq!(browser.texts(".outcome"), ["clean"]);
}

#[test]
fn markup_in_names_stays_text_and_long_names_wrap() {
    let name = format!(r#"</title></option>"'><img src=x onerror=a()><script>a()</script>&amp;{}"#, "Ш".repeat(60));
    let failing = |sample: Sample, number: usize| {
        let step = json!({"component": format!("{name}{number}"), "outcome": "error"});
        sample.event(0.0, "start", step.clone()).event(0.1, "end", step)
    };
    let journals = [(0..50).fold(Sample::of("many"), failing).exit(0.1), Sample::saying_everywhere(&name)];
    let (hub, browser) = (hub_with(journals), Browser::start());
    browser.open(&hub.url);
    assert_eq!(browser.texts(".service a"), [&name, "many"]);
    assert_eq!(browser.texts(".faults small"), ["and 47 more"]);
    browser.assert_readable_and_inert();

    browser.follow("onerror");
    assert_eq!(browser.texts("h1, .error, #owners b"), [name.as_str(); 3]);
    assert_eq!(browser.script("return document.title"), format!("{name}: faulty · lastgasp"));
    browser.assert_readable_and_inert();
    browser.follow("This service");
    assert_eq!(browser.texts(".service a"), [name.as_str()]);
    browser.assert_readable_and_inert();
}

#[test]
fn the_finding_that_an_alert_names_comes_first_in_its_row_and_its_link_unfolds_it() {
    let failing = |sample: Sample, number: usize| {
        let step = json!({"component": format!("part-{number}"), "outcome": "error"});
        sample.event(0.0, "start", step.clone()).event(0.1, "end", step)
    };
    let hub = hub_with([(0..9).fold(Sample::of("orders"), failing).exit(0.1), faulty("orders")]);
    let browser = Browser::start();
    browser.open(&format!("{}/?service=orders&code=dispose-failed&component=part-7", hub.url));
    assert_eq!(browser.texts(".faults div:first-child"), ["dispose-failed part-7"]);
    assert_eq!(browser.texts(".when small"), ["2027-01-02 10:00:00 UTC"]);
    assert_eq!(browser.each::<String>("input", "node.value"), ["dispose-failed", "part-7", "", ""]);
    browser.follow("dispose-failed");
    assert_eq!(browser.texts(":target h3"), ["error dispose-failed part-7"]);
}

#[test]
fn a_running_shutdown_is_listed_says_how_long_its_step_has_run_and_reloads_until_it_ends() {
    let began = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs_f64() - 22.0;
    let line = |mut fields: serde_json::Value| {
        fields["t"] = json!(began);
        format!("{fields}\n")
    };
    let start = line(json!({"event": "begin", "service": "orders"}))
        + &line(json!({"event": "start", "component": "queue", "timeout": 3}));
    let browser = Browser::start();
    let hub = hub_with([start.clone()]);
    browser.open(&hub.url);
    assert_eq!(browser.texts(".when, .outcome"), ["not yet", "running"]);
    assert!(hub.get("/v1/shutdowns").json()["shutdowns"][0]["duration_seconds"].as_f64().unwrap() >= 22.0);
    browser.follow("orders");
    assert_eq!(browser.texts("h3, td.result"), ["error dispose-timeout queue", "running"]);
    assert!(hub.get("/v1/shutdowns/id-0").json()["steps"][0]["duration_seconds"].as_f64().unwrap() >= 22.0);
    hub.post("id-0", start + &line(json!({"event": "exit", "code": 137})));
    crate::support::eventually("the reload", || (browser.texts(".verdict .badge") == ["killed"]).then_some(()));
    assert_eq!(browser.script("return document.querySelector('[http-equiv]')"), json!(null));
}

#[test]
fn releases_stand_side_by_side_and_an_unknown_address_is_a_page_also_behind_a_path_prefix() {
    let release = |version: &str, seconds: f64| {
        Sample::launched(json!({"service": "a/b c", "version": version}))
            .step("queue", 0.0, seconds, 30.0)
            .exit(seconds)
    };
    let hub = hub_with([release("1.0", 1.0), release("1.1", 3.0), release("1.1", 4.0)]);
    let browser = Browser::start();
    let (_proxy, url) = behind_a_prefix(&hub);
    browser.open(&format!("{url}no/such/page"));
    assert_eq!(browser.texts("h2"), ["Not Found"]);
    browser.assert_readable_and_inert();
    browser.follow("Show all shutdowns");
    browser.follow("a/b c");
    browser.follow("Releases");
    let rows = [
        "1.1",
        "2",
        "2 clean",
        "0",
        "3.5 s",
        "4 s",
        "queue from 1 s to 3.5 s",
        "1.0",
        "1",
        "1 clean",
        "0",
        "1 s",
        "1 s",
        "",
    ];
    assert_eq!(browser.texts("td:not(.when, .time)"), rows);
    assert_eq!(browser.texts("#grace h3"), ["Suggested grace period: 8 s"]);
    browser.assert_readable_and_inert();
    browser.follow("1.0");
    assert_eq!(browser.texts(".service small"), ["1.0"]);
}

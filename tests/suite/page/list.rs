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

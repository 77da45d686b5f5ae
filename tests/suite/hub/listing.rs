//! `GET /v1/shutdowns` and `GET /v1/services/{name}`.

use super::*;
use crate::support::Sample;

fn release(version: &str, instance: &str) -> Sample {
    Sample::launched(json!({"service": "shop/api", "version": version, "instance": instance}))
}

#[track_caller]
fn ids(hub: &Hub, query: &str) -> Vec<String> {
    let listed = hub.get(&format!("/v1/shutdowns{query}")).json();
    listed["shutdowns"].as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_list_is_filtered_and_has_running_shutdowns_and_the_time_that_each_ended() {
    let hub = Hub::start();
    hub.store("slow", &release("1", "a").step("cache", 0.0, 0.9, 1.0).step("queue", 1.0, 4.0, 2.0).exit(4.0));
    hub.store("clean", &release("2", "b").step("queue", 0.0, 0.1, 2.0).exit(0.1));
    hub.store("running", halves().0);
    hub.store("delivered-late", &shutdown("api", []));
    let expected: [(&str, &[&str]); 10] = [
        ("", &["running", "clean", "slow", "delivered-late"]),
        ("?service=shop%2Fapi&outcome=", &["clean", "slow"]),
        ("?outcome=running", &["running"]),
        ("?outcome=faulty", &["slow"]),
        ("?code=dispose-timeout&component=queue", &["slow"]),
        ("?code=dispose-timeout&component=cache", &[]),
        ("?code=dispose-timeout&component=_other", &["slow"]),
        ("?component=cache", &["slow"]),
        ("?version=2", &["clean"]),
        ("?version=1&instance=b", &[]),
    ];
    for (query, listed) in expected {
        assert_eq!(ids(&hub, query), listed, "{query}");
    }
    let listed = hub.get("/v1/shutdowns").json();
    let ended = |position: usize| &listed["shutdowns"][position]["ended_at"];
    assert_eq!([ended(0), ended(2), ended(3)], [&Value::Null, &json!(1_798_884_004.0), &json!(1060.0)]);
}

#[test]
fn following_next_gives_each_match_once() {
    let hub = Hub::start();
    for number in 0..330 {
        hub.store(&number.to_string(), &release(if number % 3 == 0 { "1" } else { "2" }, "a").exit(1.0));
    }
    let first = hub.get("/v1/shutdowns?version=1").json();
    let next = first["next"].as_str().unwrap();
    let expected: Vec<_> = (0..330).step_by(3).rev().map(|number| number.to_string()).collect();
    assert_eq!([ids(&hub, "?version=1"), ids(&hub, next)].concat(), expected);
    assert_eq!(hub.get(&format!("/v1/shutdowns{next}")).json()["next"], Value::Null);
}

#[test]
fn an_alerts_link_still_finds_a_shutdown_that_late_data_has_corrected() {
    let hub = Hub::start_with(|command| command.args(["--lost-after", "200ms"]));
    hub.store("a", halves().0);
    await_metric(&hub.url, "findings_total", &["dispose-unfinished", "cache"], 1);
    hub.store("a", CLEAN);
    for query in ["?service=api&code=dispose-unfinished&component=cache", "?service=api&outcome=lost", "?outcome=clean"]
    {
        assert_eq!(ids(&hub, query), ["a"], "{query}");
        assert!(hub.get(&format!("/{query}")).body.contains("Counted as lost"));
    }
}

#[test]
fn a_service_compares_its_releases_blames_the_inner_step_and_suggests_a_grace_period() {
    let hub = Hub::start();
    let stop = |version: &str, queue: f64, cut: u32| {
        release(version, "a")
            .event(0.0, "start", json!({"component": "plugins", "id": 1}))
            .event(0.0, "start", json!({"component": "queue", "id": 2, "parent": 1}))
            .event(queue, "end", json!({"id": 2}))
            .event(queue + 0.5, "end", json!({"id": 1}))
            .event(queue + 0.5, "unanswered", json!({"count": cut, "port": 80}))
            .exit(queue + 0.5)
    };
    let fleet = [("1.9", 0.5, 0), ("1.9", 0.5, 0), ("1.10", 2.5, 2), ("1.9", 1.5, 0), ("1.10", 6.5, 3)];
    for (number, (version, queue, cut)) in fleet.into_iter().enumerate() {
        hub.store(&number.to_string(), &stop(version, queue, cut));
    }
    let service = hub.get("/v1/services/shop%2Fapi").json();
    let figures = |position: usize| {
        let names = ["version", "shutdowns", "lost_requests", "median_seconds", "worst_seconds", "worst_id", "slower"];
        Value::from_iter(names.map(|name| service["versions"][position][name].clone()))
    };
    let slower = json!({"component": "queue", "median_seconds": 4.5, "previous_median_seconds": 0.5});
    assert_eq!(figures(0), json!(["1.10", 2, 5, 5.0, 7.0, "4", slower]));
    assert_eq!(figures(1), json!(["1.9", 3, 0, 1.0, 2.0, "3", null]));
    assert_eq!(service["versions"][0]["outcomes"], json!({"unverified": 2}));
    assert_eq!(service["suggested_grace_seconds"], 12);
    assert_eq!(hub.get("/v1/services/shop/api").json(), service);
    assert_eq!(hub.get("/v1/services/other").status, 404);
    assert_eq!(hub.metric("lastgasp_requests_total", &["unanswered"]), 5.0);
    assert!(hub.metric("lastgasp_requests_first_seen_timestamp_seconds", &["unanswered"]) > 0.0);
}

#[test]
fn metrics_are_gzipped_only_when_asked() {
    let hub = Hub::start();
    hub.store("a", CLEAN);
    let mut answer = Vec::new();
    let asked = "GET /metrics HTTP/1.0\r\naccept-encoding: gzip\r\n\r\n";
    std::io::Read::read_to_end(&mut connect(&hub.url, asked), &mut answer).unwrap();
    let (head, body) = answer.split_at(memchr::memmem::find(&answer, b"\r\n\r\n").unwrap() + 4);
    assert!(String::from_utf8_lossy(head).contains("content-encoding: gzip"));
    let plain = hub.get("/metrics").body;
    assert_eq!(std::io::read_to_string(flate2::read::GzDecoder::new(body)).unwrap(), plain);
    assert!(body.len() * 3 < plain.len());
}

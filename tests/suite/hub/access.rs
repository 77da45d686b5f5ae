//! Who may post journals and read reports.

use super::*;
use crate::support::{free_port, lastgasp};

const OPEN: [&str; 3] = ["/metrics", "/healthz", "/readyz"];

/// The statuses of a post, the list and a report.
fn statuses(url: &str, headers: &[(&str, &str)]) -> [u16; 3] {
    let posted = request("POST", &format!("{url}/v1/journals/a"), &[headers, &[NDJSON]].concat(), CLEAN.as_bytes());
    let read = |path| request("GET", &format!("{url}{path}"), headers, b"");
    [posted, read("/"), read("/v1/shutdowns/a")].map(|reply| reply.unwrap().status)
}

#[test]
fn with_a_token_all_but_the_metrics_and_probes_need_it_as_bearer_or_basic() {
    let hub = Hub::start_with(|command| command.env("LASTGASP_TOKEN", "sesame\n"));
    assert_eq!(statuses(&hub.url, &[]), [401; 3]);
    // The Basic ones are `me:wrong` and `:`.
    for wrong in ["Bearer sesam", "Bearer sesame2", "Bearer ", "sesame", "Basic bWU6d3Jvbmc=", "Basic Og=="] {
        assert_eq!(statuses(&hub.url, &[("authorization", wrong)]), [401; 3], "{wrong}");
    }
    assert!(hub.get("/").headers["www-authenticate"].to_str().unwrap().starts_with("Basic"));
    assert_eq!(OPEN.map(|path| hub.get(path).status), [200; 3]);
    assert_eq!((hub.shutdowns(), hub.refused("unauthorized")), (0.0, 7.0));
    for right in ["Bearer sesame", "bearer sesame", "Basic bWU6c2VzYW1l"] {
        assert_eq!(statuses(&hub.url, &[("authorization", right), ("host", "hub.example")]), [200; 3], "{right}");
    }
}

#[test]
fn a_sender_and_a_hub_agree_on_a_token_that_is_not_ascii() {
    let hub = Hub::start_with(|command| command.env("LASTGASP_TOKEN", "größe"));
    let journals = tempfile::tempdir().unwrap();
    std::fs::write(journals.path().join("a.jsonl"), CLEAN).unwrap();
    let mut sidecar = lastgasp(&["serve", "--push", &hub.url, "--watch"]);
    let _sidecar = Server::start(sidecar.arg(journals.path()).env("LASTGASP_TOKEN", "größe"));
    await_metric(&hub.url, "shutdowns_total", &[], 1);
}

#[test]
fn without_a_token_a_web_page_can_neither_post_nor_read() {
    let hub = Hub::start();
    let foreign = [
        ("origin", "http://page.example"),
        ("origin", "null"),
        ("origin", "http://127.0.0.1:1"),
        ("sec-fetch-site", "cross-site"),
        ("host", "rebound.example"),
        ("host", "localhost.rebound.example"),
        ("host", "127.0.0.1.rebound.example"),
    ];
    for header in foreign {
        assert_eq!(statuses(&hub.url, &[header]), [403; 3], "{header:?}");
    }
    assert_eq!(hub.shutdowns(), 0.0);
    for header in [("origin", &*hub.url), ("host", "localhost:1"), ("host", "[::1]:9477")] {
        assert_eq!(statuses(&hub.url, &[header]), [200; 3], "{header:?}");
    }
    let link = [("sec-fetch-site", "cross-site"), ("sec-fetch-mode", "navigate")];
    assert_eq!(statuses(&hub.url, &link), [403, 200, 200]);
}

#[test]
fn off_loopback_without_a_token_a_hub_refuses_to_start_and_a_sidecar_serves_only_metrics_and_probes() {
    let (directory, port) = (tempfile::tempdir().unwrap(), free_port());
    let serve =
        |flag| Running::start(lastgasp(&["serve", "--listen", &format!("0.0.0.0:{port}"), flag]).arg(directory.path()));
    let refused = serve("--state-dir").wait();
    assert!(refused.status == 2 && refused.stderr.contains("set LASTGASP_TOKEN"), "{refused:?}");

    let (sidecar, url) = (serve("--watch"), format!("http://127.0.0.1:{port}"));
    sidecar.wait_for("listening on");
    assert_eq!(statuses(&url, &[]), [403; 3]);
    assert_eq!(OPEN.map(|path| get(&format!("{url}{path}")).unwrap().status), [200; 3]);
}

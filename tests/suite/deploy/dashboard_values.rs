//! Every query of the dashboard, against a real hub and Prometheus after known shutdowns.

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::dashboard::{Query, View, dashboard};
use super::{each, text};
use crate::support::{Hub, Prometheus, Running, eventually, free_port, lastgasp, now};

/// A component, its timeout, the seconds it took and its outcome. Without an outcome it never ends.
type Step = (&'static str, Option<f64>, f64, Option<&'static str>);

fn journal(service: &str, owners: u32, steps: &[Step], ending: &[Value]) -> String {
    let mut t = now().floor();
    let mut lines = vec![json!({ "t": t, "event": "launch", "v": 1, "service": service })];
    lines.extend(
        (0..owners).map(|n| json!({ "t": t, "event": "listener", "owner": n, "signal": "SIGTERM", "runner": true })),
    );
    lines.push(json!({ "t": t, "event": "begin", "v": 1, "service": service, "signal": "SIGTERM" }));
    for (component, timeout, seconds, outcome) in steps {
        lines.push(json!({ "t": t, "event": "start", "component": component, "timeout": timeout }));
        t += seconds;
        lines.extend(
            outcome.map(|outcome| json!({ "t": t, "event": "end", "component": component, "outcome": outcome })),
        );
    }
    for mut line in ending.iter().cloned() {
        line["t"] = t.into();
        lines.push(line);
    }
    lines.iter().map(|line| format!("{line}\n")).collect()
}

struct Scene {
    prometheus: Prometheus,
    began: f64,
    /// A moment at which both targets had answered.
    now: f64,
    _hub: Hub,
    _app: Running,
}

impl Scene {
    /// `api` stops three times, the second slowly and the third with a timeout. `web` runs a hook twice, and its journal
    /// has a broken line. `job` is killed in a step. `mail` drops connections. `idle` starts and keeps running.
    /// The hub restarts in between.
    fn play() -> Self {
        let (mut hub, address) = (Hub::start(), format!("127.0.0.1:{}", free_port()));
        let began = now();
        let app = ["run", "--service", "idle", "--push", &hub.url, "--listen", &address, "--", "sleep", "600"];
        let app = Running::start(&mut lastgasp(&app));
        let prometheus = Prometheus::scraping(&[&hub.url, &address]);
        eventually("the start", || (hub.metric("lastgasp_starts_total", &[]) == 1.0).then_some(()));

        let ok = Some("ok");
        let exit = || json!({ "event": "exit", "code": 0 });
        let tally = |failed, cut| json!({ "event": "tally", "pid": 7, "finished": 10, "failed": failed, "cut": cut });
        let api = |cache, db, outcome| {
            journal(
                "api",
                1,
                &[("cache", Some(5.0), cache, ok), ("db", Some(2.0), db, outcome)],
                &[tally(1, 0), exit()],
            )
        };
        let post = |hub: &Hub, id, journal: String| assert_eq!(hub.post(id, journal).status / 100, 2);
        post(&hub, "fast", api(0.125, 0.0625, ok));
        prometheus.scrape();
        hub.restart(Signal::SIGKILL);
        post(&hub, "slow", api(3.25, 0.0625, ok));
        post(&hub, "timeout", api(0.375, 2.125, Some("timeout")));
        let twice = journal("web", 2, &[("queue", None, 0.75, ok); 2], &[exit()]);
        post(&hub, "twice", twice.replacen('\n', "\n{broken\n", 1));
        let killed = json!({ "event": "exit", "code": 137, "signal": "SIGKILL" });
        post(&hub, "killed", journal("job", 1, &[("upload", None, 4.0, None)], &[tally(0, 2), killed]));
        let unanswered = json!({ "event": "unanswered", "count": 4, "port": 25 });
        post(&hub, "dropped", journal("mail", 1, &[], &[unanswered, exit()]));
        let scraped = prometheus.scrape();
        Self { now: scraped, prometheus, began, _hub: hub, _app: app }
    }

    /// Each series' label values and its figure. A graph's last step holds the whole scene.
    fn ask(&self, query: &Query, view: View) -> Vec<(String, f64)> {
        let promql = query.in_view(View { step_seconds: 600, ..view });
        let series = if query.over_time {
            let [start, end] = [self.began - 1200.0, self.began + 600.0].map(|time| time.floor().to_string());
            let parameters = [("query", promql.as_str()), ("start", &start), ("end", &end), ("step", "600")];
            let point = |series: &Value| {
                assert_eq!(each(&series["values"]).len(), 1, "{}: {series}", query.name);
                (series["metric"].clone(), text(&series["values"][0][1]).parse().unwrap())
            };
            each(&self.prometheus.api("query_range", &parameters)["result"]).map(point).collect()
        } else {
            self.prometheus.query_at(&promql, self.now)
        };
        let name = |labels: Value| {
            // Prometheus 3 spells the bucket 1 as 1.0.
            let values = labels.as_object().unwrap().values().map(|value| text(value).trim_end_matches(".0"));
            values.collect::<Vec<_>>().join(" ")
        };
        let mut series: Vec<(String, f64)> = series.into_iter().map(|(labels, value)| (name(labels), value)).collect();
        series.sort_by_key(|(name, _)| (name.parse::<f64>().map(|bound| (bound * 1e3) as u64).ok(), name.clone()));
        series
    }

    fn shows(&self, query: &Query, view: View) -> String {
        let figure = |(name, value): (String, f64)| format!("{name} {}", (value * 1e4).round() / 1e4).trim().to_owned();
        self.ask(query, view).into_iter().map(figure).collect::<Vec<_>>().join(", ")
    }

    fn has(&self, metric: &str) -> bool {
        !self.prometheus.query(&format!("last_over_time({metric}[1h])")).is_empty()
    }
}

const OUTCOMES: &str = "clean 2, faulty 2, killed 1, unverified 1";
const MEANS: &str = "cache api 1.25, db api 0.75, queue web 0.75, upload job 4";
const BUDGETS: &str = "cache api 5, db api 2";

const EXPECTED: &[(&str, &str)] = &[
    ("Hub/Hubs", "1"),
    ("Scraped now/Processes", "hub 1, run 1"),
    ("Shutdowns by outcome/Shutdowns", OUTCOMES),
    ("Lost requests/Count", "9"),
    ("Timeouts/Count", "1"),
    ("Duplicate hooks/Count", "1"),
    ("Slow disposes/Count", "1"),
    ("Services/Bad", "api 1, job 1, web 1"),
    ("Services/Lost requests", "api 3, job 2, mail 4"),
    ("Services/Unverified", "mail 1"),
    ("Services/Shutdowns", "api 3, job 1, mail 1, web 1"),
    ("Services/Starts", "api 3, idle 1, job 1, mail 1, web 1"),
    ("Services/Owners", "api 1, job 1, mail 1, web 2"),
    ("Requests over time/Requests", "cut 2, failed 3, finished 40, unanswered 4"),
    ("Shutdowns over time/Shutdowns", OUTCOMES),
    ("Slowest components/At most", "cache api 5, db api 2.5, queue web 1, upload job 5"),
    ("Slowest components/Mean", MEANS),
    ("Slowest components/Last", "cache api 0.375, db api 2.125, queue web 0.75, upload job 4"),
    ("Slowest components/Budget", BUDGETS),
    ("Slowest components/Disposes", "cache api 3, db api 3, queue web 2, upload job 1"),
    ("Slowest components/Not ok", "db api 1, upload job 1"),
    ("Budget used/Share", "cache api 0.075, db api 1.0625"),
    ("Dispose durations/Mean", MEANS),
    ("Dispose durations/Budget", BUDGETS),
    ("Dispose durations/Timed out", "db api 2"),
    ("Disposes by duration/Disposes", "0.1 2, 1 6, 5 9, 10 9, 30 9, +Inf 9"),
    ("Shutdown durations/Mean", "api 2, job 4, mail 0, web 1.5"),
    ("Shutdown durations/At most", "api 5, job 5, mail 0.005, web 2.5"),
    (
        "Findings/Count",
        "abnormal-exit job 1, connections-dropped mail 1, dispose-timeout db api 1, dispose-unfinished upload job 1, \
         duplicate-hook queue web 1, multiple-owners web 1, slow-dispose cache api 1, work-abandoned http job 1",
    ),
    (
        "Findings over time/Findings",
        "abnormal-exit 1, connections-dropped 1, dispose-timeout 1, dispose-unfinished 1, \
         duplicate-hook 1, multiple-owners 1, slow-dispose 1, work-abandoned 1",
    ),
    ("Dropped events/Events", "1"),
    ("Refusals and failures/Refused journals", "0"),
    ("Refusals and failures/Failed trace exports", "0"),
    ("Refusals and failures/Dropped traces", "0"),
    ("Stored journals/Evicted", ""),
    ("Work in progress/Open shutdowns", "0"),
    ("Work in progress/Pending traces", "0"),
];

#[test]
fn every_panel_shows_the_known_shutdowns_exactly() {
    let scene = Scene::play();
    let mut unchecked = Query::all();
    let mut take = |name: &str| unchecked.remove(unchecked.iter().position(|query| query.name == name).expect(name));

    let wrong: Vec<_> = EXPECTED
        .iter()
        .map(|&(name, expected)| (name, expected, scene.shows(&take(name), View::ALL)))
        .filter(|(_, expected, shown)| expected != shown)
        .collect();
    assert!(wrong.is_empty(), "query, expected and shown: {wrong:#?}");

    // These figures depend on the clock or the machine.
    let milliseconds = scene.began * 1e3 - 1e3..now() * 1e3;
    let count_if_present = |metric, count| if scene.has(metric) { count } else { 0 };
    for (name, count, range) in [
        ("Findings/Latest", 8, milliseconds),
        ("Memory/Used", 1, 1e5..1e12),
        ("Memory/Limit", count_if_present("lastgasp_app_memory_limit_bytes", 1), 1e6..1e13),
        ("Memory pressure/Stalled", count_if_present("lastgasp_app_memory_pressure_ratio", 2), 0.0..1.0),
        ("Refusals and failures/Failed pushes", 1, 0.0..100.0),
    ] {
        let series = scene.ask(&take(name), View::ALL);
        assert!(series.len() == count && series.iter().all(|(_, value)| range.contains(value)), "{name}: {series:?}");
    }
    let stored: f64 = scene.ask(&take("Stored journals/Size"), View::ALL).iter().map(|(_, bytes)| bytes).sum();
    assert_eq!(stored, scene.prometheus.query("sum(last_over_time(lastgasp_stored_journal_bytes[1h])) > 0")[0].1);
    assert_eq!(
        unchecked.iter().map(|query| &query.name).collect::<Vec<_>>(),
        [""; 0],
        "queries with no expected value"
    );

    let narrowed = View { service: "api", component: "db", ..View::ALL };
    assert_eq!(scene.shows(&Query::named("Shutdowns by outcome/Shutdowns"), narrowed), "clean 2, faulty 1");
    assert_eq!(scene.shows(&Query::named("Findings/Count"), narrowed), "dispose-timeout db api 1");
    assert_eq!(scene.shows(&Query::named("Duplicate hooks/Count"), narrowed), "0");
    for query in Query::all() {
        let shown = scene.shows(&query, View { namespace: "other", ..View::ALL });
        assert_eq!(shown, if query.name == "Hub/Hubs" { "0" } else { "" }, "{} in another namespace", query.name);
    }
    assert_eq!(choices(&scene.prometheus, "namespace"), json!([]));
    assert_eq!(choices(&scene.prometheus, "service"), json!(["api", "idle", "job", "mail", "web"]));
    assert_eq!(choices(&scene.prometheus, "component"), json!(["cache", "db"]));
}

/// What a variable offers once the service `api` is chosen.
fn choices(prometheus: &Prometheus, variable: &str) -> Value {
    let dashboard = dashboard();
    let query = text(&each(&dashboard["templating"]["list"]).find(|each| each["name"] == variable).unwrap()["query"]);
    let arguments = query.strip_prefix("label_values(").and_then(|rest| rest.strip_suffix(')')).unwrap();
    let (selector, label) = arguments.rsplit_once(", ").unwrap();
    prometheus
        .api(&format!("label/{label}/values"), &[("match[]", &View { service: "api", ..View::ALL }.fill_in(selector))])
}

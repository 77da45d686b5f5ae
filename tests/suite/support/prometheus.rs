//! Debian's Prometheus and Alertmanager, with the rules and routes of `deploy/prometheus`.

use std::sync::{Arc, Mutex};

use axum::Json;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Runtime;

use super::{Running, command, eventually, free_port, get, now, repo, request};

/// The interval of scrapes, and so also their timeout.
const SCRAPE_SECONDS: f64 = 0.5;

/// Scrapes its targets as job `lastgasp`, and evaluates the alert rules.
pub struct Prometheus {
    pub url: String,
    _process: Running,
    _data: TempDir,
}

impl Prometheus {
    /// `targets` are base URLs, such as a hub's. They need not be up yet.
    pub fn scraping(targets: &[&str]) -> Self {
        Self::start(targets, &[])
    }

    /// A server that takes OTLP metrics, and the URL at which it does. It is the Prometheus 3 that `PROMETHEUS_3` names,
    /// or else VictoriaMetrics, which has the same query API. Debian builds Prometheus without the receiver.
    pub fn receiving_otlp() -> (Self, String) {
        let data = TempDir::new().unwrap();
        let address = format!("127.0.0.1:{}", free_port());
        let mut receiver;
        let path = if let Some(prometheus) = std::env::var_os("PROMETHEUS_3") {
            receiver = command(prometheus);
            receiver.args(["--config.file=/dev/null", "--web.enable-otlp-receiver", "--web.listen-address", &address]);
            "api/v1/otlp"
        } else {
            receiver = command(repo(".tools/victoria-metrics/usr/bin/victoria-metrics"));
            receiver.args(["-opentelemetry.usePrometheusNaming", "-search.latencyOffset=1ms", "-search.disableCache"]);
            receiver.args(["-httpListenAddr", &address]);
            "opentelemetry"
        };
        let process = Running::start(receiver.current_dir(data.path()));
        let url = format!("http://{address}");
        eventually("the receiver", || get(&format!("{url}/-/ready")).filter(|reply| reply.status == 200));
        let endpoint = format!("{url}/{path}/v1/metrics");
        (Self { url, _process: process, _data: data }, endpoint)
    }

    fn start(targets: &[&str], alertmanagers: &[&str]) -> Self {
        let (data, address) = (TempDir::new().unwrap(), format!("127.0.0.1:{}", free_port()));
        let statically = |urls: &[&str]| {
            let addresses: Vec<_> = urls.iter().map(|url| url.trim_start_matches("http://")).collect();
            json!([{ "targets": addresses }])
        };
        let config = json!({
            "global": { "scrape_interval": format!("{}ms", SCRAPE_SECONDS * 1e3), "evaluation_interval": "500ms" },
            "rule_files": [repo("deploy/prometheus/alerts.yml")],
            "scrape_configs": [{ "job_name": "lastgasp", "static_configs": statically(targets) }],
            "alerting": { "alertmanagers": [{ "static_configs": statically(alertmanagers) }] },
        });
        std::fs::write(data.path().join("config.yml"), config.to_string()).unwrap();
        let flags = ["--config.file=config.yml", "--storage.tsdb.path=tsdb", "--web.listen-address", &address];
        let process = Running::start(command("prometheus").current_dir(data.path()).args(flags));

        let prometheus = Self { url: format!("http://{address}"), _process: process, _data: data };
        eventually("Prometheus", || get(&format!("{}/-/ready", prometheus.url)).filter(|reply| reply.status == 200));
        eventually("Prometheus to find its targets", || {
            let notified = prometheus.api("alertmanagers", &[])["activeAlertmanagers"].as_array()?.len();
            (prometheus.query("up").len() == targets.len() && notified == alertmanagers.len()).then_some(())
        });
        prometheus
    }

    /// The `data` of a successful call to `/api/v1/{endpoint}`.
    #[track_caller]
    pub fn api(&self, endpoint: &str, parameters: &[(&str, &str)]) -> Value {
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(parameters).finish();
        let reply = get(&format!("{}/api/v1/{endpoint}?{query}", self.url)).expect("an answer");
        assert_eq!(reply.status, 200, "{parameters:?}: {}", reply.body);
        reply.json()["data"].take()
    }

    /// The labels and value of each series that `expression` gives now.
    #[track_caller]
    pub fn query(&self, expression: &str) -> Vec<(Value, f64)> {
        self.query_at(expression, now())
    }

    /// As [`Self::query`], at a Unix time.
    #[track_caller]
    pub fn query_at(&self, expression: &str, time: f64) -> Vec<(Value, f64)> {
        let data = self.api("query", &[("query", expression), ("time", &time.to_string())]);
        let sample = |series: &Value| (series["metric"].clone(), series["value"][1].as_str().unwrap().parse().unwrap());
        data["result"].as_array().unwrap().iter().map(sample).collect()
    }

    /// Waits until every target has been scraped successfully since this call, and gives the time at which that held.
    pub fn scrape(&self) -> f64 {
        let behind = format!("up == 0 or timestamp(up) <= {} or absent(up)", now());
        eventually("a scrape", || {
            // A scrape that is still running could fail, and its samples are dated from its start.
            let settled = now() - SCRAPE_SECONDS;
            self.query_at(&behind, settled).is_empty().then_some(settled)
        })
    }

    /// The alerts that fire once the rules have seen a fresh scrape, each with `labels` and `annotations`.
    pub fn firing(&self) -> Vec<Value> {
        self.scrape();
        // The first evaluation to end may have started before the scrape.
        for _ in 0..2 {
            let before = self.last_evaluations();
            eventually("the rules to run", || {
                self.last_evaluations().iter().zip(&before).all(|(now, before)| now != before).then_some(())
            });
        }
        let alerts = self.api("alerts", &[]);
        alerts["alerts"].as_array().unwrap().iter().filter(|alert| alert["state"] == "firing").cloned().collect()
    }

    fn last_evaluations(&self) -> Vec<Value> {
        let rules = self.api("rules", &[]);
        rules["groups"].as_array().unwrap().iter().map(|group| group["lastEvaluation"].clone()).collect()
    }
}

/// Prometheus, Alertmanager and a webhook that keeps what it is sent.
pub struct Alerting {
    pub prometheus: Prometheus,
    alerts_url: String,
    webhook: Webhook,
    _alertmanager: Running,
    _data: TempDir,
}

impl Alerting {
    /// See [`Prometheus::scraping`].
    pub fn watching(targets: &[&str]) -> Self {
        let (data, address, webhook) =
            (TempDir::new().unwrap(), format!("127.0.0.1:{}", free_port()), Webhook::start());
        let mut config = std::fs::read_to_string(repo("deploy/prometheus/alertmanager.yml")).unwrap();
        for (shipped, here) in [
            ("http://127.0.0.1:5001/", webhook.url.as_str()),
            ("group_wait: 75s", "group_wait: 3s"),
            ("group_interval: 5m", "group_interval: 1s"),
        ] {
            assert!(config.contains(shipped), "alertmanager.yml no longer has {shipped}");
            config = config.replace(shipped, here);
        }
        std::fs::write(data.path().join("config.yml"), config).unwrap();
        let flags =
            ["--config.file=config.yml", "--storage.path=.", "--cluster.listen-address=", "--web.listen-address"];
        let alertmanager =
            Running::start(command("prometheus-alertmanager").current_dir(data.path()).args(flags).arg(&address));
        eventually("Alertmanager", || get(&format!("http://{address}/-/ready")).filter(|reply| reply.status == 200));

        let (prometheus, alerts_url) =
            (Prometheus::start(targets, &[&address]), format!("http://{address}/api/v2/alerts"));
        Self { prometheus, alerts_url, webhook, _alertmanager: alertmanager, _data: data }
    }

    /// Every notification so far, once all that the targets now show has gone the whole way.
    /// Each is Alertmanager's webhook body, with its `alerts`.
    pub fn notifications(&self) -> Vec<Value> {
        let firing = self.prometheus.firing();
        let has_all = |alerts: &[Value]| {
            firing.iter().all(|expected| alerts.iter().any(|alert| alert["labels"] == expected["labels"]))
        };
        eventually("Alertmanager to have the alerts", || {
            has_all(get(&self.alerts_url)?.json().as_array()?).then_some(())
        });

        // A marker waits longer in a new group than any earlier alert still has to, so it arrives last.
        let marker = json!({ "alertname": MARKER, "service_name": crate::support::random_id() });
        let body = json!([{ "labels": marker }]).to_string();
        let reply = request("POST", &self.alerts_url, &[("content-type", "application/json")], body.as_bytes());
        assert_eq!(reply.expect("an answer").status, 200);
        eventually("the marker", || {
            let mut received = self.webhook.received.lock().unwrap().clone();
            received.iter().find(|notification| notification["commonLabels"] == marker)?;
            received.retain(|notification| notification["commonLabels"]["alertname"] != MARKER);
            Some(received)
        })
    }
}

const MARKER: &str = "LastgaspTestMarker";

struct Webhook {
    url: String,
    received: Arc<Mutex<Vec<Value>>>,
    _runtime: Runtime,
}

impl Webhook {
    fn start() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        let received = Arc::<Mutex<Vec<Value>>>::default();
        let kept = received.clone();
        let keep = move |Json(notification)| async move { kept.lock().unwrap().push(notification) };
        runtime.spawn(axum::serve(listener, axum::Router::new().fallback(keep)).into_future());
        Self { url, received, _runtime: runtime }
    }
}

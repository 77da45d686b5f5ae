//! The whole path: a process stops under `run --push`, and a real Alertmanager notifies a webhook.

use std::process::Command;

use nix::sys::signal::Signal;
use serde_json::Value;
use tempfile::NamedTempFile;

use super::{each, output, read, text};
use crate::support::{Alerting, Hub, Running, command, eventually, example, lastgasp, repo};

struct Fleet {
    hub: Hub,
    alerting: Alerting,
}

impl Fleet {
    fn start() -> Self {
        let hub = Hub::start();
        Self { alerting: Alerting::watching(&[&hub.url]), hub }
    }

    fn stop_rust_service(&self, flags: &[&str], fault: &[&str]) {
        let mut run = self.run("bot", flags);
        self.start_and_stop(run.arg(example("cascade")).args(fault).env("PORT", "0"), "listening on");
    }

    fn stop_script(&self, flags: &[&str], seconds: &str) {
        let mut run = self.run("script", flags);
        self.start_and_stop(run.arg("sh").arg(repo("tests/suite/deploy/service.sh")).arg(seconds), "ready");
    }

    fn run(&self, service: &str, flags: &[&str]) -> Command {
        lastgasp(&[&["run", "--service", service, "--push", &self.hub.url], flags, &["--"]].concat())
    }

    fn start_and_stop(&self, run: &mut Command, ready: &str) {
        let counted = || self.hub.metric("lastgasp_shutdowns_total", &[]);
        let (before, mut service) = (counted(), Running::start(run));
        service.wait_for(ready);
        service.terminate();
        eventually("the hub to count the shutdown", || (counted() == before + 1.0).then_some(()));
    }

    /// Each notification so far, as the names and summaries of its alerts.
    fn notified(&self) -> Vec<Vec<String>> {
        let line = |alert: &Value| {
            format!("{} {}", text(&alert["labels"]["alertname"]), text(&alert["annotations"]["summary"]))
        };
        let lines = |notification: &Value| {
            let mut lines: Vec<_> = each(&notification["alerts"]).map(line).collect();
            lines.sort();
            lines
        };
        self.alerting.notifications().iter().map(lines).collect()
    }
}

#[test]
fn a_slow_dispose_notifies_once_also_across_hub_restarts_and_a_clean_shutdown_never() {
    let mut fleet = Fleet::start();
    fleet.stop_rust_service(&[], &[]);
    fleet.stop_script(&[], "0");
    assert_eq!(fleet.hub.metric("lastgasp_shutdowns_total", &[r#"outcome="clean""#]), 2.0);
    assert_eq!(fleet.notified(), [[""; 0]; 0]);

    let rust = ["LastgaspSlowDispose bot: database was slow to dispose"];
    fleet.stop_rust_service(&["--slow", "database=10ms"], &[]);
    assert_eq!(fleet.notified(), [rust]);

    let script = ["LastgaspSlowDispose script: cache was slow to dispose"];
    fleet.stop_script(&[], "2.6");
    fleet.hub.restart(Signal::SIGKILL);
    assert_eq!(fleet.notified(), [rust, script]);

    fleet.hub.restart(Signal::SIGTERM);
    assert_eq!(fleet.notified(), [rust, script]);
}

#[test]
fn a_shutdown_that_raises_several_alerts_is_one_notification() {
    let fleet = Fleet::start();
    fleet.stop_script(&["--deadline", "2s"], "30");
    let at_the_deadline = [
        "LastgaspDisposeTimeout script: cache timed out while disposing",
        "LastgaspShutdownKilled script: a shutdown was cut short (deadline)",
    ];
    assert_eq!(fleet.notified(), [at_the_deadline]);

    fleet.stop_rust_service(&["--slow", "database=10ms"], &["panic"]);
    let several_findings = [
        "LastgaspShutdownFault bot: dispose-failed in plugins/weather/client",
        "LastgaspSlowDispose bot: database was slow to dispose",
    ];
    assert_eq!(fleet.notified(), [at_the_deadline, several_findings]);

    let notifications = fleet.alerting.notifications();
    let alerts = notifications.iter().flat_map(|notification| each(&notification["alerts"]));
    let mut links: Vec<_> =
        alerts.map(|alert| text(&alert["annotations"]["description"]).rsplit(' ').next().unwrap()).collect();
    links.sort_unstable();
    let filters = [
        "service=bot&code=dispose-failed&component=plugins%2Fweather%2Fclient",
        "service=bot&code=slow-dispose&component=database",
        "service=script&code=dispose-timeout&component=cache",
        "service=script&outcome=deadline",
    ];
    assert_eq!(links, filters.map(|filter| format!("{}/?{filter}", fleet.hub.url)));
    for filter in filters {
        let listed = fleet.hub.get(&format!("/v1/shutdowns?{filter}")).json();
        assert_eq!(each(&listed["shutdowns"]).len(), 1, "{filter}");
        assert!(fleet.hub.get(&format!("/?{filter}")).body.contains(text(&listed["shutdowns"][0]["id"])), "{filter}");
    }

    assert_well_formed_and_documented(&fleet.hub.get("/metrics").body);
}

#[track_caller]
pub fn assert_well_formed_and_documented(metrics: &str) {
    let scrape = NamedTempFile::new().unwrap();
    std::fs::write(&scrape, metrics).unwrap();
    output(command("sh").args(["-c", r#"promtool check metrics <"$0""#]).arg(scrape.path()));

    let manual = read("docs/metrics.md");
    let names: Vec<_> =
        metrics.lines().filter_map(|line| line.strip_prefix("# TYPE lastgasp_")?.split(' ').next()).collect();
    assert!(names.contains(&"build_info"), "{metrics}");
    for name in names {
        assert!(manual.contains(&format!("`{name}`")), "docs/metrics.md lacks {name}");
    }
}

//! The alert rules and their routes, without a running server.

use super::{each, manifest, output, read, text};
use crate::support::{command, repo};

#[test]
fn the_rules_fire_stay_silent_and_resolve_as_their_promtool_tests_say() {
    output(command("promtool").args(["test", "rules"]).arg(repo("deploy/prometheus/alerts.test.yml")));
}

#[test]
fn every_alert_has_a_severity_its_texts_a_test_and_a_runbook_entry_with_an_action() {
    let (runbook, tests) = (read("docs/runbook.md"), read("deploy/prometheus/alerts.test.yml"));
    let rule = manifest("monitoring/prometheusrule.yaml");
    let alerts: Vec<_> = each(&rule["spec"]["groups"]).flat_map(|group| each(&group["rules"])).collect();
    assert_eq!(alerts.len(), runbook.matches("\n## Lastgasp").count());

    for alert in alerts {
        let (name, annotations) = (text(&alert["alert"]), &alert["annotations"]);
        assert!(["warning", "critical"].contains(&text(&alert["labels"]["severity"])), "{name}");
        assert!(!text(&annotations["summary"]).is_empty() && !text(&annotations["description"]).is_empty(), "{name}");
        assert!(tests.contains(&format!("alertname: {name}\n")), "{name} has no test");
        assert_eq!(annotations["runbook"], format!("docs/runbook.md#{}", name.to_lowercase()));
        let entry = runbook.split("\n## ").find(|entry| entry.starts_with(&format!("{name}\n")));
        assert!(entry.is_some_and(|entry| entry.contains("**Action.**")), "{name} has no action in the runbook");
    }
}

#[test]
fn only_alerts_about_a_shutdown_go_to_the_receiver_that_hides_their_end() {
    let receiver = |labels: &[&str]| {
        let config = repo("deploy/prometheus/alertmanager.yml");
        output(command("amtool").args(["config", "routes", "test", "--config.file"]).arg(config).args(labels))
    };
    assert_eq!(receiver(&["alertname=LastgaspShutdownKilled", "service_name=api"]), "shutdowns\n");
    assert_eq!(receiver(&["alertname=LastgaspHubDown", "job=lastgasp"]), "conditions\n");
    assert_eq!(receiver(&["alertname=HighLatency", "service_name=api"]), "conditions\n");
}

#[test]
fn a_notification_waits_longer_than_prometheus_takes_by_default_to_evaluate_again() {
    let routes = read("deploy/prometheus/alertmanager.yml");
    let wait = routes.lines().find_map(|line| line.trim().strip_prefix("group_wait: ")?.strip_suffix('s')).unwrap();
    assert!(wait.parse::<u32>().unwrap() > 60);
}

#[test]
fn every_finding_fires_one_alert_unless_it_is_a_silent_warning() {
    const SILENT: [&str; 8] = [
        "budget-exceeds-grace",
        "child-orphaned",
        "connections-dropped",
        "hook-before-drain",
        "no-handler",
        "second-listener",
        "signal-repeated",
        "telemetry-unflushed",
    ];
    let rules = read("deploy/prometheus/alerts.yml");
    let matchers = rules
        .split("code=")
        .skip(1)
        .filter_map(|rest| rest.trim_start_matches('~').strip_prefix('"')?.split('"').next());
    let watched: Vec<_> = matchers.flat_map(|codes| codes.split('|')).collect();
    for code in crate::support::finding_codes() {
        let code = code.as_str();
        let alerts = watched.iter().filter(|watched| **watched == code).count();
        assert_eq!(alerts, usize::from(!SILENT.contains(&code)), "alerts for {code}");
    }
}

//! Each platform's settings, given to the real binary with the example app. Only addresses and paths are changed.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::notifications::assert_well_formed_and_documented;
use super::platforms::compose_services;
use super::{each, manifest, output, read, text};
use crate::support::{Hub, Running, codes, command, eventually, free_port, get, lastgasp, repo};

type Environment = BTreeMap<String, String>;

const APP: &str = "deploy/compose/app/server.cjs";

/// The literal values in a list of `name` and `value`.
fn environment(list: &Value) -> Environment {
    each(list).filter_map(|pair| Some((text(&pair["name"]).into(), pair["value"].as_str()?.into()))).collect()
}

/// Stops the app under `run`. Its slow cache must be the only finding, so the deadlines fit the grace period.
#[track_caller]
fn assert_wrapper_works(mut settings: Environment, grace_period: &str) {
    assert_eq!(settings["LASTGASP_GRACE"], grace_period);
    let help = output(&mut lastgasp(&["run", "--help"]));
    for flag in settings.keys().filter(|name| *name != "LASTGASP_TOKEN") {
        assert!(help.contains(flag), "run does not read {flag}");
    }

    let (hub, scratch, port) = (Hub::start(), TempDir::new().unwrap(), free_port());
    let listen = format!("127.0.0.1:{}", free_port());
    for (name, here) in [
        ("LASTGASP_PUSH", hub.url.clone()),
        ("LASTGASP_LISTEN", listen.clone()),
        ("LASTGASP_READY", format!("http://127.0.0.1:{port}/")),
        ("LASTGASP_STATE_DIR", scratch.path().join("state").display().to_string()),
    ] {
        settings.entry(name.into()).and_modify(|value| *value = here);
    }
    let mut run = lastgasp(&["run", "--report", "report.json", "--", "node"]);
    run.arg(repo(APP)).current_dir(&scratch).envs(&settings).env("HOST", "127.0.0.1").env("PORT", port.to_string());
    let mut app = Running::start(&mut run);
    app.wait_for("ready on port");
    if settings.contains_key("LASTGASP_LISTEN") {
        eventually("readiness", || get(&format!("http://{listen}/readyz")).filter(|reply| reply.status == 200));
        assert_well_formed_and_documented(&get(&format!("http://{listen}/metrics")).unwrap().body);
    }
    assert_eq!(app.terminate().status, 0);

    let report = serde_json::from_slice(&std::fs::read(scratch.path().join("report.json")).unwrap()).unwrap();
    assert_eq!(codes(&report), ["slow-dispose"], "{report:#}");
    let steps: Vec<_> = each(&report["steps"]).map(|step| text(&step["component"])).collect();
    assert_eq!(steps, ["http", "cache", "database"]);
    let _next_start = settings.contains_key("LASTGASP_STATE_DIR").then(|| Running::start(&mut run));
    let scraped = if settings.contains_key("LASTGASP_PUSH") { hub.url.clone() } else { format!("http://{listen}") };
    wait_for_the_slow_cache(&scraped, "orders");
}

#[track_caller]
fn wait_for_the_slow_cache(url: &str, service: &str) {
    let labels = [&format!(r#"service_name="{service}""#), r#"code="slow-dispose""#, r#"component="cache""#];
    let counted =
        || get(&format!("{url}/metrics")).filter(|reply| reply.metric("lastgasp_findings_total", &labels) == 1.0);
    eventually("the finding to be counted", counted);
}

#[test]
fn the_kubernetes_wrapper_fits_its_grace_period_and_reports_to_the_hub() {
    let pod = &manifest("wrapper/deployment.yaml")["spec"]["template"]["spec"];
    assert_wrapper_works(
        environment(&pod["containers"][0]["env"]),
        &format!("{}s", pod["terminationGracePeriodSeconds"]),
    );
}

#[test]
fn the_ecs_task_fits_its_grace_period_and_reports_to_the_hub() {
    let task: Value = serde_json::from_str(&read("deploy/ecs/task-definition.json")).unwrap();
    let app = &task["containerDefinitions"][0];
    assert_wrapper_works(environment(&app["environment"]), &format!("{}s", app["stopTimeout"]));
}

#[test]
fn the_compose_app_fits_its_grace_period_and_reports_to_the_hub() {
    let app = &compose_services()["app"];
    assert_wrapper_works(serde_json::from_value(app["environment"].clone()).unwrap(), text(&app["stop_grace_period"]));
}

#[test]
fn the_systemd_unit_fits_its_grace_period_and_serves_its_last_stop_at_the_next_start() {
    let unit = read("deploy/systemd/orders.service");
    let values = |key: &'static str| unit.lines().filter_map(move |line| line.strip_prefix(key));
    let settings = values("Environment=").map(|pair| pair.split_once('=').unwrap());
    let grace_period = format!("{}s", values("TimeoutStopSec=").next().unwrap());
    assert_wrapper_works(settings.map(|(name, value)| (name.into(), value.into())).collect(), &grace_period);
}

#[test]
fn the_kubernetes_sidecar_reports_an_app_that_it_did_not_start() {
    let (hub, volume) = (Hub::start(), TempDir::new().unwrap());
    let pod = &manifest("sidecar/deployment.yaml")["spec"]["template"]["spec"];
    let here = |value: &str| {
        value.replace("/var/run/lastgasp", volume.path().to_str().unwrap()).replace("http://lastgasp:9477", &hub.url)
    };
    let container = |index: usize| -> Command {
        let mut container = lastgasp(&[]);
        container.args(each(&pod["initContainers"][index]["args"]).map(|argument| here(text(argument))));
        // The image's user has no home, and its root is read-only.
        container.env("HOME", "/dev/null").env_remove("XDG_STATE_HOME");
        container
    };

    output(&mut container(0));
    let mut sidecar = Running::start(container(1).env("LASTGASP_LISTEN", format!("127.0.0.1:{}", free_port())));
    let settings = environment(&pod["containers"][0]["env"]).into_iter().map(|(name, value)| (name, here(&value)));
    let mut app =
        Running::start(command("node").arg(repo(APP)).envs(settings).env("HOST", "127.0.0.1").env("PORT", "0"));
    app.wait_for("ready on port");
    assert_eq!(app.terminate().status, 0);
    assert_eq!(sidecar.terminate().status, 0);
    wait_for_the_slow_cache(&hub.url, "billing");
}

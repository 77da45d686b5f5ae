//! The files for Compose, systemd and ECS, each before its platform's own validator.

use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;

use super::{each, kube, output, read, text};
use crate::support::{Ended, LASTGASP, Running, command, repo};

fn compose_config(token: &str) -> Ended {
    let mut compose = kube("docker-compose");
    compose.env("LASTGASP_TOKEN", token).current_dir(repo("deploy/compose"));
    Running::start(compose.args(["config", "--format=json"])).wait()
}

/// The Compose file's services, as Compose understands them.
pub fn compose_services() -> Value {
    let config = compose_config("secret");
    assert_eq!((config.status, config.stderr.as_str()), (0, ""));
    config.json()["services"].take()
}

#[test]
fn the_compose_file_is_valid_names_only_files_that_exist_and_publishes_only_on_loopback() {
    let services = compose_services();
    let services = services.as_object().unwrap();
    let all = |key: &'static str| services.values().filter_map(move |service| service.get(key));
    assert_eq!(
        services.keys().collect::<Vec<_>>(),
        ["alertmanager", "app", "grafana", "hub", "install", "jaeger", "prometheus"]
    );

    for mount in all("volumes").flat_map(each).filter(|volume| volume["type"] == "bind") {
        assert!(Path::new(text(&mount["source"])).is_file(), "{mount}");
    }
    for build in all("build") {
        assert!(Path::new(text(&build["context"])).join(text(&build["dockerfile"])).is_file(), "{build}");
        assert!(build["additional_contexts"].is_null(), "older versions of Compose cannot build from a service");
    }
    for port in all("ports").flat_map(each) {
        assert_eq!(port["host_ip"], "127.0.0.1");
    }
}

#[test]
fn compose_refuses_to_start_without_a_token() {
    let config = compose_config("");
    assert!(config.status != 0 && config.stderr.contains("set LASTGASP_TOKEN"), "{config:#?}");
}

#[test]
fn composes_prometheus_configuration_loads_the_rules() {
    let mounted = TempDir::new().unwrap();
    for mount in each(&compose_services()["prometheus"]["volumes"]) {
        let name = text(&mount["target"]).strip_prefix("/etc/prometheus/").unwrap();
        std::fs::copy(text(&mount["source"]), mounted.path().join(name)).unwrap();
    }
    let checked = output(command("promtool").current_dir(&mounted).args(["check", "config", "prometheus.yml"]));
    assert!(checked.contains("1 rule files found"), "{checked}");
}

#[test]
fn systemd_accepts_the_units_and_not_a_misspelt_one() {
    let verify = |name: &str, unit: String| {
        let directory = TempDir::new().unwrap();
        // systemd looks for the program.
        std::fs::write(directory.path().join(name), unit.replace("/usr/local/bin/lastgasp", LASTGASP)).unwrap();
        let mut analyze = command("systemd-analyze");
        Running::start(analyze.args(["verify", "--recursive-errors=no"]).arg(directory.path().join(name))).wait()
    };
    for name in ["lastgasp-hub.service", "orders.service"] {
        let unit = read(&format!("deploy/systemd/{name}"));
        let verified = verify(name, unit.clone());
        assert_eq!((verified.status, verified.stderr.as_str()), (0, ""));
        assert!(verify(name, unit.replace("DynamicUser", "DynamicUsers")).stderr.contains("DynamicUsers"));
    }
}

#[test]
fn the_task_definition_fits_the_ecs_api_and_a_misspelt_one_does_not() {
    // Uses only the description of the API that botocore ships.
    const VALIDATE: &str = "
import json, sys, botocore.loaders, botocore.model, botocore.validate
ecs = botocore.model.ServiceModel(botocore.loaders.Loader().load_service_model('ecs', 'service-2'))
botocore.validate.validate_parameters(json.loads(sys.argv[1]), ecs.operation_model('RegisterTaskDefinition').input_shape)
";
    let validate = |json: &str| Running::start(command("/usr/bin/python3").args(["-c", VALIDATE, json])).wait();
    let definition = read("deploy/ecs/task-definition.json");
    let validated = validate(&definition);
    assert_eq!(validated.status, 0, "{}", validated.stderr);
    assert!(validate(&definition.replace("stopTimeout", "stopTime")).stderr.contains("Unknown parameter"));
}

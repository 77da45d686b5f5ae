//! The Helm chart's hub, token, monitor, rules and dashboard.

use serde_json::{Value, json};

use super::cluster::Cluster;
use super::dashboard::dashboard;
use super::{each, helm, output, text};
use crate::support::{Running, repo};

fn token(cluster: &Cluster, namespace: &str) -> String {
    text(&cluster.get(namespace, "secret/lastgasp")["data"]["token"]).to_owned()
}

#[test]
fn it_installs_what_the_cluster_can_take_and_an_upgrade_keeps_the_token() {
    let cluster = Cluster::start();
    let notes = cluster.install("hub", &[]);
    assert!(
        notes.contains("has no MutatingAdmissionPolicy") && notes.contains("has no Prometheus Operator"),
        "{notes}"
    );
    let first = token(&cluster, "hub");
    assert_eq!(first.len(), 64);

    cluster.add_prometheus_operator();
    cluster.add_namespace(json!({ "name": "shop" }));
    let values = [
        "--set=url=https://hub.example/,wrap.namespaces={shop},rules.runbookUrl=https://wiki.example/runbook",
        "--set=monitor.labels.release=stack,rules.labels.release=stack,hub.env[0].name=A,hub.env[0].value=b",
    ];
    assert!(!cluster.install("hub", &values).contains("has no Prometheus Operator"));
    assert_eq!([token(&cluster, "hub"), token(&cluster, "shop")], [first.as_str(); 2]);

    let hub = &cluster.get("hub", "statefulset/lastgasp")["spec"]["template"]["spec"]["containers"][0];
    assert_eq!(hub["env"][1], json!({ "name": "A", "value": "b" }));
    let monitor = cluster.get("hub", "servicemonitor/lastgasp");
    assert_eq!(monitor["metadata"]["labels"]["release"], "stack");
    assert_eq!(monitor["spec"]["endpoints"][0]["relabelings"][0]["replacement"], "https://hub.example/");
    let rules = cluster.get("hub", "prometheusrule/lastgasp");
    assert_eq!(rules["metadata"]["labels"]["release"], "stack");
    let annotations = &rules["spec"]["groups"][0]["rules"][0]["annotations"];
    assert_eq!(annotations["runbook_url"], "https://wiki.example/runbook#lastgaspslowdispose");

    let config_map = cluster.get("hub", "configmap/lastgasp-dashboard");
    assert_eq!(config_map["metadata"]["labels"]["grafana_dashboard"], "1");
    let installed: Value = serde_json::from_str(text(&config_map["data"]["lastgasp-shutdown.json"])).unwrap();
    assert!(installed["panels"] == dashboard()["panels"]);
    let address = each(&installed["templating"]["list"]).find(|variable| variable["name"] == "hub").unwrap();
    assert_eq!(address["query"], "https://hub.example/");

    assert_takes_over_a_hub_from_the_plain_manifests(&cluster);
}

fn assert_takes_over_a_hub_from_the_plain_manifests(cluster: &Cluster) {
    output(&mut cluster.kubectl(&["create", "secret", "generic", "lastgasp", "--from-literal=token=mine"]));
    output(cluster.kubectl(&["apply", "--kustomize"]).arg(repo("deploy/kubernetes")));
    let before = cluster.get("default", "statefulset/lastgasp");
    let mine = token(cluster, "default");

    cluster.install("default", &["--take-ownership", "--force-conflicts"]);
    let after = cluster.get("default", "statefulset/lastgasp");
    assert_eq!(after["metadata"]["annotations"]["meta.helm.sh/release-name"], "lastgasp");
    assert_eq!(after["spec"], before["spec"]);
    assert_eq!(token(cluster, "default"), mine);
}

fn template(flags: &[&str]) -> String {
    output(helm().arg("template").arg(repo("deploy/helm")).args(flags))
}

fn kinds(manifests: &str) -> Vec<&str> {
    let mut kinds: Vec<_> = manifests.lines().filter_map(|line| line.strip_prefix("kind: ")).collect();
    kinds.sort_unstable();
    kinds
}

#[test]
fn with_an_existing_secret_and_the_extras_off_only_the_hub_is_left() {
    let off = "--set=wrap.enabled=false,monitor.enabled=false,rules.enabled=false,dashboard.enabled=false";
    let manifests = template(&[off, "--set=token.existingSecret=mine"]);
    assert_eq!(kinds(&manifests), ["Service", "StatefulSet"]);
    assert!(manifests.contains(r#"secretKeyRef: { name: "mine", key: token }"#), "{manifests}");
}

#[test]
fn with_no_cluster_to_ask_the_policys_api_follows_the_kubernetes_version() {
    for (version, api) in [("1.35.2", "v1beta1"), ("1.36.0-eks", "v1")] {
        let manifests = template(&["--kube-version", version]);
        assert!(manifests.contains(&format!("admissionregistration.k8s.io/{api}\nkind: MutatingAdmissionPolicy\n")));
        assert_eq!(kinds(&manifests).len(), 8);
    }
}

#[test]
fn a_misspelt_value_an_address_that_is_no_link_and_a_tag_that_yaml_would_round_are_refused() {
    for (value, named) in
        [("token.existingSecrets=mine", "existingSecrets"), ("url=hub.example", "url"), ("image.tag=20270102", "tag")]
    {
        let refused = Running::start(helm().arg("template").arg(repo("deploy/helm")).args(["--set", value])).wait();
        assert!(refused.status != 0 && refused.stderr.contains(named), "{refused:#?}");
    }
}

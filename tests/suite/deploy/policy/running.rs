//! Does the kubelet's part with plain processes: runs an admitted pod's containers, and stops its app.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{admit, app, container, merge, pod};
use crate::deploy::cluster::Cluster;
use crate::deploy::{each, output, text};
use crate::support::{Hub, Running, command, eventually, lastgasp, repo};

/// Ends at SIGTERM. Before that it prints its arguments, which must arrive as they were written.
const APP: &str = "process.on('SIGTERM', () => process.exit(0)); setInterval(() => {}, 1000);
console.log('ready with', JSON.stringify(process.argv.slice(1)));";

fn orders(changes: Value) -> Value {
    let labels = json!({ "app.kubernetes.io/name": "orders", "app.kubernetes.io/version": "2.1" });
    let resources =
        json!({ "requests": { "cpu": "100m", "memory": "128Mi" }, "limits": { "cpu": "500m", "memory": "256Mi" } });
    let mut orders = container("app", json!({ "args": ["-e", APP, "a b"], "resources": resources }));
    merge(&mut orders, changes);
    pod(json!({ "metadata": { "labels": labels }, "spec": { "containers": [orders] } }))
}

pub fn a_wrapped_pod_starts_and_reports(cluster: &Cluster) {
    let mut from_its_image = orders(json!({ "command": null, "args": ["$(LASTGASP_GRACE)"] }));
    let entrypoint = json!(["node", "-e", APP.replace('\n', " "), "$(LASTGASP_GRACE) $$"]);
    from_its_image["metadata"]["annotations"] = json!({ "lastgasp/entrypoint": entrypoint.to_string() });
    let admitted = admit(cluster, "shop", &from_its_image);
    assert_reports(&admitted, json!(["$(LASTGASP_GRACE) $$", "30s"]));

    // The namespace may have no token.
    assert_runs(&admitted, &hub(), None);
}

pub fn the_patch_for_older_clusters_does_the_same(cluster: &Cluster) {
    let mut template = orders(json!({}));
    template["metadata"]["labels"]["lastgasp/wrap"] = "false".into();
    let spec = json!({
        "selector": { "matchLabels": { "app.kubernetes.io/name": "orders" } },
        "template": { "metadata": template["metadata"], "spec": template["spec"] },
    });
    let deployment =
        json!({ "apiVersion": "apps/v1", "kind": "Deployment", "metadata": { "name": "orders" }, "spec": spec });
    cluster.create("shop", &deployment);
    let patch = ["patch", "--namespace=shop", "deployment", "orders", "--patch-file"];
    output(cluster.kubectl(&patch).arg(repo("deploy/kubernetes/wrap-patch.yaml")));

    merge(&mut template, cluster.get("shop", "deployment/orders")["spec"]["template"].take());
    let mut patched = admit(cluster, "shop", &template);
    assert_reports(&patched, json!(["a b"]));

    let mut wrapped = admit(cluster, "shop", &orders(json!({})));
    for pod in [&mut patched, &mut wrapped] {
        pod["spec"]["containers"][0]["env"] = json!(environment(pod, Some(TOKEN)));
    }
    assert_eq!(patched["spec"], wrapped["spec"]);
    assert_eq!(patched["metadata"]["annotations"], wrapped["metadata"]["annotations"]);
}

const TOKEN: &str = "the token in the secret";

fn hub() -> Hub {
    Hub::start_with(|hub| hub.env("LASTGASP_TOKEN", TOKEN))
}

#[track_caller]
fn assert_reports(pod: &Value, arguments: Value) {
    let hub = hub();
    assert_eq!(assert_runs(pod, &hub, Some(TOKEN)), arguments);
    let clean = [r#"service_name="orders""#, r#"outcome="clean""#];
    eventually("the shutdown to be counted", || (hub.metric("lastgasp_shutdowns_total", &clean) == 1.0).then_some(()));
}

/// Gives the arguments that the app got.
#[track_caller]
fn assert_runs(pod: &Value, hub: &Hub, token: Option<&str>) -> Value {
    let volume = TempDir::new().unwrap();
    let mut variables = environment(pod, token);
    variables.insert("LASTGASP_PUSH".into(), hub.url.clone());
    let here = |word: &Value| expand(text(word), &variables).replace("/.lastgasp", volume.path().to_str().unwrap());

    // An init container runs again when its pod's sandbox is replaced.
    for _ in 0..2 {
        output(lastgasp(&[]).env_clear().args(each(&pod["spec"]["initContainers"][0]["args"]).map(here)));
    }
    let mut words = each(&app(pod)["command"]).chain(each(&app(pod)["args"])).map(here);
    let mut start = command(words.next().unwrap());
    let report = volume.path().join("report.json");
    let mut running = Running::start(start.args(words).envs(&variables).env("LASTGASP_REPORT", &report));
    let arguments = serde_json::from_str(&running.wait_for("ready with")).unwrap();
    assert_eq!(running.terminate().status, 0);
    let report: Value = serde_json::from_slice(&std::fs::read(report).unwrap()).unwrap();
    assert_eq!(report["version"], "2.1");
    arguments
}

fn environment(pod: &Value, token: Option<&str>) -> BTreeMap<String, String> {
    let mut variables = BTreeMap::new();
    for variable in each(&app(pod)["env"]) {
        let source = &variable["valueFrom"];
        let value = if source["secretKeyRef"].is_object() {
            token
        } else if let Some(path) = source["fieldRef"]["fieldPath"].as_str() {
            pod["metadata"]["labels"][path.split('\'').nth(1).unwrap()].as_str()
        } else {
            variable["value"].as_str()
        };
        variables.extend(value.map(|value| (text(&variable["name"]).to_owned(), value.to_owned())));
    }
    variables
}

/// The kubelet replaces `$(NAME)` with a variable, and `$$` with `$`.
fn expand(word: &str, variables: &BTreeMap<String, String>) -> String {
    let fill_in = |part: &str| {
        variables.iter().fold(part.to_owned(), |part, (name, value)| part.replace(&format!("$({name})"), value))
    };
    word.split("$$").map(fill_in).collect::<Vec<_>>().join("$")
}

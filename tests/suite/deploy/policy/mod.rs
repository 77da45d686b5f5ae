//! The policy that wraps labelled pods, on a real kube-apiserver. That is slow to start, so the cases share one.

mod commands;
mod harmless;
mod running;
mod settings;

use serde_json::{Value, json};

use super::cluster::Cluster;
use super::{each, text};
use crate::support::{Ended, eventually};

const WRAPPER: [&str; 3] = ["/.lastgasp/lastgasp", "run", "--"];

#[test]
fn it_wraps_labelled_pods_and_never_keeps_one_from_being_created() {
    let cluster = Cluster::with_policies();
    cluster.add_namespace(json!({ "name": "shop", "labels": { "pod-security.kubernetes.io/enforce": "restricted" } }));
    cluster.add_namespace(json!({ "name": "open" }));
    cluster.install("lastgasp", &[]);
    wait_until_wrapping(&cluster, "shop", |_| true);

    commands::are_wrapped_or_left_with_a_reason(&cluster);
    commands::are_wrapped_in_the_containers_that_are_chosen(&cluster);
    commands::are_wrapped_once(&cluster);
    settings::come_from_the_pod(&cluster);
    settings::keep_the_annotations_that_are_there(&cluster);
    harmless::under_pod_security(&cluster);
    harmless::under_a_full_quota(&cluster);
    harmless::for_pods_that_cannot_be_wrapped(&cluster);
    running::a_wrapped_pod_starts_and_reports(&cluster);
    running::the_patch_for_older_clusters_does_the_same(&cluster);
    settings::follow_the_charts_values(&cluster);
}

/// A labelled pod that meets the restricted standard, with `changes` merged in.
fn pod(changes: Value) -> Value {
    let mut pod = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": { "name": "orders-1", "labels": { "lastgasp/wrap": "true" } },
        "spec": {
            "securityContext": { "runAsNonRoot": true, "seccompProfile": { "type": "RuntimeDefault" } },
            "containers": [container("app", json!({}))],
        },
    });
    merge(&mut pod, changes);
    pod
}

fn container(name: &str, changes: Value) -> Value {
    let mut container = json!({
        "name": name,
        "image": "orders",
        "command": ["node"],
        "securityContext": { "allowPrivilegeEscalation": false, "capabilities": { "drop": ["ALL"] } },
    });
    merge(&mut container, changes);
    container
}

/// A pod with changes to its metadata and to its one container.
fn pod_with(metadata: Value, app: Value) -> Value {
    pod(json!({ "metadata": metadata, "spec": { "containers": [container("app", app)] } }))
}

/// Objects are merged, null removes, and anything else replaces.
fn merge(target: &mut Value, changes: Value) {
    let (Some(fields), Value::Object(changes)) = (target.as_object_mut(), &changes) else {
        *target = changes;
        return;
    };
    for (name, change) in changes {
        if change.is_null() {
            fields.remove(name);
        } else {
            merge(fields.entry(name).or_insert(Value::Null), change.clone());
        }
    }
}

fn submit(cluster: &Cluster, namespace: &str, pod: &Value) -> Ended {
    cluster.send(&["create", "--dry-run=server", "--validate=false", "--output=json", "--namespace", namespace], pod)
}

/// The pod as the API server would store it.
#[track_caller]
fn admit(cluster: &Cluster, namespace: &str, pod: &Value) -> Value {
    let admitted = submit(cluster, namespace, pod);
    assert_eq!(admitted.status, 0, "{}", admitted.stderr);
    admitted.json()
}

/// A new or changed policy takes some seconds to apply.
#[track_caller]
fn wait_until_wrapping(cluster: &Cluster, namespace: &str, is_current: impl Fn(&Value) -> bool) -> Value {
    eventually("the policy to apply", || {
        let admitted: Value = serde_json::from_str(&submit(cluster, namespace, &pod(json!({}))).stdout).ok()?;
        (wrapped(&admitted) == ["app"] && is_current(&admitted)).then_some(admitted)
    })
}

fn app(pod: &Value) -> &Value {
    &pod["spec"]["containers"][0]
}

/// The names of the containers that the policy has wrapped.
fn wrapped(pod: &Value) -> Vec<&str> {
    let containers = each(&pod["spec"]["containers"]).filter(|container| container["command"][0] == WRAPPER[0]);
    containers.map(|container| text(&container["name"])).collect()
}

/// Asserts that the pod's spec comes out as it would without the label, and gives the reason that the policy noted.
#[track_caller]
fn assert_left_alone(cluster: &Cluster, pod: &Value) -> String {
    let mut unlabelled = pod.clone();
    merge(&mut unlabelled, json!({ "metadata": { "labels": { "lastgasp/wrap": null } } }));
    let both = json!({ "apiVersion": "v1", "kind": "List", "items": [pod, unlabelled] });
    let admitted = submit(cluster, "open", &both);
    assert_eq!(admitted.status, 0, "{}", admitted.stderr);
    let pods: Vec<Value> = serde_json::Deserializer::from_str(&admitted.stdout).into_iter().flatten().collect();
    assert_eq!(pods[0]["spec"], pods[1]["spec"]);
    pods[0]["metadata"]["annotations"]["lastgasp/skipped"].as_str().unwrap_or_default().to_owned()
}

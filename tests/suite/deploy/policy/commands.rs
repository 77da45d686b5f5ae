//! Which containers are wrapped, and around what.

use serde_json::{Value, json};

use super::settings::variable;
use super::{WRAPPER, admit, app, assert_left_alone, container, pod, pod_with, wrapped};
use crate::deploy::cluster::Cluster;

fn with_entrypoint(entrypoint: &str, args: &[&str]) -> Value {
    pod_with(json!({ "annotations": { "lastgasp/entrypoint": entrypoint } }), json!({ "command": null, "args": args }))
}

pub fn are_wrapped_or_left_with_a_reason(cluster: &Cluster) {
    let own = json!({ "command": ["sh", "-c", "exec $(MAIN)"], "args": ["a b"] });
    let admitted = admit(cluster, "shop", &pod_with(json!({ "annotations": { "lastgasp/entrypoint": "other" } }), own));
    assert_eq!(app(&admitted)["command"], json!([WRAPPER, ["sh", "-c", "exec $(MAIN)"]].concat()));
    assert_eq!(app(&admitted)["args"], json!(["a b"]));

    for (entrypoint, args, command) in [
        (" start.sh  node\tserver.js\n", &[][..], &["start.sh", "node", "server.js"][..]),
        (r#"["sh", "-c", "echo \"é, $(pwd)\" \\", ""]"#, &[], &["sh", "-c", r#"echo "é, $$(pwd)" \"#, ""]),
        ("[]", &["node"], &[]),
    ] {
        let admitted = admit(cluster, "shop", &with_entrypoint(entrypoint, args));
        assert_eq!(app(&admitted)["command"], json!([&WRAPPER, command].concat()), "{entrypoint}");
    }

    let no_command = "app has no command: give its entrypoint in the annotation lastgasp/entrypoint.app";
    let only_args = pod_with(json!({}), json!({ "command": null, "args": ["serve"] }));
    assert_eq!(assert_left_alone(cluster, &only_args), no_command);
    assert_eq!(assert_left_alone(cluster, &with_entrypoint("[]", &[])), no_command);
    for unclear in ["sh -c 'a b'", r#"["node", "a.js""#, r#"["a\nb"]"#, "[node, a.js]"] {
        let reason = assert_left_alone(cluster, &with_entrypoint(unclear, &["serve"]));
        assert!(reason.contains("neither plain words nor a JSON list"), "{unclear}: {reason}");
    }

    let opted_out = pod(json!({ "metadata": { "labels": { "lastgasp/wrap": "false" } } }));
    assert_eq!(assert_left_alone(cluster, &opted_out), "");
}

pub fn are_wrapped_in_the_containers_that_are_chosen(cluster: &Cluster) {
    let admitted = |annotations: Value| {
        let containers = [
            container("web", json!({})),
            container("worker", json!({ "image": "worker:7" })),
            container("logs", json!({ "command": null })),
        ];
        let labels = json!({ "app": "orders", "version": "2" });
        let metadata = json!({ "annotations": annotations, "labels": labels });
        admit(cluster, "shop", &pod(json!({ "metadata": metadata, "spec": { "containers": containers } })))
    };
    assert_eq!(wrapped(&admitted(json!({}))), ["web"]);
    assert_eq!(wrapped(&admitted(json!({ "kubectl.kubernetes.io/default-container": "worker" }))), ["worker"]);
    assert_eq!(wrapped(&admitted(json!({ "kubectl.kubernetes.io/default-container": "gone" }))), ["web"]);
    assert_eq!(wrapped(&admitted(json!({ "lastgasp/entrypoint.logs": "tail" }))), ["web", "logs"]);

    let several = admitted(json!({ "lastgasp/containers": "worker, web,logs,typo", "lastgasp/entrypoint": "web" }));
    assert_eq!(wrapped(&several), ["web", "worker"]);
    let worker = &several["spec"]["containers"][1];
    assert_eq!(variable(worker, "LASTGASP_SERVICE"), Some("orders-worker"));
    assert_eq!(variable(worker, "LASTGASP_SERVICE_VERSION"), Some("7"));
    assert_eq!(
        several["metadata"]["annotations"]["lastgasp/skipped"],
        "logs has no command: give its entrypoint in the annotation lastgasp/entrypoint.logs; \
         lastgasp/containers names a container that the pod does not have"
    );
}

pub fn are_wrapped_once(cluster: &Cluster) {
    // As a restore from a backup, a copy for debugging or a second invocation gives it.
    let once = admit(cluster, "shop", &pod(json!({})));
    let twice = admit(cluster, "shop", &once);
    assert_eq!(twice["spec"], once["spec"]);
    assert_eq!(twice["metadata"]["annotations"], once["metadata"]["annotations"]);

    for reporting in [
        json!({ "command": ["/usr/local/bin/lastgasp", "run", "--"], "args": ["node"] }),
        json!({ "command": ["sh", "-c"], "args": ["exec lastgasp run -- node"] }),
        json!({ "env": [{ "name": "LASTGASP_JOURNAL", "value": "/var/run/lastgasp" }] }),
    ] {
        assert_eq!(assert_left_alone(cluster, &pod_with(json!({}), reporting)), "");
    }
    assert_eq!(assert_left_alone(cluster, &with_entrypoint("lastgasp run --", &["node"])), "");
}

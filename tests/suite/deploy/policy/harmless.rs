//! A pod that would be created and started without the label is created and can start with it.

use serde_json::{Value, json};

use super::{admit, app, assert_left_alone, container, pod, pod_with, submit, wrapped};
use crate::deploy::cluster::Cluster;
use crate::deploy::{each, output};
use crate::support::eventually;

pub fn under_pod_security(cluster: &Cluster) {
    let privileged = pod_with(json!({}), json!({ "securityContext": null }));
    assert!(submit(cluster, "shop", &privileged).stderr.contains("violates PodSecurity"));

    // The init container can inherit nothing here.
    let own = json!({ "securityContext": { "runAsNonRoot": true, "seccompProfile": { "type": "RuntimeDefault" } } });
    let spec = json!({ "securityContext": null, "containers": [container("app", own)] });
    let admitted = admit(cluster, "shop", &pod(json!({ "spec": spec })));
    assert_eq!(wrapped(&admitted), ["app"]);

    // This namespace has no token.
    let token = each(&app(&admitted)["env"]).find(|variable| variable["name"] == "LASTGASP_TOKEN").unwrap();
    assert_eq!(token["valueFrom"]["secretKeyRef"], json!({ "name": "lastgasp", "key": "token", "optional": true }));

    for (pods_user, our_user) in [(0, json!(65532)), (1000, Value::Null)] {
        let spec = json!({ "securityContext": { "runAsNonRoot": null, "runAsUser": pods_user } });
        let admitted = admit(cluster, "open", &pod(json!({ "spec": spec })));
        assert_eq!(admitted["spec"]["initContainers"][0]["securityContext"]["runAsUser"], our_user);
    }
}

pub fn under_a_full_quota(cluster: &Cluster) {
    cluster.add_namespace(json!({ "name": "tight" }));
    let range = json!({ "type": "Container", "min": { "memory": "64Mi" }, "default": { "cpu": "1", "memory": "1Gi" } });
    let metadata = json!({ "name": "tight" });
    let limits =
        json!({ "apiVersion": "v1", "kind": "LimitRange", "metadata": metadata, "spec": { "limits": [range] } });
    cluster.create("tight", &limits);

    // The quota has room for the app and its native sidecar, to the byte. No controller runs to fill in its status.
    let hard =
        json!({ "requests.cpu": "20m", "limits.cpu": "20m", "requests.memory": "128Mi", "limits.memory": "128Mi" });
    let used = json!({ "requests.cpu": "0", "limits.cpu": "0", "requests.memory": "0", "limits.memory": "0" });
    let quota = json!({ "apiVersion": "v1", "kind": "ResourceQuota", "metadata": metadata, "spec": { "hard": hard } });
    cluster.create("tight", &quota);
    let status = json!({ "status": { "hard": hard, "used": used } }).to_string();
    output(
        cluster.kubectl(&["patch", "-ntight", "quota/tight", "--subresource=status", "--type=merge", "-p"]).arg(status),
    );

    let asking = |memory: &str| {
        let resources = |memory| json!({ "limits": { "cpu": "10m", "memory": memory } });
        let sidecar = container("proxy", json!({ "restartPolicy": "Always", "resources": resources("64Mi") }));
        let app = container("app", json!({ "resources": resources(memory) }));
        pod(json!({ "spec": { "initContainers": [sidecar], "containers": [app] } }))
    };
    eventually("the quota to apply", || {
        submit(cluster, "tight", &asking("65Mi")).stderr.contains("exceeded quota").then_some(())
    });
    let admitted = admit(cluster, "tight", &asking("64Mi"));
    assert_eq!(wrapped(&admitted), ["app"]);
    assert_eq!(admitted["status"]["qosClass"], "Guaranteed");
}

pub fn for_pods_that_cannot_be_wrapped(cluster: &Cluster) {
    let with_app = |changes: Value| pod_with(json!({}), changes);
    let mounting = |name: &str, path: &str| {
        let app = container("app", json!({ "volumeMounts": [{ "name": name, "mountPath": path }] }));
        pod(json!({ "spec": { "containers": [app], "volumes": [{ "name": name, "emptyDir": {} }] } }))
    };
    for (pod, reason) in [
        (pod(json!({ "spec": { "nodeSelector": { "kubernetes.io/os": "windows" } } })), "runs on Windows"),
        (with_app(json!({ "command": ["/init"] })), "must be process 1"),
        (with_app(json!({ "resources": { "limits": { "ephemeral-storage": "10M" } } })), "no room for the binary"),
        (mounting("own", "/.lastgasp/"), "has its own volume at /.lastgasp"),
    ] {
        let noted = assert_left_alone(cluster, &pod);
        assert!(noted.contains(reason), "{reason}: {noted}");
    }

    let mirror = json!({ "annotations": { "kubernetes.io/config.mirror": "1" } });
    for pod in [
        mounting("lastgasp-install", "/data"),
        pod(json!({ "metadata": mirror, "spec": { "nodeName": "node" } })),
        pod(json!({ "metadata": { "annotations": { "a": "a".repeat(256 * 1024 - 10) } } })),
    ] {
        assert_left_alone(cluster, &pod);
    }
}

//! The variables and annotations that a wrapped pod gets.

use serde_json::{Value, json};

use super::{admit, app, assert_left_alone, container, pod, pod_with, submit, wait_until_wrapping};
use crate::deploy::cluster::Cluster;
use crate::deploy::each;
use crate::support::{Running, eventually};

/// The last value wins, as it does for the kubelet.
pub fn variable<'a>(container: &'a Value, name: &str) -> Option<&'a str> {
    each(&container["env"]).rfind(|variable| variable["name"] == name)?["value"].as_str()
}

pub fn come_from_the_pod(cluster: &Cluster) {
    let assert_named = |metadata: Value, changes: Value, expected: [Option<&str>; 2]| {
        let admitted = admit(cluster, "shop", &pod_with(metadata, changes));
        let names = ["LASTGASP_SERVICE", "LASTGASP_SERVICE_VERSION"].map(|name| variable(app(&admitted), name));
        assert_eq!(names, expected, "{admitted:#}");
    };
    let labelled = || json!({ "labels": { "app.kubernetes.io/name": "orders", "app": "old", "app.kubernetes.io/version": "2.1" } });
    let owned = |kind: &str, name: &str| {
        let owner = json!({ "apiVersion": "apps/v1", "kind": kind, "name": name, "uid": "1" });
        json!({ "ownerReferences": [owner], "labels": { "pod-template-hash": "7d9f" } })
    };
    let image = |image: &str| json!({ "image": image });
    let digest = format!("sha256:{}", "0123456789abcdef".repeat(4));
    assert_named(labelled(), image("orders:9"), [Some("orders"), Some("2.1")]);
    assert_named(
        owned("ReplicaSet", "cart-7d9f"),
        image(&format!("host:5000/a:v3@{digest}")),
        [Some("cart"), Some("v3")],
    );
    assert_named(owned("StatefulSet", "db"), image(&format!("a:latest@{digest}")), [Some("db"), Some("0123456789ab")]);
    assert_named(owned("Job", "report-29384"), image("host:5000/a"), [Some("app"), None]);

    let setting = |name: &str, value: &str| json!({ "env": [{ "name": name, "value": value }] });
    assert_named(labelled(), setting("LASTGASP_SERVICE", "mine"), [Some("mine"), Some("2.1")]);
    assert_named(labelled(), setting("OTEL_SERVICE_NAME", "mine"), [None, Some("2.1")]);
    assert_named(labelled(), setting("DD_VERSION", "3"), [Some("orders"), None]);
    assert_named(labelled(), setting("OTEL_RESOURCE_ATTRIBUTES", "a=b, service.version=3"), [Some("orders"), None]);

    for (seconds, pre_stop, grace) in [
        (45, Value::Null, Some("45s")),
        (45, json!({ "sleep": { "seconds": 5 } }), Some("40s")),
        (45, json!({ "exec": { "command": ["sh", "-c", "/bin/sleep 10"] } }), Some("35s")),
        (0, Value::Null, None),
    ] {
        let containers = [container("app", json!({ "lifecycle": { "preStop": pre_stop } }))];
        let spec = json!({ "terminationGracePeriodSeconds": seconds, "containers": containers });
        let admitted = admit(cluster, "shop", &pod(json!({ "spec": spec })));
        assert_eq!(variable(app(&admitted), "LASTGASP_GRACE"), grace);
        assert_eq!(variable(app(&admitted), "LASTGASP_PUSH"), Some("http://lastgasp.lastgasp.svc:9477"));
    }
}

pub fn keep_the_annotations_that_are_there(cluster: &Cluster) {
    let annotations = |istio: &str, linkerd: &str, volumes: &str| {
        json!({
            "traffic.sidecar.istio.io/excludeOutboundPorts": istio,
            "config.linkerd.io/skip-outbound-ports": linkerd,
            "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes": volumes,
        })
    };
    let merged = |namespace: &str, given: Value| {
        admit(cluster, namespace, &pod(json!({ "metadata": { "annotations": given } })))["metadata"]["annotations"]
            .take()
    };
    assert_eq!(merged("shop", Value::Null), annotations("9477", "9477", "lastgasp-install"));
    assert_eq!(
        merged("shop", annotations("5432, 19477", "9477,4000-4010", "tmp")),
        annotations("5432,19477,9477", "4000-4010,9477", "tmp,lastgasp-install")
    );

    cluster
        .add_namespace(json!({ "name": "meshed", "annotations": { "config.linkerd.io/skip-outbound-ports": "25" } }));
    assert_eq!(merged("meshed", Value::Null), annotations("9477", "25,9477", "lastgasp-install"));
}

/// This changes the installation, so it goes last.
pub fn follow_the_charts_values(cluster: &Cluster) {
    let second = Running::start(&mut cluster.installation("second", &[])).wait();
    assert!(second.status != 0 && second.stderr.contains("MutatingAdmissionPolicy"), "{second:#?}");

    let values = "--set=wrap.namespaces={shop},token.existingSecret=mine,\
                  image.repository=host:5000/lastgasp,image.tag=v7,image.pullSecrets={registry,theirs}";
    cluster.install("lastgasp", &[values]);
    let admitted = wait_until_wrapping(cluster, "shop", |pod| pod["spec"]["imagePullSecrets"].is_array());
    assert_eq!(admitted["spec"]["initContainers"][0]["image"], "host:5000/lastgasp:v7");
    let token = each(&app(&admitted)["env"]).find(|variable| variable["name"] == "LASTGASP_TOKEN").unwrap();
    assert_eq!(token["valueFrom"]["secretKeyRef"]["name"], "mine");

    eventually("the old policy to go", || {
        (!submit(cluster, "open", &pod(json!({}))).stdout.contains("lastgasp-install")).then_some(())
    });
    assert_eq!(assert_left_alone(cluster, &pod(json!({}))), "");
    let admitted = admit(cluster, "shop", &pod(json!({ "spec": { "imagePullSecrets": [{ "name": "theirs" }] } })));
    assert_eq!(admitted["spec"]["imagePullSecrets"], json!([{ "name": "theirs" }, { "name": "registry" }]));
}

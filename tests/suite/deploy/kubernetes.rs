//! The plain manifests.

use tempfile::TempDir;

use super::cluster::Cluster;
use super::{each, manifest, output, read, text};
use crate::support::{Running, command, eventually, repo};

#[test]
fn the_manifests_pass_a_strict_dry_run_in_a_restricted_namespace_and_faulty_ones_do_not() {
    let cluster = Cluster::start();
    cluster.add_prometheus_operator();
    // Warnings fail it too, such as those of the pod security standard.
    let dry_run = || {
        cluster.kubectl(&["apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "--output=name"])
    };
    cluster.retry(&["label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted"]);

    // The namespace's label takes a moment to apply, so this also makes sure that it does below.
    let wrapper = read("deploy/kubernetes/wrapper/deployment.yaml");
    for (right, wrong, complaint) in [
        ("runAsNonRoot: true", "runAsNonRoot: false", "would violate PodSecurity"),
        ("readinessProbe", "readyProbe", "unknown field"),
    ] {
        std::fs::write(cluster.directory.path().join("faulty.yaml"), wrapper.replace(right, wrong)).unwrap();
        eventually(complaint, || {
            let refused = Running::start(dry_run().arg("--filename=faulty.yaml")).wait();
            (refused.status != 0 && refused.stderr.contains(complaint)).then_some(())
        });
    }

    let apply = |path: &str| output(dry_run().arg("--kustomize").arg(repo("deploy/kubernetes").join(path)));
    assert_eq!(
        apply(".").lines().collect::<Vec<_>>(),
        [
            "service/lastgasp",
            "statefulset.apps/lastgasp",
            "prometheusrule.monitoring.coreos.com/lastgasp",
            "servicemonitor.monitoring.coreos.com/lastgasp"
        ]
    );
    assert_eq!(apply("wrapper"), "deployment.apps/orders\n");
    assert_eq!(apply("sidecar"), "deployment.apps/billing\n");
}

#[test]
fn the_monitor_reaches_the_hubs_port_as_job_lastgasp() {
    let (monitor, service) = (manifest("monitoring/servicemonitor.yaml"), manifest("hub/service.yaml"));
    let pod = &manifest("hub/statefulset.yaml")["spec"]["template"];
    let (labels, port) = (&service["metadata"]["labels"], &service["spec"]["ports"][0]);

    assert_eq!(&monitor["spec"]["selector"]["matchLabels"], labels);
    assert_eq!(labels[text(&monitor["spec"]["jobLabel"])], "lastgasp");
    assert_eq!(monitor["spec"]["endpoints"][0]["port"], port["name"]);
    assert_eq!(service["spec"]["selector"], pod["metadata"]["labels"]);
    let hub = &pod["spec"]["containers"][0];
    let opened = each(&hub["ports"]).find(|opened| opened["name"] == port["targetPort"]).unwrap();
    assert!(each(&hub["args"]).any(|argument| *argument == format!("0.0.0.0:{}", opened["containerPort"])));
}

#[test]
fn reports_go_around_a_mesh_at_both_ends() {
    let port = manifest("hub/service.yaml")["spec"]["ports"][0]["port"].to_string();
    let outbound = ["traffic.sidecar.istio.io/excludeOutboundPorts", "config.linkerd.io/skip-outbound-ports"];
    let inbound = ["traffic.sidecar.istio.io/excludeInboundPorts", "config.linkerd.io/skip-inbound-ports"];
    for (workload, annotations) in [
        ("wrapper/deployment.yaml", outbound),
        ("sidecar/deployment.yaml", outbound),
        ("hub/statefulset.yaml", inbound),
    ] {
        let pod = &manifest(workload)["spec"]["template"];
        for annotation in annotations {
            assert_eq!(pod["metadata"]["annotations"][annotation], port, "{annotation} in {workload}");
        }
    }
}

#[test]
fn the_manifests_are_what_the_chart_renders() {
    let rendered = TempDir::new().unwrap();
    let script = "deploy/kubernetes/render.sh";
    output(command(repo(script)).env("HELM", repo(".tools/helm/bin/helm")).arg(rendered.path()));
    for file in ["hub/service", "hub/statefulset", "monitoring/servicemonitor", "monitoring/prometheusrule"] {
        let current = std::fs::read_to_string(rendered.path().join(format!("{file}.yaml"))).unwrap();
        assert!(current == read(&format!("deploy/kubernetes/{file}.yaml")), "{file} is stale; run {script}");
    }
}

#[test]
fn every_file_names_the_image_of_this_version() {
    let version = env!("CARGO_PKG_VERSION");
    let tags = output(command("grep").args(["-rhoE", "lastgasp:[0-9]+[.][0-9.]+"]).arg(repo("deploy")));
    assert!(tags.lines().all(|tag| tag == format!("lastgasp:{version}")), "{tags}");
    assert!(read("deploy/helm/Chart.yaml").contains(&format!("version: {version}\nappVersion: {version}\n")));
}

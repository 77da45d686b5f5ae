//! The manifests, against a real kube-apiserver.

use std::process::Command;

use tempfile::TempDir;

use super::{each, kube, manifest, output, read, text};
use crate::support::{Running, command, eventually, free_port, repo};

struct ApiServer {
    port: u16,
    token: String,
    _processes: [Running; 2],
    directory: TempDir,
}

impl ApiServer {
    fn start() -> Self {
        let (directory, port, token) = (TempDir::new().unwrap(), free_port(), crate::support::random_id());
        let [clients, peers] = [(); 2].map(|()| format!("http://127.0.0.1:{}", free_port()));
        let etcd = Running::start(kube("etcd").current_dir(&directory).args([
            format!("--listen-client-urls={clients}"),
            format!("--advertise-client-urls={clients}"),
            format!("--listen-peer-urls={peers}"),
        ]));

        output(command("openssl").current_dir(&directory).args(["genrsa", "-out", "accounts.key", "2048"]));
        std::fs::write(directory.path().join("tokens.csv"), format!("{token},test,test,system:masters\n")).unwrap();
        let server = Running::start(kube("kube-apiserver").current_dir(&directory).args([
            &format!("--etcd-servers={clients}"),
            &format!("--secure-port={port}"),
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.0.0.0/24",
            "--cert-dir=.",
            "--token-auth-file=tokens.csv",
            "--service-account-issuer=test",
            "--service-account-key-file=accounts.key",
            "--service-account-signing-key-file=accounts.key",
        ]));

        let server = Self { port, token, _processes: [server, etcd], directory };
        server.retry(&["get", "--raw=/readyz"]);
        server
    }

    fn kubectl(&self, arguments: &[&str]) -> Command {
        let mut kubectl = kube("kubectl");
        kubectl.current_dir(&self.directory).args(["--certificate-authority=apiserver.crt", "--cache-dir=cache"]);
        kubectl.args([format!("--server=https://127.0.0.1:{}", self.port), format!("--token={}", self.token)]);
        kubectl.args(arguments);
        kubectl
    }

    fn retry(&self, arguments: &[&str]) {
        let succeeds = || Running::start(&mut self.kubectl(arguments)).wait().status == 0;
        eventually(&format!("kubectl {arguments:?}"), || succeeds().then_some(()));
    }

    /// Warnings fail it too, such as those of the pod security standard.
    fn dry_run(&self) -> Command {
        self.kubectl(&["apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "--output=name"])
    }
}

#[test]
fn the_manifests_pass_a_strict_dry_run_in_a_restricted_namespace_and_faulty_ones_do_not() {
    let server = ApiServer::start();
    output(server.kubectl(&["create", "--filename"]).arg(repo("tests/suite/deploy/operator-crds.yaml")));
    server.retry(&["get", "servicemonitors,prometheusrules"]);
    server.retry(&["label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted"]);

    // The namespace's label takes a moment to apply, so this also makes sure that it does below.
    let wrapper = read("deploy/kubernetes/wrapper/deployment.yaml");
    for (right, wrong, complaint) in [
        ("runAsNonRoot: true", "runAsNonRoot: false", "would violate PodSecurity"),
        ("readinessProbe", "readyProbe", "unknown field"),
    ] {
        std::fs::write(server.directory.path().join("faulty.yaml"), wrapper.replace(right, wrong)).unwrap();
        eventually(complaint, || {
            let refused = Running::start(server.dry_run().arg("--filename=faulty.yaml")).wait();
            (refused.status != 0 && refused.stderr.contains(complaint)).then_some(())
        });
    }

    let apply = |path: &str| output(server.dry_run().arg("--kustomize").arg(repo("deploy/kubernetes").join(path)));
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

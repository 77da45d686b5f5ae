//! A real kube-apiserver on loopback, with no nodes and no controllers.

use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{helm, kube, output};
use crate::support::{Ended, Running, command, eventually, free_port, repo};

pub struct Cluster {
    _processes: [Running; 2],
    pub directory: TempDir,
}

impl Cluster {
    /// It has no MutatingAdmissionPolicy, which is off by default in this version.
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    pub fn with_policies() -> Self {
        Self::start_with(&[
            "--feature-gates=MutatingAdmissionPolicy=true",
            "--runtime-config=admissionregistration.k8s.io/v1beta1=true",
        ])
    }

    fn start_with(flags: &[&str]) -> Self {
        let directory = TempDir::new().unwrap();
        let port = free_port();
        let token = crate::support::random_id();
        let [clients, peers] = [(); 2].map(|()| format!("http://127.0.0.1:{}", free_port()));
        let etcd = Running::start(kube("etcd").current_dir(&directory).args([
            format!("--listen-client-urls={clients}"),
            format!("--advertise-client-urls={clients}"),
            format!("--listen-peer-urls={peers}"),
        ]));

        output(command("openssl").current_dir(&directory).args(["genrsa", "-out", "accounts.key", "2048"]));
        std::fs::write(directory.path().join("tokens.csv"), format!("{token},test,test,system:masters\n")).unwrap();
        let server = Running::start(kube("kube-apiserver").current_dir(&directory).args(flags).args([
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

        let cluster = Self { _processes: [server, etcd], directory };
        let address =
            json!({ "server": format!("https://127.0.0.1:{port}"), "certificate-authority": "apiserver.crt" });
        let config = json!({
            "clusters": [{ "name": "test", "cluster": address }],
            "users": [{ "name": "test", "user": { "token": token } }],
            "contexts": [{ "name": "test", "context": { "cluster": "test", "user": "test" } }],
            "current-context": "test",
        });
        std::fs::write(cluster.directory.path().join("config"), config.to_string()).unwrap();
        cluster.retry(&["get", "--raw=/readyz"]);
        cluster
    }

    fn connect(&self, mut client: Command, arguments: &[&str]) -> Command {
        client.current_dir(&self.directory).args(arguments);
        client.env("KUBECONFIG", "config").env("KUBECACHEDIR", "cache");
        client
    }

    pub fn kubectl(&self, arguments: &[&str]) -> Command {
        self.connect(kube("kubectl"), arguments)
    }

    /// Installs or upgrades the chart, and gives what Helm printed.
    #[track_caller]
    pub fn install(&self, namespace: &str, flags: &[&str]) -> String {
        output(&mut self.installation(namespace, flags))
    }

    pub fn installation(&self, namespace: &str, flags: &[&str]) -> Command {
        let upgrade = ["upgrade", "--install", "--create-namespace", "--namespace", namespace, "lastgasp"];
        let mut helm = self.connect(helm(), &upgrade);
        helm.arg(repo("deploy/helm")).args(flags);
        helm
    }

    #[track_caller]
    pub fn retry(&self, arguments: &[&str]) {
        let succeeds = || Running::start(&mut self.kubectl(arguments)).wait().status == 0;
        eventually(&format!("kubectl {arguments:?}"), || succeeds().then_some(()));
    }

    #[track_caller]
    pub fn get(&self, namespace: &str, resource: &str) -> Value {
        let found = output(&mut self.kubectl(&["get", "--output=json", "--namespace", namespace, resource]));
        serde_json::from_str(&found).unwrap()
    }

    /// Runs kubectl with `object` as its file.
    pub fn send(&self, arguments: &[&str], object: &Value) -> Ended {
        std::fs::write(self.directory.path().join("object.json"), object.to_string()).unwrap();
        Running::start(self.kubectl(arguments).arg("--filename=object.json")).wait()
    }

    #[track_caller]
    pub fn create(&self, namespace: &str, object: &Value) {
        let created = self.send(&["create", "--namespace", namespace], object);
        assert_eq!(created.status, 0, "{}", created.stderr);
    }

    /// A namespace in which pods can be created.
    pub fn add_namespace(&self, metadata: Value) {
        let account = json!({ "name": "default", "namespace": metadata["name"] });
        let objects = json!({ "apiVersion": "v1", "kind": "List", "items": [
            { "apiVersion": "v1", "kind": "Namespace", "metadata": metadata },
            { "apiVersion": "v1", "kind": "ServiceAccount", "metadata": account, "automountServiceAccountToken": false },
        ]});
        assert_eq!(self.send(&["create"], &objects).stderr, "");
    }

    pub fn add_prometheus_operator(&self) {
        output(self.kubectl(&["create", "--filename"]).arg(repo("tests/suite/deploy/operator-crds.yaml")));
        self.retry(&["get", "servicemonitors,prometheusrules"]);
    }
}

//! Alerts, the dashboard and the deployment files, against the real programs.

mod alerts;
mod chart;
mod cluster;
mod dashboard;
mod dashboard_counts;
mod dashboard_values;
mod kubernetes;
mod notifications;
mod platforms;
mod policy;
mod set_ups;

use std::process::Command;

use serde_json::Value;

use crate::support::{Running, command, repo};

/// A file in the repository.
fn read(path: &str) -> String {
    std::fs::read_to_string(repo(path)).unwrap()
}

/// The stdout of a command that must succeed.
#[track_caller]
fn output(command: &mut Command) -> String {
    let ended = Running::start(command).wait();
    assert_eq!(ended.status, 0, "{command:?}\n{}{}", ended.stdout, ended.stderr);
    ended.stdout
}

/// One of the programs in `.tools/kube`.
fn kube(program: &str) -> Command {
    let mut command = command(repo(".tools/kube/bin").join(program));
    // Never the cluster of whoever runs the tests.
    command.env("KUBECONFIG", "/dev/null").env_remove("KUBERNETES_SERVICE_HOST");
    command
}

/// Helm, without the cluster and plugins of whoever runs the tests.
fn helm() -> Command {
    let mut helm = command(repo(".tools/helm/bin/helm"));
    helm.env_clear().env("KUBECONFIG", "/dev/null").env("HOME", env!("CARGO_TARGET_TMPDIR"));
    helm
}

/// A manifest in `deploy/kubernetes`, as JSON.
fn manifest(path: &str) -> Value {
    let convert = ["patch", "--local", "--type=merge", "--patch={}", "--output=json", "--filename"];
    serde_json::from_str(&output(kube("kubectl").args(convert).arg(repo("deploy/kubernetes").join(path)))).unwrap()
}

/// The elements of a JSON array.
#[track_caller]
fn each(array: &Value) -> std::slice::Iter<'_, Value> {
    array.as_array().expect("an array").iter()
}

#[track_caller]
fn text(string: &Value) -> &str {
    string.as_str().expect("a string")
}

//! The dashboard's JSON.

use serde_json::Value;
use tempfile::TempDir;

use super::{each, output, read, text};
use crate::support::{Ended, Running, command, repo};

const PATH: &str = "dashboards/shutdown.json";

/// One query of one panel.
pub struct Query {
    /// `Title/refId`.
    pub name: String,
    pub over_time: bool,
    expression: String,
}

/// What a viewer has chosen in Grafana.
#[derive(Clone, Copy)]
pub struct View {
    pub namespace: &'static str,
    pub service: &'static str,
    pub component: &'static str,
    pub range_seconds: u32,
    pub step_seconds: u32,
}

impl View {
    pub const ALL: Self =
        Self { namespace: ".*", service: ".*", component: ".*", range_seconds: 3600, step_seconds: 60 };

    pub fn fill_in(self, expression: &str) -> String {
        expression
            .replace("$namespace", self.namespace)
            .replace("$service", self.service)
            .replace("$component", self.component)
            .replace("$__range_s", &self.range_seconds.to_string())
            .replace("$__range", &format!("{}s", self.range_seconds))
            .replace("$__interval", &format!("{}s", self.step_seconds))
    }
}

impl Query {
    pub fn all() -> Vec<Self> {
        let query = |panel: &Value, target: &Value| Self {
            name: format!("{}/{}", text(&panel["title"]), text(&target["refId"])),
            over_time: target["range"] == true,
            expression: text(&target["expr"]).to_owned(),
        };
        panels().iter().flat_map(|panel| each(&panel["targets"]).map(|target| query(panel, target))).collect()
    }

    pub fn named(name: &str) -> Self {
        Self::all().into_iter().find(|query| query.name == name).unwrap_or_else(|| panic!("no query {name}"))
    }

    /// The PromQL that Grafana would send.
    pub fn in_view(&self, view: View) -> String {
        view.fill_in(&self.expression)
    }
}

pub fn dashboard() -> Value {
    serde_json::from_str(&read(PATH)).unwrap()
}

/// The panels that have queries, those inside collapsed rows too.
fn panels() -> Vec<Value> {
    let dashboard = dashboard();
    let collapsed = each(&dashboard["panels"]).filter_map(|row| row["panels"].as_array()).flatten();
    each(&dashboard["panels"]).chain(collapsed).filter(|panel| panel["targets"].is_array()).cloned().collect()
}

fn type_check(json: &str) -> Ended {
    let (scratch, schema) = (TempDir::new().unwrap(), repo("tests/dashboard/schema"));
    let source = format!("import type {{ Dashboard }} from {schema:?};\nexport const dashboard: Dashboard = {json};");
    std::fs::write(scratch.path().join("dashboard.ts"), source).unwrap();
    let flags = ["--noEmit", "--strict", "--skipLibCheck", "--target", "es2022", "--module", "preserve"];
    let mut tsc = command(repo("tests/dashboard/node_modules/.bin/tsc"));
    Running::start(tsc.current_dir(scratch.path()).args(flags).arg("dashboard.ts")).wait()
}

#[test]
fn the_committed_json_is_current() {
    let source = "dashboards/source/shutdown.mjs";
    assert!(output(command("node").arg(repo(source))) == read(PATH), "run: node {source} > {PATH}");
}

#[test]
fn it_type_checks_against_grafanas_schema_and_a_wrong_option_does_not() {
    let checked = type_check(&read(PATH));
    assert_eq!(checked.status, 0, "{}", checked.stdout);

    let spoilt = type_check(&read(PATH).replace(r#""drawStyle": "bars""#, r#""drawStyle": "columns""#));
    assert!(spoilt.stdout.contains(r#"'"columns"' is not assignable"#), "{spoilt:#?}");
}

#[test]
fn every_panel_has_a_description_a_unit_and_the_chosen_data_source() {
    for panel in panels() {
        assert!(text(&panel["description"]).ends_with('.'), "{}", panel["title"]);
        assert!(panel["fieldConfig"]["defaults"]["unit"].is_string(), "{}", panel["title"]);
        assert_eq!(panel["datasource"]["uid"], "${datasource}", "{}", panel["title"]);
    }
}

#[test]
fn every_link_of_a_panel_opens_the_runbook() {
    let dashboard = dashboard();
    let runbook = &each(&dashboard["panels"]).find(|row| row["title"] == "Runbook").unwrap()["panels"][0];
    assert!(text(&runbook["options"]["content"]).contains("## LastgaspHubDown"));

    let panels = panels();
    let links: Vec<_> = panels.iter().filter_map(|panel| panel["links"][0]["url"].as_str()).collect();
    let expected = format!("/d/{}/shutdowns?viewPanel={}", text(&dashboard["uid"]), runbook["id"]);
    assert!(!links.is_empty() && links.iter().all(|link| *link == expected), "{links:?}");
    assert!(panels.iter().all(|panel| panel["id"] != runbook["id"]));
}

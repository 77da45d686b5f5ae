//! Spring, Tomcat, Jetty and the hooks of logging libraries.

use std::process::Command;

use serde_json::Value;

use super::rig::{CLASSES, JDKS, NEWEST, assert_names, bare, java, line_after, rehearsed, stop, under_run};
use crate::support::{Running, codes, command, free_port, lastgasp, repo};

const NONE: [&str; 0] = [];

#[test]
fn each_spring_bean_and_lifecycle_is_a_step_inside_the_hook() {
    for jdk in JDKS {
        let stopped = under_run(&[], &java(jdk, "shop.Beans well"));
        let starts = stopped.all("start");
        let inner = starts.iter().filter(|start| !start["parent"].is_null());
        let inner: Vec<_> =
            inner.map(|start| format!("{} {}", start["component"], start["hook"]).replace('"', "")).collect();
        assert_eq!(
            inner,
            ["ContextClosedEvent listeners", "listener stop", "pool destroy", "mailer destroy", "ledger destroy"],
            "{jdk}"
        );
        let ends = stopped.all("end");
        let mut timed = ends.iter().filter(|end| end["hook"] != "shutdownHook");
        assert!(timed.all(|end| end["outcome"] == "ok" && end["duration"].as_f64().unwrap() >= 0.1), "{ends:?}");
        assert_eq!((stopped.all("unobserved"), codes(&stopped.report)), (vec![], vec![]), "{jdk}");
    }
}

#[test]
fn errors_that_spring_only_logs_are_found_and_the_log_stays_as_it_is() {
    let words = java(NEWEST, "shop.Beans fail");
    let (stopped, plain) = (under_run(&[], &words), stop(&mut bare(&words)));
    for bean in ["registry", "listener", "pool", "mailer", "ledger"] {
        assert_names(&stopped.report, "dispose-failed", &[&format!("{bean} is broken")]);
    }
    // The other lines hold times and addresses. The JDK's logging also closes while the beans do.
    assert_eq!((stopped.ended.status, &stopped.ended.stdout), (plain.status, &plain.stdout));
    assert!(!stopped.ended.stderr.contains("lastgasp.agent"), "{}", stopped.ended.stderr);

    let report = rehearsed(&words).report;
    for function in ["Ledger.flushLedger", "Mailer.destroy", "Pool.closePool", "Listener.stop"] {
        assert_names(&report, "dispose-failed", &[function]);
    }
}

#[test]
fn a_bean_that_hangs_is_named() {
    let report = under_run(&["--deadline", "3s"], &java(NEWEST, "shop.Beans hang")).report;
    assert_eq!((codes(&report), &report["findings"][0]["component"]), (vec!["dispose-timeout"], &"ledger".into()));
    let line = line_after("libraries/shop/Beans.java", "void flushLedger");
    assert_names(&report, "dispose-timeout", &["Ledger.flushLedger", &line]);
}

#[test]
fn a_lifecycle_that_never_calls_back_is_named() {
    let report = under_run(&[], &java(NEWEST, "shop.Beans silent")).report;
    assert_eq!((codes(&report), &report["findings"][0]["component"]), (vec!["dispose-timeout"], &"listener".into()));
}

/// Rehearses a web server with a slow request in flight.
fn check(deadline: &str, configure: impl FnOnce(&mut Command, u16)) -> Value {
    let port = free_port();
    let origin = format!("http://127.0.0.1:{port}");
    let mut check =
        lastgasp(&["check", "--format", "json", "--deadline", deadline, "--ready", &format!("{origin}/health")]);
    check.args(["--request", &format!("GET {origin}/checkout"), "--"]).env("PORT", port.to_string());
    configure(&mut check, port);
    Running::start(&mut check).wait().json()
}

#[test]
fn jetty_and_log4j_are_clean_when_the_server_drains_and_the_cut_handler_is_named_when_not() {
    let report = check("15s", |check, _| _ = check.args(java(NEWEST, "shop.JettyShop drains")));
    assert_eq!(codes(&report), NONE, "{report:#}");

    let report = check("15s", |check, _| _ = check.args(java(NEWEST, "shop.JettyShop stays")));
    assert_names(&report, "no-handler", &[]);
    assert_names(&report, "work-abandoned", &["JettyShop.checkOut"]);
}

fn check_tomcat(deadline: &str, variables: &[(&str, &str)]) -> Value {
    let base = tempfile::tempdir().unwrap();
    let copy = |from: std::path::PathBuf, to: &str| {
        assert!(command("cp").arg("-rT").arg(from).arg(base.path().join(to)).status().unwrap().success());
    };
    copy(repo("tests/suite/jvm/programs/tomcat"), "");
    copy(CLASSES.clone(), "webapps/ROOT/WEB-INF/classes");
    std::fs::create_dir(base.path().join("temp")).unwrap();
    check(deadline, |check, port| {
        check.args(["/usr/share/tomcat10/bin/catalina.sh", "run"]).envs(variables.iter().copied());
        check.env("CATALINA_BASE", base.path()).env("CATALINA_OPTS", format!("-Dshop.port={port}"));
        check.env("JAVA_HOME", repo(".tools/jdk17/lib/jvm")).env_remove("JRE_HOME");
    })
}

#[test]
fn check_sees_inside_tomcat_behind_its_start_script() {
    let report = check_tomcat("15s", &[]);
    assert_eq!(codes(&report), NONE, "{report:#}");
    assert!(report["steps"].to_string().contains("CatalinaShutdownHook"), "{report:#}");

    assert_names(&check_tomcat("4s", &[("SHOP_HANGS", "1")]), "dispose-timeout", &["TomcatShop.closeBaskets"]);
}

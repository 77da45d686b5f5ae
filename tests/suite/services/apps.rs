//! gunicorn, Tomcat and a Go service, each set up to drain and to fail at it.

use super::service::{Service, build, program};
use crate::support::{command, repo};

const TOMCAT: &str = "/usr/share/tomcat10";

fn gunicorn(flags: &str) -> Service {
    let service = Service::new().with_file("app.py").probed();
    let gunicorn = repo(".tools/python-venv/bin/gunicorn");
    let line = format!("{} --bind 127.0.0.1:{} {flags} app:work", gunicorn.display(), service.port);
    service.command(&line)
}

/// It waits for a servlet's requests for `unload_delay` milliseconds.
fn tomcat(unload_delay: u32) -> Service {
    let service = Service::new().with_file("conf/server.xml").started("Server startup in");
    let mut javac = command(repo(".tools/jdk17/bin/javac"));
    javac.args(["-Xlint:all,-path", "-Werror", "-cp", &format!("{TOMCAT}/lib/servlet-api.jar"), "-d"]);
    build(javac.arg(service.directory.path().join("webapps/ROOT/WEB-INF/classes")).arg(program("Work.java")));
    let java = repo(".tools/jdk17");
    let options = format!("-Dunload.delay={unload_delay}");
    let base = service.directory.path().display();
    let line = format!(
        "env JAVA_HOME={} CATALINA_BASE={base} CATALINA_OPTS={options} {TOMCAT}/bin/catalina.sh run",
        java.display()
    );
    service.command(&line)
}

fn go(style: &str) -> Service {
    let service = Service::new();
    let mut go = command(repo(".tools/go/bin/go"));
    go.env("CGO_ENABLED", "0").args(["build", "-o", "server"]).arg(program("server.go"));
    build(go.current_dir(service.directory.path()));
    service.command(&format!("./server {style}"))
}

#[test]
fn gunicorn_drains() {
    let gunicorn = gunicorn("--threads 16");
    gunicorn.stops_cleanly_when_idle();
    gunicorn.drains();
    gunicorn.drains_under_load();
}

#[test]
fn gunicorn_loses_its_requests_at_its_graceful_timeout() {
    gunicorn("--threads 4 --graceful-timeout 1").loses_its_work();
}

#[test]
fn tomcat_is_signalled_only_once_it_has_started() {
    tomcat(2000).stops_cleanly_when_idle();
}

#[test]
fn tomcat_drains_within_its_unload_delay() {
    tomcat(10_000).drains();
}

#[test]
fn tomcat_loses_its_requests_after_its_unload_delay() {
    tomcat(100).loses_its_work();
}

#[test]
fn a_go_service_that_waits_for_shutdown_drains() {
    let go = go("waits");
    go.stops_cleanly_when_idle();
    go.drains();
    go.drains_under_load();
}

#[test]
fn a_go_service_whose_main_returns_loses_its_requests() {
    go("returns").loses_its_work();
}

//! nginx and HAProxy, which drain on a signal of their own and quit at once on SIGTERM.

use super::service::Service;

fn nginx() -> Service {
    Service::new().with_backend().with_file("nginx.conf").command("/usr/sbin/nginx -e stderr -p . -c nginx.conf")
}

fn haproxy(flags: &str) -> Service {
    Service::new().with_backend().with_file("haproxy.cfg").command(&format!("/usr/sbin/haproxy {flags} -f haproxy.cfg"))
}

#[test]
fn nginx_drains_on_sigquit() {
    let nginx = nginx().flags("--stop-signal QUIT");
    nginx.stops_cleanly_when_idle();
    nginx.drains();
    nginx.drains_under_load();
}

#[test]
fn nginx_loses_its_requests_on_sigterm() {
    nginx().loses_its_work();
}

#[test]
fn haproxy_drains_on_sigusr1() {
    // With -W, the master loses a signal that comes in the first moments after its worker has begun to serve.
    let haproxy = haproxy("-db").flags("--stop-signal SIGUSR1");
    haproxy.stops_cleanly_when_idle();
    haproxy.drains();
    haproxy.drains_under_load();
}

#[test]
fn haproxy_loses_its_requests_on_sigterm() {
    haproxy("-W -db").started("Loading success").loses_its_work();
}

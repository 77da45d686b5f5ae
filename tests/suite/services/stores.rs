//! PostgreSQL and Redis, whose clients speak no HTTP.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

use nix::unistd::Uid;

use super::service::{Service, build};
use crate::support::command;

fn postgres() -> Service {
    let service = Service::new();
    std::fs::set_permissions(service.directory.path(), Permissions::from_mode(0o777)).unwrap();
    let versions = std::fs::read_dir("/usr/lib/postgresql").expect("scripts/test installs PostgreSQL");
    let programs = versions.map(|version| version.unwrap().path().join("bin")).max().unwrap();
    let programs = programs.display();
    // PostgreSQL refuses to run as root.
    let user = if Uid::effective().is_root() { "setpriv --reuid postgres --regid postgres --clear-groups" } else { "" };
    let create = format!("{user} {programs}/initdb -D cluster --auth=trust --username=postgres --no-sync");
    build(command("sh").args(["-c", &create]).current_dir(service.directory.path()));
    let port = service.port;
    let query = "do 'begin raise log ''holding''; perform pg_sleep($MILLIS / 1000.0); end'";
    service
        .command(&format!("{user} {programs}/postgres -D cluster -h 127.0.0.1 -p {port} --unix_socket_directories= -F"))
        .started("ready to accept connections")
        .client(format!(r#"{programs}/psql -X -h 127.0.0.1 -p {port} -U postgres -c "{query}""#))
}

/// In `client`, `$redis` stands for redis-cli.
fn redis(client: &str) -> Service {
    let service = Service::new();
    let port = service.port;
    service
        .command(&format!("redis-server --bind 127.0.0.1 --port {port}"))
        .started("Ready to accept connections")
        .client(client.replace("$redis", &format!("redis-cli -e -p {port}")))
}

#[test]
fn postgres_finishes_its_queries_on_sigterm_and_ends_them_on_sigint() {
    let postgres = postgres();
    postgres.stops_cleanly_when_idle();
    postgres.drains();
    // It answers each with an error, which only the client can tell from a result.
    postgres.flags("--stop-signal INT").fails_a_rehearsal();
}

#[test]
fn redis_stops_cleanly_when_idle() {
    redis("$redis ping").stops_cleanly_when_idle();
}

#[test]
fn redis_drops_a_client_that_is_blocked() {
    let client = r#"test $MILLIS = 0 && exit
        $redis blpop jobs 0 &
        until $redis info clients | grep -q blocked_clients:1; do sleep 0.02; done
        $redis eval "redis.log(redis.LOG_WARNING, 'holding')" 0
        wait $!"#;
    redis(client).loses_its_work();
}

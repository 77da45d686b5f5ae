//! The NestJS, BullMQ and Prisma service of tests/incident, on real Redis and PostgreSQL.

use super::rehearsal::{Redis, Rehearsal};
use crate::support::{Hub, Postgres, Prometheus, Running, Verdict, eventually, free_port, get, lastgasp, repo};

fn rehearse(switch: &str, value: &str) -> Verdict {
    let (postgres, redis) = (Postgres::start(), Redis::start());
    let app = Rehearsal::of("node app.js").in_directory("tests/incident").env(switch, value);
    let app = app.env("DATABASE_URL", &postgres.url).env("REDIS_URL", &redis.url);
    app.request("POST /jobs?ms=1500").request("GET /slow?ms=800").run()
}

/// The line of app.js that holds `text`, as a finding gives it.
fn line_of(text: &str) -> String {
    let source = std::fs::read_to_string(repo("tests/incident/app.js")).unwrap();
    format!("app.js:{}", source.lines().position(|line| line.contains(text)).unwrap() + 1)
}

#[test]
fn the_fixed_app_gives_no_finding_and_closes_in_order() {
    let verdict = rehearse("NODE_ENV", "production");
    let steps = verdict.drained_cleanly().steps();
    let order = ["http.close", "Metrics.onModuleDestroy", "bullmq:receipts.close", "prisma.close"];
    assert_eq!(steps.iter().filter(|step| order.contains(&step.as_str())).collect::<Vec<_>>(), order);
}

#[test]
fn two_owners_are_named_with_their_lines_and_packages() {
    let verdict = rehearse("BUG_DOUBLE_OWNER", "1");
    verdict.finds(&["multiple-owners", "duplicate-hook", "hook-before-drain"]);
    let message = verdict.report["findings"][0]["message"].as_str().unwrap();
    assert!(message.contains(&format!("@nestjs/core ({})", line_of("enableShutdownHooks"))), "{message}");
    assert!(message.contains(&format!("http-graceful-shutdown ({})", line_of("gracefulShutdown(app"))), "{message}");
}

#[test]
fn a_database_that_closes_under_a_job_is_named_with_the_job() {
    let verdict = rehearse("BUG_CLOSE_ORDER", "1");
    verdict.finds(&["closed-while-in-use"]).mentions(&["job render", "P2028"]);
    assert_eq!(verdict.report["findings"][0]["component"], "Database");
}

#[test]
fn development_mode_skips_the_graceful_path_and_abandons_the_work() {
    let verdict = rehearse("NODE_ENV", "development");
    verdict.finds(&["graceful-path-skipped", "work-abandoned"]).mentions(&["GET /slow", "job render", "development"]);
}

#[test]
fn under_run_two_owners_show_from_start_up_and_the_shutdown_fires_the_alert() {
    let (postgres, redis, hub, port) = (Postgres::start(), Redis::start(), Hub::start(), free_port());
    let prometheus = Prometheus::scraping(&[&hub.url]);
    let mut run = lastgasp(&["run", "--push", &hub.url, "--", "node", "app.js"]);
    run.current_dir(repo("tests/incident")).env("PORT", port.to_string()).env("BUG_DOUBLE_OWNER", "1");
    let mut app = Running::start(run.env("DATABASE_URL", &postgres.url).env("REDIS_URL", &redis.url));
    eventually("the app", || get(&format!("http://127.0.0.1:{port}/health")));
    eventually("two owners", || (hub.metric("lastgasp_signal_owners", &[r#"signal="SIGTERM""#]) == 2.0).then_some(()));

    app.terminate();
    eventually("the alert", || {
        prometheus.firing().into_iter().find(|alert| alert["labels"]["alertname"] == "LastgaspDuplicateHook")
    });
}

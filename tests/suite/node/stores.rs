//! pg, ioredis and BullMQ, against the real servers.

use super::rehearsal::{Redis, Rehearsal, SLOW};
use crate::support::Postgres;

fn app(style: &str, variable: &str, url: &str) -> Rehearsal {
    Rehearsal::of(&format!("node stores.js {style}")).env(variable, url)
}

#[test]
fn pg_is_closed_in_use_only_if_it_closes_before_the_drain() {
    let postgres = Postgres::start();
    let app = |style| app(style, "DATABASE_URL", &postgres.url);
    for (style, component) in [("pool", "pg pool"), ("client", "pg client")] {
        assert_eq!(
            app(style).request(SLOW).run().drained_cleanly().steps(),
            ["http.close".to_owned(), format!("{component}.close")]
        );
        app(style)
            .env("EARLY", "1")
            .request(SLOW)
            .run()
            .finds(&["closed-while-in-use", "work-failed"])
            .mentions(&[component, "GET /slow"]);
    }
    app("pool-waits-for-its-client").env("EARLY", "1").request(SLOW).run().drained_cleanly();
    app("pool-with-a-leaked-client").hanging().run().finds(&["dispose-timeout"]).mentions(&["pg pool"]);
}

#[test]
fn ioredis_is_named_when_it_closes_too_early_or_never() {
    let redis = Redis::start();
    let app = |style| app(style, "REDIS_URL", &redis.url);
    app("redis").request(SLOW).run().drained_cleanly();
    app("redis")
        .env("EARLY", "1")
        .request(SLOW)
        .run()
        .finds(&["closed-while-in-use", "work-failed"])
        .mentions(&["ioredis"]);
    let port = redis.url.rsplit(':').next().unwrap();
    app("redis-left-open")
        .hanging()
        .run()
        .finds(&["exit-blocked"])
        .mentions(&[&format!("a connection to port {port}")]);
}

#[test]
fn a_job_is_abandoned_only_if_nobody_waits_for_its_worker() {
    let redis = Redis::start();
    let verdict = app("worker", "REDIS_URL", &redis.url).request(SLOW).run();
    assert_eq!(verdict.drained_cleanly().steps(), ["http.close", "bullmq:mail-worker.close"]);
    app("worker-left-running", "REDIS_URL", &redis.url).run().finds(&["work-abandoned"]).mentions(&["job welcome"]);
}

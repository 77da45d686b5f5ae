//! A program that follows the manual of release 0.1.0. It must keep compiling and working: do not update it.

use std::net::SocketAddr;
use std::time::Duration;

use axum::{Extension, Router, routing::get};
use lastgasp::{BoxError, Component, Dispose, Disposed, Draining, Error, Outcome, Phase, Runner, Summary};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

#[derive(Clone)]
struct Pool;

impl Pool {
    async fn close(&self) {}
}

impl Dispose for Pool {
    type Output = std::io::Result<()>;

    async fn dispose(&self) -> Self::Output {
        Ok(())
    }
}

async fn send_invoice(number: u32) -> u32 {
    number
}

async fn poll(stop: CancellationToken) {
    stop.cancelled().await;
}

#[allow(dead_code, reason = "it would take this process's signals")]
async fn main() -> Result<Summary, BoxError> {
    let runner = Runner::start()?;
    runner.flush_traces(opentelemetry_sdk::trace::SdkTracerProvider::default())?;
    register(&runner).await?;
    Ok(runner.wait().await)
}

async fn register(runner: &Runner) -> Result<(), BoxError> {
    let pool = Pool;
    let hello = async |Extension(peer): Extension<SocketAddr>, Extension(draining): Extension<Draining>| {
        format!("{peer} {}", draining.has_begun())
    };
    let app = Router::new().route("/", get(hello)).route_service("/health", runner.readiness());
    let database: Component = runner.step(Phase::RESOURCES, "database").dispose(async move || pool.close().await)?;
    let cache = runner.step(Phase::RESOURCES, "cache").own(Pool)?;
    cache.uses(&database)?;
    cache.ensure_live()?;
    let file = runner.step(Phase::TELEMETRY, "file").dispose_blocking(|| Ok::<_, std::io::Error>(()))?;
    assert_eq!(file.dispose().await, Outcome::Ok);
    runner.serve(TcpListener::bind("127.0.0.1:0").await?, app.clone())?;

    let listener = TcpListener::bind("127.0.0.1:0").await?;
    runner
        .step(Phase::TRAFFIC, "http")
        .spawn(async |stop| axum::serve(listener, app).with_graceful_shutdown(stop.cancelled_owned()).await)?;

    let jobs = runner.step(Phase::WORKERS, "jobs").timeout(Duration::from_secs(5)).tracker()?;
    assert_eq!(jobs.spawn("invoice 17", send_invoice(17))?.await?, Some(17));
    let _job = jobs.enter_named("import")?;
    let _job: Result<_, Disposed> = jobs.enter();

    let plugins = runner.scope(Phase::WORKERS, "plugins")?;
    plugins.on_dispose(|name| println!("disposing {name}"))?;
    let weather = plugins.child("weather")?;
    weather.set_timeout(Duration::from_secs(60));
    weather.step("poller").spawn(poll)?;
    weather.stop().await;
    Ok(())
}

#[tokio::test]
async fn a_program_that_follows_the_released_manual_still_works() -> Result<(), Error> {
    const PLUGINS: Phase = Phase::new("plugins");
    let runner = Runner::builder()
        .embedded()
        .service("orders")
        .deadline(Duration::from_secs(60))
        .deadline_status(3)
        .drain_delay(Duration::ZERO)
        .phase_before(Phase::TRAFFIC, PLUGINS)
        .phase_after(PLUGINS, Phase::new("agents"))
        .in_order(PLUGINS)
        .timeout(PLUGINS, Duration::from_secs(8))
        .reserve(Phase::RESOURCES, Duration::from_secs(3))
        .metrics(&prometheus::Registry::new())
        .start()?;
    let registering = runner.clone();
    tokio::spawn(async move { register(&registering).await }).await.unwrap().unwrap();

    let summary = tokio::spawn(async move { runner.shutdown().await }).await.unwrap();
    assert!(summary.is_clean() && summary.steps().count() == 5, "{summary}");
    Ok(())
}

#[test]
fn the_handles_can_still_cross_threads() {
    fn shared<T: Send + Sync + Clone + std::fmt::Debug>() {}
    shared::<(Runner, Component, Summary, Draining, lastgasp::Tracker, lastgasp::Scope, lastgasp::Readiness)>();
}

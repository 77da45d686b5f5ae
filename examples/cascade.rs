//! A bot host that stops in layers: agents, the plugin tree, streams, tasks and last the database.
//!
//! ```sh
//! PORT=3000 lastgasp check --ready http://127.0.0.1:3000/health -- target/debug/examples/cascade [FAULT]
//! ```
//!
//! It serves `/health`, `/slow?ms=N`, `/events` (SSE) and `POST /reload`. FAULT is `hang`, `block` or `panic`, in the
//! weather plugin, or `second-owner`. Whichever it is, the database is closed once and the report names the fault.

use std::convert::Infallible;
use std::process::ExitCode;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::response::sse::{Event, Sse};
use axum::routing::{get, post};
use axum::{Extension, Router};
use futures_util::StreamExt;
use lastgasp::{BoxError, Component, Draining, Error, Phase, Runner, Scope, Tracker};
use tokio::net::TcpListener;
use tokio::time::sleep;

const AGENTS: Phase = Phase::new("agents");
const PLUGINS: Phase = Phase::new("plugins");

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    None,
    Hang,
    Block,
    Panic,
    SecondOwner,
}

struct Host {
    fault: Fault,
    plugins: Scope,
    weather: tokio::sync::Mutex<Scope>,
    tasks: Tracker,
    database: Component,
    unflushed: Arc<Mutex<Vec<String>>>,
}

#[tokio::main]
async fn main() -> Result<ExitCode, BoxError> {
    let fault = match std::env::args().nth(1).as_deref() {
        None => Fault::None,
        Some("hang") => Fault::Hang,
        Some("block") => Fault::Block,
        Some("panic") => Fault::Panic,
        Some("second-owner") => Fault::SecondOwner,
        Some(other) => return Err(format!("no fault `{other}`: try hang, block, panic or second-owner").into()),
    };

    // The limits add up to more than the 10 s. The runner says so at start-up, and keeps the database's turn.
    let summary = Runner::builder()
        .deadline(Duration::from_secs(10))
        .phase_before(Phase::TRAFFIC, AGENTS)
        .phase_before(Phase::TRAFFIC, PLUGINS)
        .in_order(AGENTS)
        .timeout(PLUGINS, Duration::from_secs(8))
        .reserve(Phase::RESOURCES, Duration::from_secs(1))
        .run(async |runner| start(runner, fault).await)
        .await;
    println!("{summary}");
    Ok(summary.exit_code())
}

async fn start(runner: Runner, fault: Fault) -> Result<(), BoxError> {
    for name in ["turns", "subagents", "remote-agents", "monitors", "timers", "caches"] {
        runner.step(AGENTS, name).dispose(|| sleep(Duration::from_millis(5)))?;
    }

    let plugins = runner.scope(PLUGINS, "plugins")?;
    plugins.on_dispose(|name| println!("dispose {name}"))?;
    plugins.step("registry").dispose(async || {})?;
    plugins.child("chat")?.step("socket").dispose(|| sleep(Duration::from_millis(20)))?;
    let weather = load_weather(&plugins, fault)?.into();

    let tasks = runner.step(Phase::WORKERS, "tasks").timeout(Duration::from_secs(5)).tracker()?;

    let unflushed = Arc::new(Mutex::new(Vec::new()));
    let rows = unflushed.clone();
    let database =
        runner.step(Phase::RESOURCES, "database").timeout(Duration::from_secs(5)).dispose(async move || {
            sleep(Duration::from_millis(30)).await;
            println!("database closed after flushing {} rows", rows.lock().unwrap().len());
        })?;

    if fault == Fault::SecondOwner {
        // A library that believes the shutdown to be its own business.
        let second = Runner::start()?;
        let database = database.clone();
        tokio::spawn(async move {
            second.wait().await;
            database.dispose().await
        });
    }

    let app = Router::new()
        .route_service("/health", runner.readiness())
        .route("/slow", get(slow))
        .route("/events", get(events))
        .route("/reload", post(reload))
        .with_state(Arc::new(Host { fault, plugins, weather, tasks, database, unflushed }));
    let port = std::env::var("PORT").map_or(Ok(3000), |port| port.parse())?;
    let listener = TcpListener::bind(("127.0.0.1", port)).await?;
    let address = listener.local_addr()?;
    runner.serve(listener, app)?;
    println!("listening on {address}");
    Ok(())
}

fn load_weather(plugins: &Scope, fault: Fault) -> Result<Scope, Error> {
    let weather = plugins.child("weather")?;
    weather.step("poller").spawn(async |stop| stop.cancelled().await)?;
    weather.step("client").timeout(Duration::from_secs(4)).dispose(async move || match fault {
        Fault::Hang => std::future::pending().await,
        Fault::Block => std::thread::sleep(Duration::MAX),
        Fault::Panic => panic!("the session is already closed"),
        Fault::None | Fault::SecondOwner => sleep(Duration::from_millis(10)).await,
    })?;
    weather.child("alerts")?.step("subscriptions").dispose(async || {})?;
    Ok(weather)
}

#[derive(serde::Deserialize)]
struct Slow {
    ms: Option<u64>,
}

/// Answers late, and leaves a task behind that writes to the database.
async fn slow(State(host): State<Arc<Host>>, Query(Slow { ms }): Query<Slow>) -> Result<String, StatusCode> {
    let ms = ms.unwrap_or(1000);
    println!("request for {ms} ms");
    sleep(Duration::from_millis(ms)).await;
    let record = host.tasks.clone().spawn(format!("record {ms} ms"), async move {
        sleep(Duration::from_millis(100)).await;
        host.database.ensure_live().map(|()| host.unflushed.lock().unwrap().push(format!("slept {ms} ms")))
    });
    record.map(|_| format!("slept {ms} ms\n")).map_err(|_| StatusCode::SERVICE_UNAVAILABLE)
}

async fn events(Extension(draining): Extension<Draining>) -> impl IntoResponse {
    let ticks = draining.stream(async |events| {
        while events.send(Event::default().data("tick")).await.is_ok() {
            sleep(Duration::from_millis(500)).await;
        }
    });
    Sse::new(ticks.chain(futures_util::stream::iter([Event::default().data("goodbye")])).map(Ok::<_, Infallible>))
}

async fn reload(State(host): State<Arc<Host>>) -> Result<String, StatusCode> {
    let mut weather = host.weather.lock().await;
    let stopped = weather.stop().await;
    *weather = load_weather(&host.plugins, host.fault).map_err(|_| StatusCode::SERVICE_UNAVAILABLE)?;
    Ok(format!("{stopped}\n"))
}

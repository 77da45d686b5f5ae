//! HTTP servers. Each handler prints a line when its request has arrived.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::process::ExitCode;

use axum::body::Body;
use axum::extract::{ConnectInfo, Path};
use axum::http::StatusCode;
use axum::response::sse::{Event, Sse};
use axum::routing::get;
use axum::{Extension, Router};
use futures_util::StreamExt;
use lastgasp::{BoxError, Draining, Phase, Runner};
use tokio::net::{TcpListener, UnixListener};
use tokio::time::sleep;

use super::{ms, patient, run};

async fn listen() -> Result<TcpListener, BoxError> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    println!("listening on {}", listener.local_addr()?);
    Ok(listener)
}

async fn ask_the_bank() {
    sleep(ms(600_000)).await;
}

async fn at_the_drain(Path(fate): Path<String>, Extension(draining): Extension<Draining>) -> StatusCode {
    println!("arrived {fate}");
    draining.wait().await;
    match fate.as_str() {
        "fine" => StatusCode::OK,
        "fails" => StatusCode::INTERNAL_SERVER_ERROR,
        "panics" => panic!("no pool"),
        _ => {
            ask_the_bank().await;
            StatusCode::OK
        }
    }
}

pub async fn server(variant: &str) -> ExitCode {
    let events = async |Extension(draining): Extension<Draining>| {
        let drain = draining.wait();
        let events = draining.stream(async |events| {
            let _ = events.send("hello").await;
            drain.await;
            let _ = events.send("goodbye").await;
            std::future::pending().await
        });
        Sse::new(events.map(|data| Ok::<_, Infallible>(Event::default().data(data))))
    };
    let builder = match variant {
        "deadline" => Runner::builder().deadline(ms(3000)).reserve(Phase::RESOURCES, ms(0)),
        "delay" => patient().drain_delay(ms(2000)),
        _ => patient().timeout(Phase::TRAFFIC, ms(3000)),
    };
    run(builder, async |runner| {
        let app = Router::new()
            .route_service("/health", runner.readiness())
            .route("/", get("hello"))
            .route("/peer", get(async |ConnectInfo(peer): ConnectInfo<SocketAddr>| peer.to_string()))
            .route("/events", get(events))
            .route("/drain/{fate}", get(at_the_drain));
        if variant == "unix" {
            runner.serve(UnixListener::bind("http.sock")?, app)?;
        } else {
            runner.serve(listen().await?, app)?;
        }
        Ok(())
    })
    .await
}

/// One endless response holds the drain, and the jobs need a good part of the time that they declare.
pub async fn stream_beside_jobs(variant: &str) -> ExitCode {
    let timeout = if variant == "overbooked" { ms(5000) } else { ms(2500) };
    run(Runner::builder().deadline(ms(5000)), async |runner| {
        let endless = async || Body::from_stream(futures_util::stream::pending::<Result<String, BoxError>>());
        runner.serve(listen().await?, Router::new().route("/", get(endless)))?;
        let jobs = runner.step(Phase::WORKERS, "jobs").timeout(timeout).tracker()?;
        let closed = jobs.closed();
        jobs.spawn("export", async {
            closed.await;
            sleep(ms(1000)).await;
            println!("job finished");
        })?;
        Ok(())
    })
    .await
}

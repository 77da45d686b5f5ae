//! An axum service that finishes its requests, then its queued jobs, and only then closes its PostgreSQL pool.
//!
//! ```sh
//! DATABASE_URL=postgres://postgres@127.0.0.1/postgres PORT=3000 cargo run --example axum_postgres
//! curl -X POST http://127.0.0.1:3000/orders
//! ```

use axum::http::StatusCode;
use axum::{Router, routing::post};
use deadpool_postgres::{Config, Pool, tokio_postgres::NoTls};
use lastgasp::{Phase, Runner, Summary};
use tokio::{net::TcpListener, sync::mpsc};

type Result<T, E = Box<dyn std::error::Error + Send + Sync>> = std::result::Result<T, E>;

#[tokio::main]
async fn main() -> Summary {
    Runner::run(start).await
}

async fn start(runner: Runner) -> Result<()> {
    let pool = Config { url: Some(std::env::var("DATABASE_URL")?), ..Config::new() }.create_pool(None, NoTls)?;
    let closing = pool.clone();
    runner.step(Phase::RESOURCES, "database").dispose(async move || closing.close())?;
    let create = "create table if not exists orders (id serial, shipped bool default false)";
    pool.get().await?.batch_execute(create).await?;

    // If shipping fails, the service stops with status 1 rather than take orders that it cannot ship.
    let (queue, mut orders) = mpsc::channel(100);
    let shipping = pool.clone();
    runner.step(Phase::WORKERS, "shipping").spawn(async move |stop| -> Result<()> {
        loop {
            tokio::select! {
                // A closed queue still gives what it holds, and then None.
                () = stop.cancelled(), if !orders.is_closed() => orders.close(),
                order = orders.recv() => match order {
                    Some(id) => ship(&shipping, id).await?,
                    None => return Ok(()),
                },
            }
        }
    })?;

    let order = async move || place_order(&pool, &queue).await.map_err(|_| StatusCode::INTERNAL_SERVER_ERROR);
    let app = Router::new().route("/orders", post(order)).route_service("/health", runner.readiness());
    let port = std::env::var("PORT").map_or(Ok(3000), |port| port.parse())?;
    runner.serve(TcpListener::bind(("127.0.0.1", port)).await?, app)?;
    Ok(())
}

async fn place_order(pool: &Pool, queue: &mpsc::Sender<i32>) -> Result<String> {
    let id = pool.get().await?.query_one("insert into orders default values returning id", &[]).await?.get(0);
    queue.send(id).await?;
    Ok(format!("{id}\n"))
}

async fn ship(pool: &Pool, id: i32) -> Result<()> {
    pool.get().await?.execute("update orders set shipped = true where id = $1", &[&id]).await?;
    Ok(())
}

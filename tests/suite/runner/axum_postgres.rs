//! `examples/axum_postgres.rs`, on a real PostgreSQL.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use deadpool_postgres::tokio_postgres::{NoTls, connect};

use super::service::Service;
use crate::support::{Postgres, command, eventually, example, free_port, get, request};

#[tokio::test]
async fn under_load_no_accepted_order_is_lost_or_left_unshipped() {
    let (postgres, port) = (Postgres::start(), free_port());
    let mut command = command(example("axum_postgres"));
    let mut service = Service::start(command.env("DATABASE_URL", &postgres.url).env("PORT", port.to_string()));
    eventually("the service", || get(&format!("http://127.0.0.1:{port}/health")));

    let confirmed = AtomicUsize::new(0);
    let order_until_refused = |connection: &str| {
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
        let (agent, mut ids) = (config.build().new_agent(), Vec::new());
        let order =
            || agent.post(format!("http://127.0.0.1:{port}/orders")).header("connection", connection).send_empty();
        while let Ok(mut response) = order() {
            assert_eq!(response.status(), 200);
            ids.push(response.body_mut().read_to_string().unwrap().trim().parse::<i32>().unwrap());
            confirmed.fetch_add(1, Relaxed);
        }
        ids
    };
    let mut ordered: Vec<i32> = std::thread::scope(|scope| {
        let clients =
            ["keep-alive", "close"].repeat(6).into_iter().map(|it| scope.spawn(move || order_until_refused(it)));
        let clients: Vec<_> = clients.collect();
        eventually("load", || (confirmed.load(Relaxed) > 300).then_some(()));
        assert_eq!(service.process.terminate().status, 0);
        clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
    });
    ordered.sort_unstable();

    let (client, connection) = connect(&postgres.url, NoTls).await.unwrap();
    tokio::spawn(connection);
    let rows = client.query("select id, shipped from orders order by id", &[]).await.unwrap();
    assert_eq!(rows.iter().map(|row| row.get(0)).collect::<Vec<i32>>(), ordered, "each stored order was confirmed");
    assert!(rows.iter().all(|row| row.get(1)), "each order was shipped");
    assert_eq!(
        service.story().join(", "),
        "begin SIGTERM, start http, Ok http, start shipping, Ok shipping, start database, Ok database, exit 0"
    );
}

#[tokio::test]
async fn when_shipping_fails_the_service_stops_and_says_why() {
    let postgres = Postgres::start();
    let port = free_port();
    let mut command = command(example("axum_postgres"));
    let mut service = Service::start(command.env("DATABASE_URL", &postgres.url).env("PORT", port.to_string()));
    eventually("the service", || get(&format!("http://127.0.0.1:{port}/health")));
    let (client, connection) = connect(&postgres.url, NoTls).await.unwrap();
    tokio::spawn(connection);
    client.batch_execute("alter table orders drop column shipped").await.unwrap();

    request("POST", &format!("http://127.0.0.1:{port}/orders"), &[], b"").unwrap();
    assert_eq!(service.process.wait().status, 1);
    assert_eq!(service.findings(), ["task-failed:shipping"]);
    assert!(service.message().contains("does not exist"), "{}", service.message());
}

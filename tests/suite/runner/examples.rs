//! The examples, as their readers would run them.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use deadpool_postgres::tokio_postgres::{NoTls, connect};
use nix::sys::signal::Signal;

use super::service::Service;
use crate::support::{Postgres, command, eventually, example, free_port, get, request};

fn cascade(fault: Option<&str>) -> (Service, String) {
    let service = Service::start(command(example("cascade")).args(fault).env("PORT", "0"));
    let address = service.process.wait_for("listening on");
    (service, address)
}

#[test]
fn the_cascade_stops_in_layers_with_a_request_a_subscriber_and_a_task_in_flight() {
    let (mut service, address) = cascade(None);
    assert_eq!(get(&format!("http://{address}/health")).unwrap().status, 200);
    assert!(
        request("POST", &format!("http://{address}/reload"), &[], b"").unwrap().body.starts_with("3 of 3 steps ok")
    );
    let mut subscriber = TcpStream::connect(&address).unwrap();
    subscriber.write_all(b"GET /events HTTP/1.1\r\nhost: test\r\n\r\n").unwrap();
    subscriber.read_exact(&mut [0]).unwrap();
    let slow = std::thread::spawn(move || get(&format!("http://{address}/slow?ms=700")));
    service.process.wait_for("request for");

    let ended = service.process.terminate();
    assert_eq!((ended.status, slow.join().unwrap().unwrap().status), (0, 200));
    assert!(ended.stdout.contains("database closed after flushing 1 rows"), "{ended:?}");
    assert!(std::io::read_to_string(subscriber).unwrap().ends_with("data: goodbye\n\n\r\n0\r\n\r\n"));

    let report = service.report();
    assert_eq!((report.outcome.as_str(), &report.findings[..]), ("clean", &[][..]));
    let mut layers: Vec<&str> = report.steps.iter().map(|step| step.component.split('/').next().unwrap()).collect();
    layers.dedup();
    assert_eq!(layers.join(" "), "turns subagents remote-agents monitors timers caches plugins http tasks database");
}

#[test]
fn each_fault_of_the_cascade_is_named_and_the_database_still_closes_once() {
    let cases = [
        ("hang", "dispose-timeout", "plugins/weather/client (examples/cascade.rs:"),
        ("block", "dispose-timeout", "may still be running"),
        ("panic", "dispose-failed", "panicked: the session is already closed"),
        ("second-owner", "multiple-owners", "examples/cascade.rs:"),
    ];
    let services = cases.map(|(fault, ..)| cascade(Some(fault)).0);
    services.iter().for_each(|service| service.process.signal(Signal::SIGTERM));

    for ((fault, code, words), mut service) in cases.into_iter().zip(services) {
        let ended = service.process.wait();
        assert_eq!((ended.status, ended.stdout.matches("database closed").count()), (0, 1), "{fault}");
        let report = service.report();
        let [finding] = &report.findings[..] else { panic!("{fault}: {report:#?}") };
        assert!(finding.code == code && finding.message.contains(words), "{fault}: {finding:?}");
        assert_eq!(finding.message.matches("examples/cascade.rs:").count(), 1 + usize::from(fault == "second-owner"));
        let database: Vec<_> = report.steps.iter().filter(|step| step.component == "database").collect();
        assert_eq!((database.len(), database[0].outcome.as_str()), (1, "ok"), "{fault}");
        assert_eq!(report.steps.last(), Some(database[0]), "{fault}");
    }
}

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

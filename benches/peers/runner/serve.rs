//! The processor time that a server spends on a request to a handler that does nothing.

use std::time::Duration;

use axum::Router;
use axum::routing::get;
use lastgasp::Runner;
use nix::unistd::Pid;
use tokio::net::TcpListener;

use super::{RUNTIMES, child, faults};
use crate::load::drive;
use crate::support::Running;
use crate::table::{row, side_by_side};

const CONNECTIONS: usize = 16;
const REQUESTS: usize = 4000;

pub fn processor_time() {
    let directory = tempfile::tempdir().unwrap();
    let [ours, theirs] = ["ours", "axum"].map(|side| Running::start(&mut child(&directory, &["server", side])));
    let figures = side_by_side(101, || micros_for_a_request(&ours), || micros_for_a_request(&theirs));
    row("Runner::serve: processor time for a request", figures, "µs", "axum::serve", Some(1.02));
}

fn micros_for_a_request(server: &Running) -> f64 {
    let address = server.wait_for("listening on");
    let request = "GET /orders/17 HTTP/1.1\r\nhost: localhost\r\naccept: */*\r\nuser-agent: bench\r\n\r\n";
    let before = time_on_processors(server.pid());
    drive(&address, CONNECTIONS, REQUESTS, |_| vec![request.to_owned()]);
    (time_on_processors(server.pid()) - before).as_secs_f64() * 1e6 / REQUESTS as f64
}

fn time_on_processors(pid: Pid) -> Duration {
    nix::time::clock_getcpuclockid(pid).unwrap().now().unwrap().into()
}

pub fn server(side: &str) {
    faults::runtime(RUNTIMES[0]).block_on(async {
        let app = Router::new().route("/orders/{id}", get(async || "shipped"));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        println!("listening on {}", listener.local_addr().unwrap());
        if side == "ours" {
            let runner = Runner::start().unwrap();
            runner.serve(listener, app).unwrap();
            runner.wait().await;
        } else {
            axum::serve(listener, app).await.unwrap();
        }
    });
}

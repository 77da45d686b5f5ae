//! `Runner::serve` beside `axum::serve`.

use axum::Router;
use axum::routing::get;
use lastgasp::Runner;
use nix::unistd::Pid;
use tokio::net::TcpListener;

use super::{RUNTIMES, child, faults};
use crate::requests::{Server, micros_a_request};
use crate::support::Running;
use crate::table::row;

pub fn processor_time() {
    let directory = tempfile::tempdir().unwrap();
    let start = |side| Axum(Running::start(&mut child(&directory, &["server", side])));
    let figures = micros_a_request(|| ["ours", "axum"].map(start));
    row("Runner::serve: processor time for a request", figures, "µs", "axum::serve", Some(1.02));
}

struct Axum(Running);

impl Server for Axum {
    const CONNECTIONS: usize = 16;
    const REQUESTS_A_TURN: usize = 4000;
    const TURNS_TO_WARM_UP: usize = 1;

    fn pid(&self) -> Pid {
        self.0.pid()
    }

    fn address(&self) -> String {
        self.0.wait_for("listening on")
    }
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

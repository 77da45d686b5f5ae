//! An actix-web server under the runner. With an argument, actix keeps its own handling of the signals.

use std::time::Duration;

use actix_web::{App, HttpServer, web};
use lastgasp::{Phase, Runner, Summary};

async fn slow() -> &'static str {
    println!("arrived");
    tokio::time::sleep(Duration::from_millis(500)).await;
    println!("answered");
    "whole"
}

#[tokio::main]
async fn main() -> Summary {
    Runner::run(async |runner| {
        runner.step(Phase::RESOURCES, "database").dispose(async || println!("database closed"))?;
        let server = HttpServer::new(|| App::new().route("/", web::get().to(slow))).workers(1).bind("127.0.0.1:0")?;
        let address = server.addrs()[0];
        let http = runner.step(Phase::TRAFFIC, "http");
        if std::env::args().nth(1).is_some() {
            http.spawn(|_| server.run())?;
        } else {
            http.spawn(|stop| server.shutdown_signal(stop.cancelled_owned()).run())?;
        }
        println!("{address}");
        Ok(())
    })
    .await
}

//! A gRPC server under the runner.

use lastgasp::{Phase, Runner, Summary};
use tokio::net::TcpListener;
use tonic::service::Routes;

#[tokio::main]
async fn main() -> Summary {
    Runner::run(async |runner| {
        let (_reporter, health) = tonic_health::server::health_reporter();
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let address = listener.local_addr()?;
        let grpc = runner.step(Phase::TRAFFIC, "grpc").timeout(std::time::Duration::from_secs(1));
        grpc.serve(listener, Routes::new(health).prepare())?;
        println!("{address}");
        Ok(())
    })
    .await
}

//! Steps that wait for ever, in an optimised build with line tables. Each marked line must be named.

use std::time::Duration;

use lastgasp::{Phase, Runner, Summary};

async fn flush_offsets() {
    let (_broker, acknowledged) = tokio::sync::oneshot::channel::<()>();
    let _ = acknowledged.await; // named
}

fn sync_to_disk() {
    std::thread::sleep(Duration::from_secs(600)); // named
    println!("synced");
}

#[tokio::main]
async fn main() -> Summary {
    Runner::run(async |runner| {
        let step = |name| runner.step(Phase::WORKERS, name).timeout(Duration::from_secs(2));
        step("offsets").dispose(flush_offsets)?;
        step("disk").dispose_blocking(sync_to_disk)?;
        step("poller").spawn(async |_| {
            tokio::time::sleep(Duration::from_secs(600)).await; // named
        })?;
        println!("ready");
        Ok(())
    })
    .await
}

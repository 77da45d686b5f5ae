//! Ways for a dispose to hang. The benchmark gives the same ones to the peers.

use std::time::Duration;

/// The faults that block a thread for good.
pub const BLOCKING: [&str; 5] =
    ["blocks", "blocks-after-await", "blocks-the-runtime", "holds-stderr", "awaits-spawn-blocking"];

fn block() {
    std::thread::sleep(Duration::MAX);
}

pub async fn commit(fault: &str) {
    match fault {
        "blocks" => block(),
        "blocks-after-await" => {
            tokio::time::sleep(Duration::from_millis(20)).await;
            block();
        }
        "blocks-the-runtime" => {
            let workers = tokio::runtime::Handle::current().metrics().num_workers();
            (0..workers).for_each(|_| drop(tokio::spawn(async { block() })));
            std::future::pending().await
        }
        "holds-stderr" => {
            let _lock = std::io::stderr().lock();
            block();
        }
        "awaits-spawn-blocking" => tokio::task::spawn_blocking(block).await.unwrap(),
        other => panic!("no fault {other}"),
    }
}

pub fn runtime(flavor: &str) -> tokio::runtime::Runtime {
    let mut builder = match flavor {
        "current-thread" => tokio::runtime::Builder::new_current_thread(),
        "multi-thread" => tokio::runtime::Builder::new_multi_thread(),
        other => panic!("no runtime {other}"),
    };
    builder.worker_threads(2).enable_all().build().unwrap()
}

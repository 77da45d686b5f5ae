//! Reloads a plugin many times, in a process that does nothing else.

use std::sync::Arc;
use std::time::Duration;

use lastgasp::{Error, Phase, Runner};

use crate::heap;

/// Prints the hooks, tasks, journal bytes and heap bytes after a hundred reloads, and again after ten thousand more.
pub async fn reload(runner: &Runner) -> Result<(), Error> {
    let plugins = runner.scope(Phase::WORKERS, "plugins")?;
    let shared = plugins.child("shared")?.step("client").dispose(async || {})?;
    let hooks = Arc::new(());
    for reloads in [100, 10_000] {
        for _ in 0..reloads {
            let (plugin, listener, hook) = (plugins.child("weather")?, hooks.clone(), hooks.clone());
            plugin.set_timeout(Duration::from_secs(60));
            plugin.on_dispose(move |_| _ = Arc::strong_count(&listener))?;
            plugin.step("poller").spawn(async |stop| stop.cancelled().await)?.uses(&shared)?;
            plugin.child("alerts")?.step("hook").timeout(Duration::from_secs(60)).dispose(async || drop(hook))?;
            assert!(plugin.stop().await.is_clean());
        }
        let tasks = tokio::runtime::Handle::current().metrics().num_alive_tasks();
        let journal = std::fs::metadata(std::env::var("LASTGASP_JOURNAL").unwrap()).unwrap().len();
        println!("after {reloads}: {} {tasks} {journal} {}", Arc::strong_count(&hooks) - 1, heap::in_use());
    }
    Ok(())
}

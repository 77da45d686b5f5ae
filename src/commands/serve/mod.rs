//! `lastgasp serve`: the hub, or with a directory to watch, the sidecar. Our own runner shuts it down.

mod arguments;
mod sidecar;

use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use etcetera::BaseStrategy;
use futures_util::FutureExt;
use futures_util::future::OptionFuture;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use sidecar::{Destination, Sidecar};
use tokio::time::{Instant, sleep, timeout_at};

pub use self::arguments::{DEFAULT_ADDRESS, ServeArguments};
use crate::delivery::Push;
use crate::hub::{Health, HttpState, Hub, Otlp, Role, StateDirectory, is_loopback, log};
use crate::{Phase, Runner};

/// The steps' timeouts, which add up to less than the 2 s that Kubernetes may leave a sidecar.
const JOURNALS_TIME: Duration = Duration::from_millis(1200);
const HTTP_TIME: Duration = Duration::from_millis(250);
const EXPORT_TIME: Duration = Duration::from_millis(250);

/// How long open shutdowns get to end after our own signal. It leaves time for a last look inside the step's timeout.
const OPEN_SHUTDOWNS_TIME: Duration = Duration::from_secs(1);
const POLL_STOPPING: Duration = Duration::from_millis(25);

/// Closing the store only tidies its log away, so being killed in the middle loses nothing.
const STORE_TIME: Duration = Duration::from_secs(3);

/// Only ever reached if a step hangs in spite of its timeout.
const DEADLINE: Duration = Duration::from_secs(10);

/// Where totals are kept.
#[derive(Debug)]
pub enum StateLocation {
    /// In this directory.
    In(PathBuf),
    /// In the user's state directory, or for a sidecar beside its journals.
    Default,
    InMemory,
}

/// What to serve.
#[derive(Debug)]
pub struct Options {
    /// Where totals are kept, unless journals are pushed on.
    pub state: StateLocation,
    /// A directory of journals to follow.
    pub watch: Option<PathBuf>,
    /// The hub to send those to.
    pub push: Option<Push>,
    /// How much longer to wait at the end, for open shutdowns and then for a scrape.
    pub linger: Duration,
    /// The silence after which a shutdown is lost.
    pub lost_after: Duration,
}

/// Serves on `listener` until SIGTERM or SIGINT. `on_ready` is called once requests are answered.
pub fn serve(
    (listener, address): (TcpListener, SocketAddr),
    options: Options,
    on_ready: impl FnOnce(&Runner),
) -> Result<()> {
    if options.watch.is_none() && !is_loopback(address) && Push::token().is_none() {
        bail!("a hub on {address} would be open to the network: set LASTGASP_TOKEN, or listen on 127.0.0.1");
    }
    // The usual soft limit of 1,024 descriptors is less than one large deploy needs.
    let _ = getrlimit(Resource::RLIMIT_NOFILE).and_then(|(_, hard)| setrlimit(Resource::RLIMIT_NOFILE, hard, hard));
    let builder =
        Runner::builder().ignore_environment().service("lastgasp").deadline(DEADLINE.saturating_add(options.linger));
    let runner = builder.in_order(Phase::TRAFFIC).in_order(Phase::RESOURCES).start()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        let watched = options.watch.as_deref();
        let health = Health::new(if watched.is_some() { Role::Sidecar } else { Role::Hub });
        watched.map(sidecar::prepare).transpose()?;
        let mut http = HttpState::new(address, health.clone());
        let mut otlp = None;
        let held_state;
        let destination = if let Some(push) = options.push {
            Destination::Hub(push)
        } else {
            otlp = Otlp::from_environment()?;
            held_state = options.state.take(watched)?;
            let hub = Hub::open(held_state.as_ref(), options.lost_after, otlp.as_ref(), health.clone())?;
            if let (StateLocation::Default, None, Some(directory)) = (&options.state, &held_state, watched) {
                hub.replay_as(sidecar::identity(directory)?).await?;
            }
            http.hub = Some(hub.clone());
            http.takes_journals = true;
            Destination::Store(hub)
        };
        let sidecar = watched.map(|directory| Sidecar::new(directory, destination, options.lost_after, health.clone()));
        let hub = http.hub.clone();
        plan(&runner, Services { http, listener, health, sidecar, otlp }, options.linger)?;
        on_ready(&runner);
        until_stopped(&runner, hub).await
    });
    runtime.shutdown_background();
    served
}

/// A hub with no store would stay ready and take nothing. Exiting has it restarted.
async fn until_stopped(runner: &Runner, hub: Option<Hub>) -> Result<()> {
    let has_died =
        OptionFuture::from(hub.as_ref().map(Hub::ended)).map(|ended| ended.is_some() && !runner.is_stopping());
    tokio::select! {
        summary = runner.wait() => {
            for failure in summary.failures() {
                log::warn(format_args!("stopped before {} had finished", failure.component));
            }
            Ok(())
        }
        true = has_died => bail!("the store's thread has died; what it had acknowledged is on disk"),
    }
}

struct Services {
    http: HttpState,
    listener: TcpListener,
    health: Health,
    sidecar: Option<Sidecar>,
    otlp: Option<Otlp>,
}

fn plan(runner: &Runner, services: Services, linger: Duration) -> Result<(), crate::Error> {
    let Services { http, listener, health, sidecar, otlp } = services;
    let http = Arc::new(http);
    let stopping = Arc::clone(&http.stopping);
    runner.step(Phase::READINESS, "readiness").dispose(async move || stopping.store(true, Ordering::Relaxed))?;
    let scraped = Arc::clone(&http);
    let following =
        runner.step(Phase::TRAFFIC, "the last journals and scrape").timeout(JOURNALS_TIME.saturating_add(linger));
    following.spawn(async move |stop| {
        let patience = OPEN_SHUTDOWNS_TIME.saturating_add(linger);
        let last_journals = OptionFuture::from(sidecar.map(|sidecar| sidecar.follow(&stop, patience)));
        let (stopped, _) = tokio::join!(stop.cancelled().map(|()| Instant::now()), last_journals);
        while health.has_open_shutdowns() && stopped.elapsed() < patience {
            sleep(POLL_STOPPING).await;
        }
        // Without a store, there are no final figures to wait for.
        if scraped.hub.is_some() {
            let _ = timeout_at(stopped + linger, scraped.next_scrape()).await;
        }
    })?;
    let hub = http.hub.clone();
    runner
        .step(Phase::TRAFFIC, "the requests in flight")
        .timeout(HTTP_TIME)
        .spawn(|stop| http.serve(listener, stop))?;
    let Some(hub) = hub else { return Ok(()) };
    if let Some(otlp) = otlp {
        runner
            .step(Phase::RESOURCES, "the export")
            .timeout(EXPORT_TIME)
            .spawn(|stop| otlp.export(hub.clone(), stop))?;
    }
    runner.step(Phase::RESOURCES, "the store").timeout(STORE_TIME).dispose(async move || hub.close().await).map(drop)
}

impl StateLocation {
    fn take(&self, watched: Option<&Path>) -> Result<Option<StateDirectory>> {
        let path = match (self, watched) {
            (Self::In(path), _) => path.clone(),
            // The totals then last as long as the journals.
            (Self::Default, Some(journals)) => {
                let in_memory = |error| log::warn(format_args!("{error:#}; totals are kept in memory"));
                return Ok(StateDirectory::take(&journals.join(".lastgasp")).map_err(in_memory).ok());
            }
            (Self::Default, None) => {
                let user = etcetera::choose_base_strategy().context("there is no home directory; pass --state-dir")?;
                user.state_dir().unwrap_or_else(|| user.data_dir()).join("lastgasp")
            }
            (Self::InMemory, _) => return Ok(None),
        };
        StateDirectory::take(&path).map(Some)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_store_thread_that_ends_before_the_signal_is_an_error() {
        let runner = Runner::builder().ignore_environment().embedded().start().unwrap();
        let hub = Hub::open(None, Duration::MAX, None, Health::new(Role::Hub)).unwrap();
        let (served, ()) = tokio::join!(until_stopped(&runner, Some(hub.clone())), hub.close());
        assert!(served.unwrap_err().to_string().contains("thread has died"));
        runner.shutdown().await;
    }
}

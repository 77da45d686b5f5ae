//! `lastgasp serve`: the hub, or with a directory to watch, the sidecar. Our own runner shuts it down.

mod arguments;
mod sidecar;

use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use etcetera::BaseStrategy;
use futures_util::FutureExt;
use futures_util::future::OptionFuture;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use sidecar::Sidecar;
use tokio::time::{Instant, timeout_at};

pub use self::arguments::{DEFAULT_ADDRESS, ServeArguments};
use crate::console::say;
use crate::delivery::Push;
use crate::hub::{Health, Hub, Otlp, Role, Site, StateDirectory, export_traces, is_loopback};
use crate::{Phase, Runner};

/// The steps' timeouts, which add up to less than the 2 s that Kubernetes may leave a sidecar.
const JOURNALS_TIME: Duration = Duration::from_millis(1200);
const HTTP_TIME: Duration = Duration::from_millis(250);
const TRACES_TIME: Duration = Duration::from_millis(250);

/// Closing the store only tidies its log away, so being killed in the middle loses nothing.
const STORE_TIME: Duration = Duration::from_secs(3);

/// Only ever reached if a step hangs in spite of its timeout.
const DEADLINE: Duration = Duration::from_secs(10);

/// Where totals are kept.
#[derive(Debug)]
pub enum State {
    /// In this directory.
    In(PathBuf),
    /// In the user's state directory, or for a sidecar beside its journals.
    Default,
    /// In memory.
    Passing,
}

/// What to serve.
#[derive(Debug)]
pub struct Options {
    /// Where totals are kept, unless journals are pushed on.
    pub state: State,
    /// A directory of journals to follow.
    pub watch: Option<PathBuf>,
    /// The hub to send those to.
    pub push: Option<Push>,
    /// How long to wait at the end for a scrape.
    pub linger: Duration,
    /// The silence after which a shutdown is lost.
    pub lost_after: Duration,
}

/// Serves on `listener` until SIGTERM or SIGINT. `on_ready` is called once requests are answered.
pub fn serve(
    (listener, address): (TcpListener, SocketAddr),
    options: Options,
    on_ready: impl FnOnce(&Runner),
) -> Result<(), String> {
    if options.watch.is_none() && !is_loopback(address) && Push::token().is_none() {
        return Err(format!(
            "a hub on {address} would be open to the network: set LASTGASP_TOKEN, or listen on 127.0.0.1"
        ));
    }
    // The usual soft limit of 1,024 descriptors is less than one large deploy needs.
    let _ = getrlimit(Resource::RLIMIT_NOFILE).and_then(|(_, hard)| setrlimit(Resource::RLIMIT_NOFILE, hard, hard));
    let builder =
        Runner::builder().ignore_environment().service("lastgasp").deadline(DEADLINE.saturating_add(options.linger));
    let runner =
        builder.in_order(Phase::TRAFFIC).in_order(Phase::RESOURCES).start().map_err(|error| error.to_string())?;
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|error| error.to_string())?;
    let served = runtime.block_on(async {
        let health = Health::new(if options.watch.is_some() { Role::Sidecar } else { Role::Hub });
        options.watch.as_deref().map(sidecar::prepare).transpose()?;
        let otlp = if options.push.is_some() { None } else { Otlp::from_environment()? };
        let state = if options.push.is_some() { None } else { options.state.take(options.watch.as_deref())? };
        let open = || Hub::open(state.as_ref(), options.lost_after, otlp.is_some(), health.clone());
        let hub = options.push.is_none().then(open).transpose()?;
        let sidecar =
            options.watch.as_deref().map(|directory| Sidecar::new(directory, &options, hub.clone(), health.clone()));
        let mut site = Site::new(address, health);
        (site.hub, site.takes_journals) = (hub, true);
        plan(&runner, site, listener, sidecar, otlp, options.linger).map_err(|error| error.to_string())?;
        on_ready(&runner);
        for failure in runner.wait().await.failures() {
            say(format_args!("stopped before {} had finished", failure.component));
        }
        Ok(())
    });
    runtime.shutdown_background();
    served
}

fn plan(
    runner: &Runner,
    site: Site,
    listener: TcpListener,
    sidecar: Option<Sidecar>,
    otlp: Option<Otlp>,
    linger: Duration,
) -> Result<(), crate::Error> {
    let (stopping, hub, site) = (Arc::clone(&site.stopping), site.hub.clone(), Arc::new(site));
    runner.step(Phase::READINESS, "readiness").dispose(async move || stopping.store(true, Ordering::Relaxed))?;
    // Without a store, there are no final figures to wait for.
    let scraped = hub.is_some().then(|| Arc::clone(&site));
    let following =
        runner.step(Phase::TRAFFIC, "the last journals and scrape").timeout(JOURNALS_TIME.saturating_add(linger));
    following.spawn(async move |stop| {
        let last_figures = OptionFuture::from(sidecar.map(|sidecar| sidecar.follow(&stop, linger)));
        let (stopped, _) = tokio::join!(stop.cancelled().map(|()| Instant::now()), last_figures);
        if let Some(site) = scraped {
            let _ = timeout_at(stopped + linger, site.next_scrape()).await;
        }
    })?;
    runner
        .step(Phase::TRAFFIC, "the requests in flight")
        .timeout(HTTP_TIME)
        .spawn(|stop| site.serve(listener, stop))?;
    let Some(hub) = hub else { return Ok(()) };
    if let Some(otlp) = otlp {
        let exporting = runner.step(Phase::RESOURCES, "the export of traces").timeout(TRACES_TIME);
        exporting.spawn(|stop| export_traces(hub.clone(), otlp, stop))?;
    }
    runner.step(Phase::RESOURCES, "the store").timeout(STORE_TIME).dispose(async move || hub.close().await).map(drop)
}

impl State {
    fn take(&self, watched: Option<&Path>) -> Result<Option<StateDirectory>, String> {
        let path = match (self, watched) {
            (Self::In(path), _) => path.clone(),
            // The totals then last as long as the journals. Counting those afresh would fire their alerts again.
            (Self::Default, Some(journals)) => {
                let in_memory = |error| say(format_args!("{error}; totals are kept in memory, and start afresh"));
                return Ok(StateDirectory::take(&journals.join(".lastgasp")).map_err(in_memory).ok());
            }
            (Self::Default, None) => {
                let user =
                    etcetera::choose_base_strategy().map_err(|_| "there is no home directory; pass --state-dir")?;
                user.state_dir().unwrap_or_else(|| user.data_dir()).join("lastgasp")
            }
            (Self::Passing, _) => return Ok(None),
        };
        StateDirectory::take(&path).map(Some)
    }
}

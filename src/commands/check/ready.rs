//! Waits until the app has started.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use anyhow::anyhow;
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep, timeout};

use super::CheckArguments;
use super::connection::Client;
use crate::supervisor::{is_app_busy, listening, resident_pages};
use crate::timeline::span;

const POLL: Duration = Duration::from_millis(20);

/// A readiness request that waits longer than this is sent again.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(2);

/// An app that accepts connections, or an `--exercise`, has started once it has been idle for this long.
const MOMENT: Duration = Duration::from_millis(60);

/// An app that listens on no port has started once it has been idle for this long.
const IDLE: Duration = Duration::from_secs(1);

/// One that is never idle, such as a busy worker, is taken to have started after this long.
const BUSY: Duration = Duration::from_secs(5);

/// A busy app whose memory is still growing gets this much longer after each growth.
const GROWTH_PAUSE: Duration = Duration::from_secs(2);

/// On a crowded machine one look can take longer than `MOMENT`, and miss a process that has just forked.
const MIN_IDLE_LOOKS: u32 = 3;

/// A port that no request goes to, and on which the app accepts nothing for this long, is not waited for.
const SIDE_PORT_PATIENCE: Duration = Duration::from_secs(15);

pub(super) async fn wait(arguments: &CheckArguments) -> anyhow::Result<()> {
    let mut problem = String::new();
    let ready = async {
        match arguments.readiness() {
            Some(client) => by_asking(&client, &mut problem).await,
            None => by_watching(arguments, &mut problem).await,
        }
    };
    let waited = timeout(arguments.ready_timeout, ready).await;
    waited
        .map_err(|_| anyhow!("the app was not ready after {} ({problem})", span(arguments.ready_timeout.as_secs_f64())))
}

async fn by_asking(client: &Client, problem: &mut String) {
    *problem = "--ready gave no answer".to_owned();
    loop {
        match timeout(ANSWER_TIMEOUT, client.ask_readiness()).await {
            Ok(Ok(())) => return,
            Ok(Err(answer)) => *problem = format!("--ready gave: {answer}"),
            Err(_) => *problem = "--ready gave no answer".to_owned(),
        }
        sleep(POLL).await;
    }
}

async fn by_watching(arguments: &CheckArguments, problem: &mut String) {
    *problem = "it listens on no port".to_owned();
    let ports: Vec<u16> = arguments.request.iter().chain(&arguments.load).map(|target| target.port()).collect();
    let mut addresses = listening_addresses(&ports, arguments.ready_timeout / 2).await;
    if addresses.is_empty() {
        return;
    }
    let takes_requests = addresses.iter().any(|address| ports.contains(&address.port()));
    addresses.retain(|address| !takes_requests || ports.contains(&address.port()));

    // Tomcat and gunicorn open their ports first, and load the app afterwards.
    let accepting = async {
        for address in addresses {
            *problem = format!("it listens on port {} but accepts no connection", address.port());
            until_accepting(address).await;
        }
    };
    let _ = timeout(if takes_requests { Duration::MAX } else { SIDE_PORT_PATIENCE }, accepting).await;
    // Many set their signal handler last of all.
    *problem = "it was still busy".to_owned();
    until_quiet(is_app_busy).await;
}

/// Where the app listens, once it has opened `ports` or has come to rest. Empty for an app with no port.
async fn listening_addresses(ports: &[u16], longest_loading: Duration) -> Vec<SocketAddr> {
    let started = Instant::now();
    let mut rest = Rest::new();
    let mut most_pages = 0;
    loop {
        // A JVM may be busy for a long time before it listens, but unlike a busy worker it is still growing.
        let pages = resident_pages();
        if pages > most_pages && started.elapsed() < longest_loading {
            most_pages = pages;
            rest.give_up = rest.give_up.max(Instant::now() + GROWTH_PAUSE);
        }
        let addresses: Vec<_> = listening().iter().map(|socket| socket.address).collect();
        let has_settled = rest.has_lasted(IDLE, is_app_busy());
        // The first port may be a debugger's or a metrics server's, and the requests' port a proxy's.
        let has_all = ports.iter().all(|&port| addresses.iter().any(|address| address.port() == port));
        let is_done = if addresses.is_empty() { has_settled && ports.is_empty() } else { has_all || has_settled };
        if is_done {
            return addresses;
        }
        sleep(POLL).await;
    }
}

/// Makes an empty connection, and waits until the app has taken it from the kernel's queue.
async fn until_accepting(address: SocketAddr) {
    let host = match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        host => host,
    };
    // A socket for all IPv6 addresses takes IPv4 too, which may be all that a container has.
    let hosts = [host, Ipv4Addr::LOCALHOST.into()];
    let hosts = if address.ip() == Ipv6Addr::UNSPECIFIED { &hosts[..] } else { &hosts[..1] };
    let candidates: Vec<_> = hosts.iter().map(|&host| SocketAddr::new(host, address.port())).collect();
    let _connection = TcpStream::connect(&candidates[..]).await;
    while listening().iter().any(|socket| socket.address == address && socket.has_queue) {
        sleep(POLL).await;
    }
}

/// Waits until processes have been idle for a moment, or seem never to be.
pub(super) async fn until_quiet(is_busy: impl Fn() -> bool) {
    let mut rest = Rest::new();
    while !rest.has_lasted(MOMENT, is_busy()) {
        sleep(POLL).await;
    }
}

/// How long processes have been idle.
struct Rest {
    last_busy: Instant,
    idle_looks: u32,
    /// When to stop waiting for processes that are never idle.
    give_up: Instant,
}

impl Rest {
    fn new() -> Self {
        Self { last_busy: Instant::now(), idle_looks: 0, give_up: Instant::now() + BUSY }
    }

    fn has_lasted(&mut self, time: Duration, is_busy: bool) -> bool {
        self.idle_looks += 1;
        if is_busy {
            self.last_busy = Instant::now();
            self.idle_looks = 0;
        }
        self.last_busy.elapsed() >= time && self.idle_looks >= MIN_IDLE_LOOKS || Instant::now() > self.give_up
    }
}

//! Accepts connections, and bounds how many there are and how long each may take.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use socket2::{Domain, Socket, Type};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::HttpState;

/// Room for a fleet of 2,000 that stops at once. Further ones wait in the kernel's backlog, which is as long.
const MAX_CONNECTIONS: u32 = 4096;

/// For a request's head, and so also for a connection that is idle.
const HEAD_TIMEOUT: Duration = Duration::from_secs(10);

/// For an answer that the client does not read.
#[cfg(target_os = "linux")]
const UNREAD_TIMEOUT: Duration = Duration::from_secs(10);

/// Bounds a head's size, and what each connection buffers, to about this.
const BUFFER_BYTES: usize = 32 << 10;

/// After this a connection is asked to close, and after as long again it is cut: that ends a reader that barely reads.
const LIFETIME: Duration = Duration::from_secs(60);

/// Running out of descriptors is cured only by time.
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(50);

/// Takes `address`, which is `HOST:PORT`, or `:PORT` for every interface. Gives the address that was bound.
pub fn bind(address: &str) -> anyhow::Result<(std::net::TcpListener, SocketAddr)> {
    let listen = || -> io::Result<_> {
        let whole = if address.starts_with(':') { format!("0.0.0.0{address}") } else { address.to_owned() };
        let address =
            whole.to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6).ok_or(io::ErrorKind::AddrNotAvailable)?;
        let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
        socket.set_reuse_address(true)?;
        socket.set_nonblocking(true)?;
        socket.set_tcp_nodelay(true)?;
        #[cfg(target_os = "linux")]
        socket.set_tcp_user_timeout(Some(UNREAD_TIMEOUT))?;
        socket.bind(&address.into())?;
        socket.listen(MAX_CONNECTIONS as i32)?;
        let listener = std::net::TcpListener::from(socket);
        listener.local_addr().map(|bound| (listener, bound))
    };
    listen().with_context(|| format!("cannot listen on {address}"))
}

impl HttpState {
    /// Serves until `stop`, then finishes the requests in flight. The caller bounds how long that takes.
    pub async fn serve(self: Arc<Self>, listener: std::net::TcpListener, stop: CancellationToken) -> io::Result<()> {
        let listener = TcpListener::from_std(listener)?;
        let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS as usize));
        let router = self.router();
        let accept = async {
            while let Ok(slot) = Arc::clone(&slots).acquire_owned().await {
                let Ok((stream, _)) = listener.accept().await else {
                    sleep(PAUSE_AFTER_ERROR).await;
                    continue;
                };
                let conversation = converse(router.clone(), stream, stop.child_token());
                tokio::spawn(async move {
                    conversation.await;
                    drop(slot);
                });
            }
        };
        stop.run_until_cancelled(accept).await;
        drop(listener);
        let _ = slots.acquire_many(MAX_CONNECTIONS).await;
        Ok(())
    }
}

async fn converse(router: Router, stream: TcpStream, stop: CancellationToken) {
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(BUFFER_BYTES).half_close(true);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)));
    if timeout(LIFETIME, stop.run_until_cancelled(connection.as_mut())).await.ok().flatten().is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = timeout(LIFETIME, connection).await;
    }
}

//! Knows whether a connection is in use, which hyper does not tell.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::Instant;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::Draining;
use crate::runner::roster::Listed;

/// The drain waits until this is dropped.
pub struct Activity {
    requests: Mutex<Requests>,
    /// The client has yet to take what was last written.
    backed_up: AtomicBool,
    /// A request has come over HTTP/2.
    pub is_http2: AtomicBool,
    _presence: TaskTrackerToken,
}

struct Requests {
    in_flight: usize,
    last_change: Instant,
    /// The request that took the socket over.
    upgrade: Option<Listed>,
    /// HTTP/2 streams that were upgraded. Nothing tells when one ends, so only the client's close does.
    has_tunnels: bool,
}

/// A request, until its response has been handed over whole.
pub struct OpenRequest {
    name: Option<Listed>,
    activity: Arc<Activity>,
}

impl Activity {
    pub fn new(presence: TaskTrackerToken) -> Self {
        let requests = Requests { in_flight: 0, last_change: Instant::now(), upgrade: None, has_tunnels: false };
        Self { requests: Mutex::new(requests), backed_up: false.into(), is_http2: false.into(), _presence: presence }
    }

    pub fn request(self: Arc<Self>, name: Listed) -> OpenRequest {
        self.lock().in_flight += 1;
        OpenRequest { name: Some(name), activity: self }
    }

    /// When the connection was accepted, or last finished a response, or was last heard from while closing.
    pub fn last(&self) -> Instant {
        self.lock().last_change
    }

    pub fn is_busy(&self) -> bool {
        let requests = self.lock();
        requests.in_flight > 0 || requests.has_tunnels || self.backed_up.load(Relaxed)
    }

    fn lock(&self) -> MutexGuard<'_, Requests> {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl OpenRequest {
    /// Keeps the request's name on the roster for as long as the socket lives.
    pub fn outlive_response(&mut self, takes_socket: bool) {
        let mut requests = self.activity.lock();
        requests.upgrade = self.name.take();
        requests.has_tunnels |= !takes_socket;
    }
}

impl Drop for OpenRequest {
    fn drop(&mut self) {
        let mut requests = self.activity.lock();
        requests.in_flight -= 1;
        requests.last_change = Instant::now();
    }
}

pub struct Socket {
    pub stream: TcpStream,
    pub activity: Arc<Activity>,
    pub draining: Draining,
}

impl Socket {
    /// An HTTP/2 client acknowledges a response as it reads. A closed socket would answer that with a reset, which
    /// destroys what is still on its way, so this one stays open until the client closes or falls silent.
    fn poll_client_gone(&mut self, context: &mut Context) -> Poll<()> {
        let mut discarded = [0; 1024];
        loop {
            let mut buffer = ReadBuf::new(&mut discarded);
            if ready!(Pin::new(&mut self.stream).poll_read(context, &mut buffer)).is_err() || buffer.filled().is_empty()
            {
                return Poll::Ready(());
            }
            self.activity.lock().last_change = Instant::now();
        }
    }
}

impl AsyncRead for Socket {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        parts: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write_vectored(context, parts);
        self.activity.backed_up.store(written.is_pending(), Relaxed);
        written
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        ready!(Pin::new(&mut self.stream).poll_shutdown(context))?;
        // Only the drain bounds this wait.
        if self.activity.is_http2.load(Relaxed) && self.draining.has_begun() {
            ready!(self.poll_client_gone(context));
        }
        Poll::Ready(Ok(()))
    }
}

//! The kinds of listener that a server takes.

use std::io;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream, UnixListener, UnixStream};

/// What [`Runner::serve`](crate::Runner::serve) listens on: tokio's `TcpListener` or `UnixListener`.
pub trait ServerSocket: Accept {}

impl ServerSocket for TcpListener {}
impl ServerSocket for UnixListener {}

pub trait Accept: Send + Sync + 'static {
    type Stream: AsyncRead + AsyncWrite + Unpin + Send + 'static;
    type Peer: Clone + Send + Sync + 'static;

    fn poll_client(&self, context: &mut Context) -> Poll<io::Result<(Self::Stream, Self::Peer)>>;

    /// The clients that wait now. It asks the kernel, as the runtime may not have heard of them yet.
    fn into_backlog(self) -> io::Result<impl Iterator<Item = (Self::Stream, Self::Peer)>>;
}

impl Accept for TcpListener {
    type Stream = TcpStream;
    type Peer = std::net::SocketAddr;

    fn poll_client(&self, context: &mut Context) -> Poll<io::Result<(TcpStream, Self::Peer)>> {
        self.poll_accept(context).map_ok(|(stream, peer)| {
            let _ = stream.set_nodelay(true);
            (stream, peer)
        })
    }

    fn into_backlog(self) -> io::Result<impl Iterator<Item = (TcpStream, Self::Peer)>> {
        let listener = self.into_std()?;
        Ok(std::iter::from_fn(move || listener.accept().ok()).filter_map(|(stream, peer)| {
            stream.set_nonblocking(true).ok()?;
            let _ = stream.set_nodelay(true);
            Some((TcpStream::from_std(stream).ok()?, peer))
        }))
    }
}

impl Accept for UnixListener {
    type Stream = UnixStream;
    type Peer = tokio::net::unix::SocketAddr;

    fn poll_client(&self, context: &mut Context) -> Poll<io::Result<(UnixStream, Self::Peer)>> {
        self.poll_accept(context)
    }

    fn into_backlog(self) -> io::Result<impl Iterator<Item = (UnixStream, Self::Peer)>> {
        let listener = self.into_std()?;
        Ok(std::iter::from_fn(move || listener.accept().ok()).filter_map(|(stream, peer)| {
            stream.set_nonblocking(true).ok()?;
            Some((UnixStream::from_std(stream).ok()?, peer.into()))
        }))
    }
}

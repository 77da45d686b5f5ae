//! A client's socket, which notes how it is used.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::activity::Activity;

/// Up to this size, copying a head and a body together costs less than the kernel's longer path for `writev`.
const SMALL_WRITE_BYTES: usize = 2048;

pub struct Socket<S> {
    pub stream: S,
    pub activity: Arc<Activity>,
    pub joined: Vec<u8>,
}

impl<S: AsyncRead + Unpin> Socket<S> {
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
            self.activity.note_sign_of_life();
        }
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for Socket<S> {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin> AsyncWrite for Socket<S> {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        parts: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        let Self { stream, joined, .. } = &mut *self;
        let written = if parts.iter().map(|part| part.len()).sum::<usize>() <= SMALL_WRITE_BYTES {
            joined.clear();
            parts.iter().for_each(|part| joined.extend_from_slice(part));
            Pin::new(stream).poll_write(context, joined)
        } else {
            Pin::new(stream).poll_write_vectored(context, parts)
        };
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
        if self.activity.is_http2.load(Relaxed) && self.activity.server.is_draining() {
            ready!(self.poll_client_gone(context));
        }
        Poll::Ready(Ok(()))
    }
}

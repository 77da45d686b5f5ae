//! A response body that keeps its request in flight, and may end at the drain.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::{Buf, Bytes};
use futures_util::FutureExt;
use futures_util::future::Fuse;
use hyper::body::{Body, Frame, SizeHint};
use tokio_util::sync::WaitForCancellationFutureOwned;

use super::Draining;
use super::socket::OpenRequest;
use crate::runner::dispose::BoxError;

/// HTTP/2 buffers a frame of any size. In pieces, a large body stays in flight until a slow client has nearly all of it.
const PIECE_BYTES: usize = 16 << 10;

/// An event stream may still send this many frames that are ready at the drain, such as a goodbye.
const LAST_FRAMES: u8 = 64;

pub struct Watched<B> {
    body: Pin<Box<B>>,
    rest: Bytes,
    drain: Option<Pin<Box<Fuse<WaitForCancellationFutureOwned>>>>,
    /// Counts down once the drain has begun.
    frames_left: Option<u8>,
    _request: OpenRequest,
}

impl<B> Watched<B> {
    pub fn new(body: B, request: OpenRequest, ends_at: Option<Draining>) -> Self {
        let drain = ends_at.map(|draining| Box::pin(draining.0.cancelled_owned().fuse()));
        Self { body: Box::pin(body), rest: Bytes::new(), drain, frames_left: None, _request: request }
    }
}

impl<B: Body<Error: Into<BoxError>>> Body for Watched<B> {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        if self.rest.is_empty() {
            if self.drain.as_mut().is_some_and(|drain| drain.poll_unpin(context).is_ready()) {
                self.frames_left = Some(LAST_FRAMES);
            }
            let polled = self.body.as_mut().poll_frame(context);
            match &mut self.frames_left {
                Some(left) if *left == 0 || polled.is_pending() => return Poll::Ready(None),
                Some(left) => *left -= 1,
                None => {}
            }
            let Some(frame) = ready!(polled).transpose().map_err(Into::into)? else { return Poll::Ready(None) };
            match frame.map_data(|mut data| data.copy_to_bytes(data.remaining())).into_data() {
                Ok(data) => self.rest = data,
                Err(trailers) => return Poll::Ready(Some(Ok(trailers))),
            }
        }
        let length = self.rest.len().min(PIECE_BYTES);
        Poll::Ready(Some(Ok(Frame::data(self.rest.split_to(length)))))
    }

    fn is_end_stream(&self) -> bool {
        self.rest.is_empty() && self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        let (inner, rest, mut hint) = (self.body.size_hint(), self.rest.len() as u64, SizeHint::new());
        hint.set_lower(inner.lower().saturating_add(rest));
        inner.upper().inspect(|upper| hint.set_upper(upper.saturating_add(rest)));
        hint
    }
}

//! A response body that keeps its request in flight, and may end at the drain.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::{Buf, Bytes};
use hyper::StatusCode;
use hyper::body::{Body, Frame, SizeHint};

use super::activity::{OpenRequest, Served};
use super::draining::LastWords;
use crate::runner::dispose::{BoxError, describe};

/// HTTP/2 buffers a frame of any size. In pieces, a large body stays in flight until a slow client has nearly all of it.
const PIECE_BYTES: usize = 16 << 10;

pin_project_lite::pin_project! {
    pub struct ResponseBody<B> {
        #[pin]
        body: B,
        rest: Bytes,
        status: StatusCode,
        // hyper drops a body as soon as it has the length that the head declares.
        declared_left: Option<u64>,
        last_words: Option<Box<LastWords>>,
        request: OpenRequest,
    }
}

impl<B: Body> ResponseBody<B> {
    pub fn new(
        body: B,
        status: StatusCode,
        length: Option<u64>,
        mut request: OpenRequest,
        last_words: Option<Box<LastWords>>,
    ) -> Self {
        if length == Some(0) || body.is_end_stream() {
            answered(&mut request, status);
        }
        Self { body, rest: Bytes::new(), status, declared_left: length, last_words, request }
    }
}

fn answered(request: &mut OpenRequest, status: StatusCode) {
    if matches!(request.fate, Served::Unfinished) {
        request.fate = Served::Answered(status);
    }
}

impl<B: Body<Error: Into<BoxError>>> Body for ResponseBody<B> {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        let mut this = self.project();
        if this.rest.is_empty() {
            let mut polled = this.body.as_mut().poll_frame(context);
            if let Some(last_words) = this.last_words {
                polled = last_words.limit(polled, context);
            }
            let frame = match ready!(polled) {
                Some(Ok(frame)) => frame.map_data(|mut data| data.copy_to_bytes(data.remaining())),
                Some(Err(error)) => {
                    let error = error.into();
                    this.request.fate = Served::Failed(describe(&*error));
                    return Poll::Ready(Some(Err(error)));
                }
                None => {
                    answered(this.request, *this.status);
                    return Poll::Ready(None);
                }
            };
            match frame.into_data() {
                Ok(data) => *this.rest = data,
                Err(trailers) => {
                    answered(this.request, *this.status);
                    return Poll::Ready(Some(Ok(trailers)));
                }
            }
        }
        let piece =
            if this.rest.len() > PIECE_BYTES { this.rest.split_to(PIECE_BYTES) } else { std::mem::take(this.rest) };
        *this.declared_left = this.declared_left.map(|left| left.saturating_sub(piece.len() as u64));
        if *this.declared_left == Some(0) || this.rest.is_empty() && this.body.is_end_stream() {
            answered(this.request, *this.status);
        }
        Poll::Ready(Some(Ok(Frame::data(piece))))
    }

    fn is_end_stream(&self) -> bool {
        self.rest.is_empty() && self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        let inner = self.body.size_hint();
        let rest = self.rest.len() as u64;
        let mut hint = SizeHint::new();
        hint.set_lower(inner.lower().saturating_add(rest));
        inner.upper().inspect(|upper| hint.set_upper(upper.saturating_add(rest)));
        hint
    }
}

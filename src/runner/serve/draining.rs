//! Tells streams and WebSockets to end.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::{FutureExt, Stream, StreamExt, future, stream};
use tokio::sync::mpsc;
use tokio::time::{Sleep, sleep};
use tokio_util::sync::{CancellationToken, WaitForCancellationFutureOwned};

/// What a producer may still send after the drain has begun.
const LAST_MESSAGES: u8 = 16;
const LAST_MESSAGES_TIME: Duration = Duration::from_millis(100);

/// Says when a server's drain has begun. Every request has one as an extension: in axum, `Extension<Draining>`.
///
/// The drain waits for a WebSocket until its handler drops it, so a handler should select on [`wait`](Self::wait),
/// send a close frame and return.
#[derive(Clone, Debug)]
pub struct Draining(pub(super) Arc<CancellationToken>);

impl Draining {
    /// Whether the drain has begun.
    pub fn has_begun(&self) -> bool {
        self.0.is_cancelled()
    }

    /// Completes when the drain begins, or at once if it has. It is safe to cancel.
    pub fn wait(&self) -> impl Future<Output = ()> + Send + use<> {
        CancellationToken::clone(&self.0).cancelled_owned()
    }

    /// A stream of what `producer` sends, which ends when the producer returns or the drain begins.
    ///
    /// From the drain on, the producer has 100 ms for up to 16 last messages. It learns of that from [`wait`](Self::wait).
    ///
    /// The producer runs inside the stream and not in a task. So it is dropped with the stream, when the client goes.
    ///
    /// ```
    /// use axum::{Extension, response::IntoResponse, response::sse::{Event, Sse}};
    /// use futures_util::StreamExt;
    ///
    /// async fn ticks(Extension(draining): Extension<lastgasp::Draining>) -> impl IntoResponse {
    ///     let drain = draining.wait();
    ///     let ticks = draining.stream(async |events| {
    ///         let tick = async {
    ///             while events.send(Event::default().data("tick")).await.is_ok() {
    ///                 tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    ///             }
    ///         };
    ///         tokio::select! {
    ///             () = tick => {}
    ///             () = drain => drop(events.send(Event::default().data("goodbye")).await),
    ///         }
    ///     });
    ///     Sse::new(ticks.map(Ok::<_, std::convert::Infallible>))
    /// }
    /// ```
    pub fn stream<T, F, P>(&self, producer: P) -> impl Stream<Item = T> + use<T, F, P>
    where
        P: FnOnce(mpsc::Sender<T>) -> F,
        F: Future<Output = ()>,
    {
        let (sender, mut receiver) = mpsc::channel(1);
        let producing = producer(sender).into_stream().filter_map(|()| future::ready(None));
        let messages = stream::poll_fn(move |context| receiver.poll_recv(context));
        let mut messages = Box::pin(stream::select(messages, producing));
        let mut last_words = LastWords::new(self, LAST_MESSAGES, LAST_MESSAGES_TIME);
        stream::poll_fn(move |context| last_words.limit(messages.poll_next_unpin(context), context)).fuse()
    }
}

/// Ends a stream soon after the drain has begun.
pub(super) struct LastWords {
    drain: Pin<Box<WaitForCancellationFutureOwned>>,
    items_left: u8,
    time: Duration,
    /// Set once the drain has begun.
    timer: Option<Pin<Box<Sleep>>>,
}

impl LastWords {
    pub fn new(draining: &Draining, items: u8, time: Duration) -> Self {
        let drain = Box::pin(CancellationToken::clone(&draining.0).cancelled_owned());
        Self { drain, items_left: items, time, timer: None }
    }

    /// What the stream gave, or its end if its items or its time are used up.
    pub fn limit<T>(&mut self, polled: Poll<Option<T>>, context: &mut Context) -> Poll<Option<T>> {
        if self.timer.is_none() && self.drain.poll_unpin(context).is_pending() {
            return polled;
        }
        let timer = self.timer.get_or_insert_with(|| Box::pin(sleep(self.time)));
        if self.items_left == 0 || polled.is_pending() && timer.poll_unpin(context).is_ready() {
            return Poll::Ready(None);
        }
        self.items_left -= u8::from(polled.is_ready());
        polled
    }
}

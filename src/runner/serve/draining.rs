//! Tells streams and WebSockets to end.

use futures_util::{FutureExt, Stream, StreamExt, future, stream};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

/// Says when a server's drain has begun. Every request has one as an extension: in axum, `Extension<Draining>`.
///
/// The drain waits for a WebSocket until its handler drops it, so a handler should select on [`wait`](Self::wait),
/// send a close frame and return.
#[derive(Clone, Debug)]
pub struct Draining(pub(super) CancellationToken);

impl Draining {
    /// Whether the drain has begun.
    pub fn has_begun(&self) -> bool {
        self.0.is_cancelled()
    }

    /// Completes when the drain begins, or at once if it has. It is safe to cancel.
    pub fn wait(&self) -> impl Future<Output = ()> + Send + use<> {
        self.0.clone().cancelled_owned()
    }

    /// A stream of what `producer` sends, which ends when the producer returns or the drain begins.
    ///
    /// The producer runs inside the stream and not in a task. So it is dropped with the stream, when the client goes.
    ///
    /// ```
    /// use axum::{Extension, response::IntoResponse, response::sse::{Event, Sse}};
    /// use futures_util::StreamExt;
    ///
    /// async fn ticks(Extension(draining): Extension<lastgasp::Draining>) -> impl IntoResponse {
    ///     let ticks = draining.stream(async |events| {
    ///         while events.send(Event::default().data("tick")).await.is_ok() {
    ///             tokio::time::sleep(std::time::Duration::from_secs(1)).await;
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
        stream::select(stream::poll_fn(move |context| receiver.poll_recv(context)), producing).take_until(self.wait())
    }
}

//! Draining HTTP servers, over real sockets.

use std::convert::Infallible;
use std::future::pending;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::ws::{Message, WebSocketUpgrade};
use axum::response::sse::{Event, Sse};
use axum::routing::{any, get};
use axum::{Extension, Router};
use futures_util::{StreamExt, stream};
use http_body_util::BodyExt;
use hyper::Request;
use hyper_util::rt::{TokioExecutor, TokioIo};
use lastgasp::{Builder, Draining, Outcome, Phase, Runner};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, mpsc};

use super::{embedded, ms, outcome_of};

async fn serve(builder: Builder, app: Router) -> (Runner, SocketAddr) {
    let (runner, listener) = (builder.start().unwrap(), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let address = listener.local_addr().unwrap();
    runner.serve(listener, app.route_service("/health", runner.readiness())).unwrap();
    (runner, address)
}

async fn send(address: SocketAddr, bytes: &str) -> TcpStream {
    let mut stream = TcpStream::connect(address).await.unwrap();
    stream.write_all(bytes.as_bytes()).await.unwrap();
    stream
}

async fn ask(address: SocketAddr, request: &str) -> TcpStream {
    send(address, &format!("{request} HTTP/1.1\r\nhost: test\r\n\r\n")).await
}

async fn read_through(stream: &mut TcpStream, end: &str) -> String {
    let mut bytes = Vec::new();
    while !bytes.ends_with(end.as_bytes()) {
        bytes.push(stream.read_u8().await.unwrap());
    }
    String::from_utf8(bytes).unwrap()
}

async fn rest_of(mut stream: TcpStream) -> String {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).await.unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}

async fn http2(address: SocketAddr) -> hyper::client::conn::http2::SendRequest<String> {
    let socket = TokioIo::new(TcpStream::connect(address).await.unwrap());
    let (client, connection) = hyper::client::conn::http2::handshake(TokioExecutor::new(), socket).await.unwrap();
    tokio::spawn(connection);
    client
}

fn get_request(path: &str) -> Request<String> {
    Request::get(format!("http://test{path}")).body(String::new()).unwrap()
}

#[tokio::test]
async fn requests_in_flight_finish_over_http1_and_http2_long_after_the_listener_has_closed() {
    let (arrived, mut arrivals) = mpsc::unbounded_channel();
    let slow = async move |Extension(draining): Extension<Draining>| {
        arrived.send(()).unwrap();
        draining.wait().await;
        tokio::time::sleep(ms(1200)).await;
        "whole"
    };
    let (runner, address) = serve(embedded(), Router::new().route("/", get(slow))).await;
    let (one, two) = (ask(address, "GET /").await, http2(address).await.send_request(get_request("/")));
    for _ in 0..2 {
        arrivals.recv().await;
    }

    let summary = runner.shutdown().await;
    assert!(summary.steps().next().unwrap().note.unwrap().starts_with("2 of 2 in "), "{summary:?}");
    let answer = rest_of(one).await;
    assert!(answer.contains("connection: close") && answer.ends_with("whole"), "{answer}");
    assert_eq!(two.await.unwrap().collect().await.unwrap().to_bytes(), "whole");
    assert!(TcpStream::connect(address).await.is_err());
}

#[tokio::test]
async fn a_client_that_pauses_in_a_large_response_still_gets_all_of_it() {
    const LENGTH: usize = 20 << 20;
    let (runner, address) = serve(embedded(), Router::new().route("/", get(async || vec![b'x'; LENGTH]))).await;
    let mut one = ask(address, "GET /").await;
    read_through(&mut one, "\r\n\r\n").await;
    let two = http2(address).await.send_request(get_request("/")).await.unwrap();

    let read_late = async {
        tokio::time::sleep(ms(1500)).await;
        (rest_of(one).await.len(), two.collect().await.unwrap().to_bytes().len())
    };
    let (summary, lengths) = tokio::join!(runner.shutdown(), read_late);
    assert_eq!((summary.is_clean(), lengths), (true, (LENGTH, LENGTH)));
}

#[tokio::test]
async fn an_http2_client_that_is_still_acknowledging_at_the_close_is_not_reset() {
    const HEADERS: u8 = 1;
    const PING: u8 = 6;
    const WINDOW_UPDATE: u8 = 8;
    let frame = |kind: u8, flags: u8, stream: u8, payload: &[u8]| {
        [&[0, 0, payload.len() as u8, kind, flags, 0, 0, 0, stream], payload].concat()
    };
    let (runner, address) = serve(embedded(), Router::new()).await;
    let mut client = send(address, "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0").await;
    // GET, http and / from the static table, with END_STREAM and END_HEADERS.
    client.write_all(&frame(HEADERS, 5, 1, &[0x82, 0x86, 0x84])).await.unwrap();

    let stopped = tokio::spawn({
        let runner = runner.clone();
        async move { runner.wait().await }
    });
    let mut head = [0; 9];
    while client.read_exact(&mut head).await.is_ok() {
        let mut payload = vec![0; usize::from(u16::from_be_bytes([head[1], head[2]]))];
        client.read_exact(&mut payload).await.unwrap();
        match head[3] {
            HEADERS => runner.trigger(),
            PING => client.write_all(&frame(PING, 1, 0, &payload)).await.unwrap(),
            _ => {}
        }
    }
    // A reset that answers the first would fail the second.
    for _ in 0..2 {
        client.write_all(&frame(WINDOW_UPDATE, 0, 0, &[0, 0, 0, 1])).await.unwrap();
    }
    drop(client);
    assert!(stopped.await.unwrap().is_clean());
}

#[tokio::test]
async fn idle_and_silent_connections_do_not_hold_the_drain() {
    let (runner, address) = serve(embedded(), Router::new()).await;
    let mut idle = ask(address, "GET /health").await;
    read_through(&mut idle, "ok\n").await;
    let mut idle_http2 = http2(address).await;
    idle_http2.send_request(get_request("/health")).await.unwrap();
    let mut held = vec![idle];
    for start in ["", "GE", "GET /health HTTP/1.1\r\nhost: te", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0"]
    {
        held.push(send(address, start).await);
    }

    let summary = runner.shutdown().await;
    // hyper itself gives up on half a head after 30 s.
    assert!(summary.is_clean() && summary.duration() < ms(25_000), "{summary}");
    for connection in held {
        assert!(!rest_of(connection).await.contains("HTTP"));
    }
}

#[tokio::test]
async fn a_request_that_waits_in_the_backlog_is_answered() {
    let (runner, listener) = (embedded().start().unwrap(), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let waiting = ask(listener.local_addr().unwrap(), "GET /").await;
    runner.serve(listener, Router::new().route("/", get("served"))).unwrap();
    // The server's task first runs when this one yields, and by then its step has started.
    let stopping = runner.clone();
    let (started, has_started) = std::sync::mpsc::channel();
    runner.step(Phase::TRAFFIC, "after http").dispose(async move || started.send(())).unwrap();
    let shutdown = std::thread::spawn(move || {
        tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(stopping.shutdown())
    });
    has_started.recv().unwrap();

    assert!(rest_of(waiting).await.ends_with("served"));
    assert!(runner.wait().await.is_clean() && shutdown.join().unwrap().is_clean());
}

#[tokio::test]
async fn readiness_is_off_and_requests_are_still_served_during_the_drain_delay() {
    let (runner, address) = serve(embedded().drain_delay(ms(60_000)), Router::new().route("/", get("served"))).await;
    assert!(read_through(&mut ask(address, "GET /health").await, "\r\n").await.contains("200"));
    tokio::select! {
        _ = runner.shutdown() => unreachable!(),
        () = runner.stopping() => {}
    }
    assert!(read_through(&mut ask(address, "GET /health").await, "\r\n").await.contains("503"));
    assert!(read_through(&mut ask(address, "GET /").await, "served").await.contains("200"));
}

#[tokio::test]
async fn subscriptions_are_ended_in_good_order_and_a_posted_stream_runs_to_its_end() {
    let event = |data: &str| Ok::<_, Infallible>(Event::default().data(data));
    let deaf = async move || Sse::new(stream::iter([event("hello")]).chain(stream::pending()));
    let late = async move |Extension(draining): Extension<Draining>| {
        let last = stream::once(draining.wait()).then(|()| tokio::time::sleep(ms(20))).map(move |()| event("last"));
        Sse::new(stream::iter([event("hello")]).chain(last))
    };
    let polite = async move |Extension(draining): Extension<Draining>| {
        let events = draining.stream(async move |events| {
            events.send(event("hello")).await.unwrap();
            pending().await
        });
        Sse::new(events.chain(stream::iter([event("goodbye")])))
    };
    let app = Router::new().route("/deaf", get(deaf)).route("/polite", get(polite)).route("/late", any(late));
    let (runner, address) = serve(embedded(), app).await;
    let mut streams = Vec::new();
    for (request, last) in [("GET /deaf", ""), ("GET /polite", "goodbye"), ("POST /late", "last")] {
        let mut stream = ask(address, request).await;
        read_through(&mut stream, "hello\n\n\r\n").await;
        streams.push((stream, last));
    }

    assert!(runner.shutdown().await.is_clean());
    for (stream, last) in streams {
        let rest = rest_of(stream).await;
        assert!(rest.contains(last) && rest.ends_with("0\r\n\r\n"), "{rest:?}");
    }
}

#[tokio::test]
async fn a_producer_is_dropped_when_its_consumer_goes() {
    struct Producer(Arc<Notify>);
    impl Drop for Producer {
        fn drop(&mut self) {
            self.0.notify_one();
        }
    }
    let dropped = Arc::new(Notify::new());
    let tell = dropped.clone();
    let events = async move |Extension(draining): Extension<Draining>| {
        Sse::new(draining.stream(async move |events| {
            let _producer = Producer(tell);
            events.send(Ok::<_, Infallible>(Event::default().data("hello"))).await.unwrap();
            pending().await
        }))
    };
    let (runner, address) = serve(embedded(), Router::new().route("/", get(events))).await;
    read_through(&mut ask(address, "GET /").await, "hello\n\n\r\n").await;

    tokio::time::timeout(crate::support::PATIENCE, dropped.notified()).await.expect("the producer to be dropped");
    assert!(!runner.is_stopping());
}

async fn open_websocket(address: SocketAddr, path: &str) -> TcpStream {
    let headers = "connection: upgrade\r\nupgrade: websocket\r\nsec-websocket-version: 13\r\nsec-websocket-key: a2V5";
    let mut stream = send(address, &format!("GET {path} HTTP/1.1\r\nhost: test\r\n{headers}\r\n\r\n")).await;
    assert!(read_through(&mut stream, "\r\n\r\n").await.contains("101"));
    stream
}

#[tokio::test]
async fn the_drain_waits_for_a_websocket_to_send_its_close_frame() {
    let (closed, mut has_closed) = mpsc::unbounded_channel();
    let socket = async move |upgrade: WebSocketUpgrade, Extension(draining): Extension<Draining>| {
        upgrade.on_upgrade(async move |mut socket| {
            draining.wait().await;
            tokio::time::sleep(ms(400)).await;
            socket.send(Message::Close(None)).await.unwrap();
            closed.send(()).unwrap();
        })
    };
    let (runner, address) = serve(embedded(), Router::new().route("/", get(socket))).await;
    let mut client = open_websocket(address, "/").await;

    assert!(runner.shutdown().await.is_clean());
    assert!(has_closed.try_recv().is_ok());
    assert_eq!(client.read_u16().await.unwrap(), 0x8800);
}

#[tokio::test]
async fn a_drain_that_runs_out_of_time_cuts_requests_and_names_them_without_their_queries() {
    let arrived = Arc::new(Notify::new());
    let tell = arrived.clone();
    let stuck = async move || {
        tell.notify_one();
        pending::<()>().await;
    };
    let deaf = async |upgrade: WebSocketUpgrade| upgrade.on_upgrade(async |socket| _ = socket.count().await);
    let app = Router::new().route("/stuck", get(stuck)).route("/socket", get(deaf));
    let (runner, address) = serve(embedded().timeout(Phase::TRAFFIC, ms(500)), app).await;
    let _socket = open_websocket(address, "/socket").await;
    let request = ask(address, "GET /stuck?user=ada").await;
    arrived.notified().await;

    let summary = runner.shutdown().await;
    let Outcome::TimedOut(why) = outcome_of(&summary, "http") else { panic!("{summary}") };
    assert!(why.contains("0 of 2 in ") && why.ends_with("left: GET /socket, GET /stuck"), "{why}");
    assert_eq!(rest_of(request).await, "");
}

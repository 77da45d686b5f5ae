//! Journals, and a client that sends them with little work of its own.

use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

/// The hub closes a connection after a minute.
const CONNECTION_LIFETIME: Duration = Duration::from_secs(30);

/// A shutdown as `run` and an app write it. One step in fifty is slow.
pub fn journal(service: &str, steps: usize) -> String {
    let (mut random, mut t) = (fastrand::Rng::with_seed(steps as u64), 1_798_884_000.0);
    let mut lines = format!(
        "{{\"t\":{t},\"event\":\"launch\",\"v\":1,\"service\":\"{service}\",\"instance\":\"{service}-7d9f8b6c5-x2x4q\"}}\n\
         {{\"t\":{t},\"event\":\"begin\",\"v\":1,\"service\":\"{service}\",\"signal\":\"SIGTERM\"}}\n"
    );
    for step in 1..=steps {
        writeln!(lines, r#"{{"t":{t:.6},"event":"start","component":"component-{step}","timeout":1}}"#).unwrap();
        t += if step % 50 == 0 { 0.7 } else { random.f64() / 20.0 };
        writeln!(lines, r#"{{"t":{t:.6},"event":"end","component":"component-{step}","outcome":"ok"}}"#).unwrap();
    }
    lines + &format!("{{\"t\":{t:.6},\"event\":\"exit\",\"code\":0}}\n")
}

/// Nearly 8 MiB of steps that fail. With no errors, as many steps end well, and a field that nothing reads fills it up.
pub fn full_journal(has_errors: bool) -> String {
    let mut lines = r#"{"t":1798884000,"event":"begin","service":"noisy","signal":"SIGTERM"}"#.to_owned() + "\n";
    for id in 0..7000 {
        let error = format!(
            "session {id}: connect ECONNREFUSED 10.0.0.5:5432 at TCPConnectWrap.afterConnect (node:net:1555:16); "
        );
        let text = &error.repeat(12)[..1000];
        let ending = if has_errors { r#""outcome":"error","error""# } else { r#""outcome":"ok","padding""# };
        writeln!(lines, r#"{{"t":1798884000,"event":"start","component":"session","id":{id},"instance":{id}}}"#)
            .unwrap();
        writeln!(lines, r#"{{"t":1798884001,"event":"end","id":{id},{ending}:"{text}"}}"#).unwrap();
    }
    lines + r#"{"t":1798884001,"event":"exit","code":0}"# + "\n"
}

/// The milliseconds that each request took on one connection. It sends them while `next` gives one.
pub fn latencies(url: &str, next: impl FnMut() -> Option<String>) -> Vec<f64> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let mut stream = BufReader::new(runtime.block_on(TcpStream::connect(url.trim_start_matches("http://"))).unwrap());
    std::iter::from_fn(next)
        .map(|request| crate::table::millis(|| runtime.block_on(exchange(&mut stream, &request))))
        .collect()
}

pub fn post(path: &str, kind: &str, body: &str) -> String {
    format!(
        "POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {kind}\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
}

/// A pod's id is random, which is the hard case for an index.
pub fn post_journal(number: usize, offset: usize, body: &str) -> String {
    let id = format!("{:032x}", fastrand::Rng::with_seed(number as u64).u128(..));
    post(&format!("/v1/journals/{id}?offset={offset}"), "application/x-ndjson", body)
}

/// Has `connections` share `total` conversations, each a list of requests, and checks every answer.
pub fn drive(
    url: &str,
    connections: usize,
    total: usize,
    conversation: impl Fn(usize) -> Vec<String> + Send + Sync + 'static,
) {
    let shared = Arc::new((url.trim_start_matches("http://").to_owned(), AtomicUsize::new(connections), conversation));
    let client = |first: usize| {
        let shared = Arc::clone(&shared);
        async move {
            let (address, next, conversation) = &*shared;
            let mut number = first;
            while number < total {
                let mut stream = BufReader::new(TcpStream::connect(address).await.unwrap());
                let connected = Instant::now();
                while number < total && connected.elapsed() < CONNECTION_LIFETIME {
                    for request in conversation(number) {
                        exchange(&mut stream, &request).await;
                    }
                    number = next.fetch_add(1, Ordering::Relaxed);
                }
            }
        }
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async { (0..connections).map(client).collect::<tokio::task::JoinSet<()>>().join_all().await });
}

async fn exchange(stream: &mut BufReader<TcpStream>, request: &str) {
    stream.write_all(request.as_bytes()).await.unwrap();
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        assert_ne!(stream.read_line(&mut head).await.unwrap(), 0, "the server hung up");
    }
    head.make_ascii_lowercase();
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    stream.read_exact(&mut body).await.unwrap();
    assert!(head.starts_with("http/1.1 20"), "{head}{}", String::from_utf8_lossy(&body));
}

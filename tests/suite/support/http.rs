//! A blocking HTTP client for loopback servers.

use std::net::TcpListener;
use std::sync::atomic::{AtomicU32, Ordering};

use super::PATIENCE;

/// A whole response.
#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: ureq::http::HeaderMap,
    pub body: String,
}

impl Reply {
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.body).unwrap_or_else(|error| panic!("{error} in {self:?}"))
    }
}

/// Sends one request. None when no whole response came.
pub fn request(method: &str, url: &str, headers: &[(&str, &str)], body: &[u8]) -> Option<Reply> {
    let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).timeout_global(Some(PATIENCE));
    let mut request = ureq::http::Request::builder().method(method).uri(url);
    for (name, value) in headers {
        request = request.header(*name, *value);
    }
    let (head, mut body) = config.build().new_agent().run(request.body(body).unwrap()).ok()?.into_parts();
    let body = body.with_config().limit(u64::MAX).read_to_string().ok()?;
    Some(Reply { status: head.status.as_u16(), headers: head.headers, body })
}

pub fn get(url: &str) -> Option<Reply> {
    request("GET", url, &[], b"")
}

/// A free port below the ephemeral range, so that no outgoing connection takes it first.
pub fn free_port() -> u16 {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    loop {
        let port = 10_000 + (std::process::id() * 997 + TAKEN.fetch_add(1, Ordering::Relaxed)) % 22_000;
        if TcpListener::bind(("127.0.0.1", port as u16)).is_ok() {
            return port as u16;
        }
    }
}

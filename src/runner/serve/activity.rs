//! Knows a connection's requests and whether it is in use, which hyper does not tell.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use hyper::{Request, StatusCode};
use tokio::time::Instant;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::Draining;
use super::server::{Server, lock};
use crate::journal::WorkState;

/// The drain waits until this is dropped, which for an upgraded socket is after its connection's task.
pub struct Activity {
    pub server: Arc<Server>,
    pub draining: Draining,
    key: usize,
    requests: Arc<Mutex<Requests>>,
    /// The client has yet to take what was last written.
    pub backed_up: AtomicBool,
    /// A request has come over HTTP/2.
    pub is_http2: AtomicBool,
    _presence: TaskTrackerToken,
}

pub struct Requests {
    /// Lines are used again, so that a request allocates nothing for its name.
    lines: Vec<RequestLine>,
    free: Vec<usize>,
    in_flight: usize,
    last_change: Instant,
    /// HTTP/2 streams that were upgraded. Nothing tells when one ends, so only the client's close does.
    has_tunnels: bool,
}

#[derive(Default)]
pub struct RequestLine {
    /// Its method and path.
    pub text: String,
    /// It arrived after the shutdown had begun.
    pub is_late: bool,
    /// Its fate has been counted.
    pub is_counted: bool,
}

/// A request, until its response has been handed over whole.
pub struct OpenRequest {
    pub activity: Arc<Activity>,
    line: usize,
    pub fate: Served,
}

/// How a request ends if it is dropped now.
pub enum Served {
    /// Its client has gone, or the drain has run out of time.
    Unfinished,
    Answered(StatusCode),
    Failed(String),
    /// It goes on for as long as its socket.
    Upgraded {
        takes_socket: bool,
    },
    /// It is a probe's, and the 503 is the right answer.
    ReadinessProbe,
}

impl Requests {
    pub fn open_lines(&mut self) -> impl Iterator<Item = &mut RequestLine> {
        self.lines.iter_mut().filter(|line| !line.is_counted)
    }
}

impl Activity {
    pub fn new(server: Arc<Server>, draining: Draining, presence: TaskTrackerToken) -> Self {
        let requests = Requests {
            lines: Vec::new(),
            free: Vec::new(),
            in_flight: 0,
            last_change: Instant::now(),
            has_tunnels: false,
        };
        let requests = Arc::new(Mutex::new(requests));
        let key = server.add_connection(requests.clone());
        Self { server, draining, key, requests, backed_up: false.into(), is_http2: false.into(), _presence: presence }
    }

    pub fn open<B>(self: &Arc<Self>, request: &Request<B>) -> OpenRequest {
        let mut requests = lock(&self.requests);
        requests.in_flight += 1;
        let index = requests.free.pop().unwrap_or(requests.lines.len());
        if index == requests.lines.len() {
            requests.lines.push(RequestLine::default());
        }
        let line = &mut requests.lines[index];
        line.text.clear();
        line.text.extend([request.method().as_str(), " ", request.uri().path()]);
        line.is_late = self.server.ledger.is_open();
        line.is_counted = false;
        OpenRequest { activity: self.clone(), line: index, fate: Served::Unfinished }
    }

    /// When the connection was accepted, or last finished a response, or was last heard from while closing.
    pub fn last(&self) -> Instant {
        lock(&self.requests).last_change
    }

    pub fn note_sign_of_life(&self) {
        lock(&self.requests).last_change = Instant::now();
    }

    pub fn is_busy(&self) -> bool {
        let requests = lock(&self.requests);
        requests.in_flight > 0 || requests.has_tunnels || self.backed_up.load(Relaxed)
    }

    fn count(&self, line: &mut RequestLine, fate: Served) {
        let server = &self.server;
        if std::mem::replace(&mut line.is_counted, true) {
            return;
        }
        match fate {
            Served::Answered(status) if status.is_server_error() => {
                server.record_loss(line, WorkState::Failed, Some(status.as_u16()), None);
            }
            Served::Answered(_) | Served::Upgraded { .. } => server.count_finished(line),
            Served::Failed(error) => server.record_loss(line, WorkState::Failed, None, Some(error)),
            Served::Unfinished if std::thread::panicking() => {
                server.record_loss(line, WorkState::Failed, None, Some("its handler panicked".to_owned()));
            }
            Served::Unfinished if server.strands.is_cut() => server.record_loss(line, WorkState::Cut, None, None),
            Served::Unfinished | Served::ReadinessProbe => {}
        }
    }
}

impl Drop for Activity {
    fn drop(&mut self) {
        for upgraded in lock(&self.requests).open_lines() {
            self.count(upgraded, Served::Upgraded { takes_socket: true });
        }
        self.server.remove_connection(self.key);
    }
}

impl Drop for OpenRequest {
    fn drop(&mut self) {
        let mut requests = lock(&self.activity.requests);
        requests.in_flight -= 1;
        requests.last_change = Instant::now();
        match std::mem::replace(&mut self.fate, Served::Unfinished) {
            Served::Upgraded { takes_socket } => requests.has_tunnels |= !takes_socket,
            fate => {
                self.activity.count(&mut requests.lines[self.line], fate);
                requests.free.push(self.line);
            }
        }
    }
}

//! The thread that ships, serves and exports. With none of those asked for, there is no thread and no runtime.

use std::net::{SocketAddr, TcpListener};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use hyper::Uri;
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::{DELIVERY_TIME, Options, backlog, gauges};
use crate::console::say;
use crate::hub::{Health, Hub, Otlp, Role, Site, StateDirectory, bind, export_traces};
use crate::ship::{Courier, Hurry, Push, SendError, Sink, parse_url};
use crate::supervise::{Prepared, Recording};

/// The start-up line waits this long for the hub's first answer.
const FIRST_ANSWER: Duration = Duration::from_secs(1);

/// What was asked for and could be set up.
pub(super) struct Services {
    service: String,
    recording: Option<Arc<Recording>>,
    state: Option<StateDirectory>,
    push: Option<Result<Push, String>>,
    listener: Option<(TcpListener, SocketAddr)>,
    ready: Option<Uri>,
    otlp: Option<Otlp>,
    /// The start-up line, as far as it is known.
    status: String,
    problems: Vec<String>,
}

/// The supervisor's handle on the thread.
pub(super) struct Background {
    hurry: Hurry,
    stopping: Arc<AtomicBool>,
    delivered: mpsc::Receiver<bool>,
    linger: oneshot::Sender<Duration>,
}

impl Services {
    pub(super) fn new(options: &Options, state: Option<StateDirectory>, prepared: &Prepared) -> Self {
        let mut problems = Vec::new();
        let listener =
            options.listen.as_deref().and_then(|address| bind(address).map_err(|error| problems.push(error)).ok());
        let ready = options
            .ready
            .as_deref()
            .and_then(|url| parse_url(url).map_err(|error| problems.push(format!("--ready: {error}"))).ok());
        // With a hub, that exports the trace.
        let otlp = if options.push.is_some() { Ok(None) } else { Otlp::from_environment() };
        let otlp = otlp.unwrap_or_else(|error| {
            problems.push(format!("traces are not exported: {error}"));
            None
        });
        let probe = prepared.probe.as_ref().map_or_else(|why| format!("skipped ({why})"), |_| "ok".to_owned());
        let journal = prepared.recording.as_ref().map_or_else(|why| format!("failed ({why})"), |_| "ok".to_owned());
        let serving = listener.as_ref().map(|(_, address)| format!("serving http://{address}, ")).unwrap_or_default();
        Self {
            service: prepared.service().to_owned(),
            recording: prepared.recording.clone().ok(),
            push: options.push.as_deref().map(Push::new),
            status: format!("running {}: {serving}probe {probe}, journal {journal}", prepared.service()),
            state,
            listener,
            ready,
            otlp,
            problems,
        }
    }

    pub(super) fn start(self) -> Option<Background> {
        self.problems.iter().for_each(say);
        if self.push.is_none() && self.listener.is_none() && self.state.is_none() && self.otlp.is_none() {
            say(format_args!("{}, no hub", self.status));
            return None;
        }
        let ((tell_delivered, delivered), (linger, asked_to_linger)) = (mpsc::channel(), oneshot::channel());
        let background = Background { hurry: Hurry::default(), stopping: Arc::default(), delivered, linger };
        let work =
            self.work(background.hurry.clone(), Arc::clone(&background.stopping), tell_delivered, asked_to_linger);
        let started = tokio::runtime::Builder::new_current_thread().enable_all().build().and_then(|runtime| {
            std::thread::Builder::new().name("ship".to_owned()).spawn(move || runtime.block_on(work))
        });
        started.map(|_| background).map_err(|error| say(format_args!("nothing is shipped or served: {error}"))).ok()
    }

    async fn work(
        mut self,
        hurry: Hurry,
        stopping: Arc<AtomicBool>,
        delivered: mpsc::Sender<bool>,
        linger: oneshot::Receiver<Duration>,
    ) {
        let (health, stop) = (Health::new(Role::Run), CancellationToken::new());
        // The supervisor ends this journal itself, and closes those of earlier starts, so silence closes none.
        let open =
            || Hub::open(self.state.as_ref(), Duration::MAX, self.otlp.is_some(), health.clone()).map_err(say).ok();
        let hub = self.push.is_none().then(open).flatten();
        let server = self.listener.take().map(|(listener, address)| {
            let site = Arc::new(self.site(address, &health, hub.clone(), stopping));
            (Arc::clone(&site), tokio::spawn(site.serve(listener, stop.clone())))
        });
        let last_trace = CancellationToken::new();
        let traces = hub
            .clone()
            .zip(self.otlp.take())
            .map(|(hub, otlp)| tokio::spawn(export_traces(hub, otlp, last_trace.clone())));

        let mut progress =
            Progress { status: Some(self.status.clone()), hub: "no hub".to_owned(), ..Progress::default() };
        let delivery = async {
            match (&self.push, &hub) {
                (Some(Ok(push)), _) => self.deliver(push, Some(push.url()), &hurry, &health, &mut progress).await,
                (Some(Err(error)), _) => progress.hub = format!("hub failed ({error})"),
                (None, Some(hub)) => self.deliver(hub, None, &hurry, &health, &mut progress).await,
                (None, None) => {}
            }
            progress.announce();
            last_trace.cancel();
            if let Some(traces) = traces {
                let _ = traces.await;
            }
            hurry.finished().await;
        };
        tokio::select! {
            () = delivery => {}
            () = async { hurry.finished().await; sleep(DELIVERY_TIME).await } => {}
        }
        self.say_what_is_left(&mut progress, &health);
        let _ = delivered.send(progress.delivered);

        if let (Ok(linger), Some((site, server)), Some(_)) = (linger.await, server, &hub) {
            let _ = timeout(linger, site.next_scrape()).await;
            stop.cancel();
            let _ = timeout(DELIVERY_TIME, server).await;
        }
    }

    fn site(&self, address: SocketAddr, health: &Health, hub: Option<Hub>, stopping: Arc<AtomicBool>) -> Site {
        let (service, recording) = (self.service.clone(), self.recording.clone().filter(|_| hub.is_none()));
        let mut site = Site::new(address, health.clone());
        site.live_metrics = Box::new(move || {
            let owners = recording.iter().flat_map(|recording| gauges::signal_owners(&service, recording));
            owners.chain(gauges::memory(&service)).collect()
        });
        (site.hub, site.stopping) = (hub, stopping);
        self.ready.iter().for_each(|url| site.follow_readiness(url.clone()));
        site
    }

    async fn deliver(
        &self,
        sink: &impl Sink,
        url: Option<String>,
        hurry: &Hurry,
        health: &Health,
        progress: &mut Progress,
    ) {
        let Some(recording) = &self.recording else { return };
        recording.reserve_space();
        let own = async {
            let (tell, mut heard) = tokio::sync::mpsc::unbounded_channel();
            let follow =
                Courier::new(recording.feed()).follow(sink, hurry, move |result| _ = tell.send(result.clone()));
            let listen = async {
                let silent = Some(Err(SendError::Failed("no answer yet".to_owned())));
                let mut next = timeout(FIRST_ANSWER, heard.recv()).await.unwrap_or(silent);
                while let Some(result) = next {
                    health.push_failures.inc_by(u64::from(result.is_err()));
                    progress.hear(url.as_deref(), result);
                    next = heard.recv().await;
                }
            };
            let (result, ()) = tokio::join!(follow, listen);
            progress.delivered = result.is_ok();
        };
        let earlier = async {
            if let Some(state) = &self.state {
                backlog::deliver(&state.journals(), recording.path(), sink).await;
            }
        };
        tokio::join!(own, earlier);
    }

    fn say_what_is_left(&self, progress: &mut Progress, health: &Health) {
        progress.announce();
        let fate =
            if self.state.is_some() { "waits in the state directory" } else { "is lost; --state-dir would keep it" };
        if self.push.as_ref().is_some_and(Result::is_ok) && !progress.delivered {
            let why = progress.last_error.as_ref().map_or("no answer".to_owned(), SendError::to_string);
            say(format_args!("the hub did not take the whole journal ({why}), and the rest {fate}"));
        }
        if health.has_pending_traces() {
            say(format_args!("the trace backend did not take the trace, and it {fate}"));
        }
    }
}

/// How delivery is going.
#[derive(Default)]
struct Progress {
    /// The start-up line until it has been said, and its last part.
    status: Option<String>,
    hub: String,
    last_error: Option<SendError>,
    delivered: bool,
}

impl Progress {
    fn hear(&mut self, url: Option<&str>, result: Result<(), SendError>) {
        if let Some(url) = url.filter(|_| self.status.is_some()) {
            self.hub = result
                .as_ref()
                .map_or_else(|error| format!("hub {url} failed ({error})"), |()| format!("hub {url} ok"));
        }
        self.last_error = result.err();
        self.announce();
    }

    fn announce(&mut self) {
        if let Some(status) = self.status.take() {
            say(format_args!("{status}, {}", self.hub));
        }
    }
}

impl Background {
    /// The shutdown has begun.
    pub(super) fn begin(&self) {
        self.stopping.store(true, Ordering::Relaxed);
        self.hurry.nudge();
    }

    /// The journal is whole.
    pub(super) fn finish(&self) {
        self.stopping.store(true, Ordering::Relaxed);
        self.hurry.finish();
    }

    /// Returns whether the journal arrived.
    pub(super) fn wait_for_delivery(&self) -> bool {
        self.delivered.recv().unwrap_or(false)
    }

    /// Serves until the final figures have been scraped, for at most `limit`.
    pub(super) fn linger(self, limit: Duration) {
        let _ = self.linger.send(limit);
        let _ = self.delivered.recv();
    }
}

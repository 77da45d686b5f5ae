//! What `run` does beside supervising. With none of it asked for, there is no thread and no runtime.

use std::time::Duration;

use futures_util::future::OptionFuture;
use tokio_util::sync::CancellationToken;

use super::background::{Background, Link, within_delivery_time};
use super::delivery::{Delivery, fate};
use super::server::{Bound, Server};
use super::status_line::StatusLine;
use super::{RunArguments, backlog};
use crate::console::say;
use crate::delivery::{FlushSignal, Push, Sink, parse_url};
use crate::hub::{Health, Hub, Otlp, Role, StateDirectory, bind};
use crate::supervisor::Prepared;
use crate::timeline::list;

/// What was asked for and could be set up.
pub(super) struct Services {
    status: StatusLine,
    problems: Vec<String>,
    port: Option<Bound>,
    /// None with no journal.
    delivery: Option<Delivery>,
    state: Option<StateDirectory>,
    push: Option<anyhow::Result<Push>>,
    otlp: Option<Otlp>,
}

impl Services {
    pub(super) fn new(arguments: &RunArguments, state: Option<StateDirectory>, prepared: &Prepared) -> Self {
        let mut problems = prepared.warnings.clone();
        problems.extend(arguments.idle_flags().into_iter().map(str::to_owned));
        let mut ignore = |setting: &str, why: String| {
            problems.push(format!("{setting}: {why}; going on without it"));
            prepared.record_unobserved(setting, format!("ignored ({why})"));
        };
        for variable in &arguments.bad_variables {
            ignore(&variable.name, variable.problem.clone());
        }

        let journal = prepared.journal.as_ref().ok().cloned();
        let ready = arguments.ready.as_deref().map(parse_url).transpose();
        let ready = ready.map_err(|error| ignore("--ready", format!("{error:#}"))).unwrap_or_default();
        let port = arguments.listen.as_deref().map(bind).transpose();
        let port = port.map_err(|error| ignore("--listen", format!("{error:#}"))).unwrap_or_default();
        let port = port.map(|(listener, address)| Bound {
            listener,
            address,
            ready,
            service: prepared.service.clone(),
            journal: journal.clone(),
        });
        let push = arguments.push.as_deref().map(|url| Push::new(url).map_err(anyhow::Error::from));
        if let Some(Err(error)) = &push {
            prepared.record_unobserved("--push", format!("ignored ({error})"));
        }

        // A hub or an outer supervisor exports the shutdown.
        let exports = push.is_none() && !journal.as_ref().is_some_and(|journal| journal.is_shared());
        let otlp = if exports { Otlp::from_environment() } else { Ok(None) };
        let otlp = otlp.map_err(|error| problems.push(format!("nothing is exported: {error:#}"))).unwrap_or_default();
        let status = StatusLine::new(prepared, port.as_ref().map(|port| port.address));
        Self { status, problems, port, delivery: journal.map(Delivery::of), state, push, otlp }
    }

    pub(super) fn start(mut self) -> Option<Background> {
        self.problems.iter().for_each(say);
        match &self.push {
            None => self.status.say("no hub"),
            Some(Err(error)) => self.status.say(format_args!("hub failed ({error})")),
            Some(Ok(_)) if self.delivery.is_none() => self.status.say("nothing to send to the hub"),
            Some(Ok(_)) => {}
        }
        let has_work =
            matches!(self.push, Some(Ok(_))) || self.port.is_some() || self.state.is_some() || self.otlp.is_some();
        has_work.then(|| Background::start(|link| self.work(link)))?
    }

    async fn work(self, link: Link) {
        let Self { mut status, port, delivery, state, push, otlp, .. } = self;
        let health = Health::new(Role::Run);
        let flush = &link.flush;
        let state = state.as_ref();
        // The supervisor ends this journal itself, and closes those of earlier starts, so silence closes none.
        let open = || Hub::open(state, Duration::MAX, otlp.as_ref(), health.clone());
        let store = push.is_none().then(open).and_then(|hub| hub.map_err(|error| say(format_args!("{error:#}"))).ok());
        let server = port.map(|port| port.serve(store.clone(), health.clone(), link.stopping));
        let Some(delivery) = delivery else { return flush.finished().await };
        state.inspect(|state| backlog::prune(&state.journals(), delivery.journal().path()));

        let mut final_scrape = None;
        if let Some(Ok(push)) = &push {
            let announced = delivery.announce(push.url(), &mut status, link.give_up.clone());
            let delivered = within_delivery_time(link.give_up, deliver(&delivery, state, push, flush, &health));
            tokio::join!(announced, delivered);
            delivery.say_if_missing("the hub");
        } else if let Some(store) = &store {
            let last_export = CancellationToken::new();
            let exports = otlp.map(|otlp| tokio::spawn(otlp.export(store.clone(), last_export.clone())));
            within_delivery_time(link.give_up, async {
                deliver(&delivery, state, store, flush, &health).await;
                final_scrape = server.as_ref().map(Server::next_scrape);
                last_export.cancel();
                OptionFuture::from(exports).await;
            })
            .await;
            delivery.say_if_missing("the store");
            if health.pending_exports().next().is_some() {
                let signals = list(health.pending_exports().map(str::to_owned));
                say(format_args!(
                    "the OTLP backend did not take the {signals}, and the export {}",
                    fate(state.is_some())
                ));
            }
        }
        flush.finished().await;
        let _ = link.delivered.send(delivery.has_arrived());

        if let (Ok(limit), Some(server), Some(scrape)) = (link.linger.await, server, final_scrape) {
            server.linger(scrape, limit).await;
        }
    }
}

/// Delivers this start's journal, and beside it those of earlier starts.
async fn deliver(
    own: &Delivery,
    state: Option<&StateDirectory>,
    sink: &impl Sink,
    flush: &FlushSignal,
    health: &Health,
) {
    let journals = state.map(StateDirectory::journals);
    let earlier = journals.as_deref().map(|journals| backlog::deliver(journals, own.journal().path(), sink));
    tokio::join!(own.follow(sink, flush, health), OptionFuture::from(earlier));
}

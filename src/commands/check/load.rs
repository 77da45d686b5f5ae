//! `--load`: steady requests on keep-alive connections, until a load balancer would take the app out of service.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use futures_util::future::join_all;
use hyper::StatusCode;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::RehearsalStage;
use super::connection::{Client, Connection, RequestEnd};
use super::requests::RequestLog;
use crate::journal::{self, Entry, Event, LoadStop, RequestState};
use crate::supervisor::AppJournal;

const CONNECTIONS: u32 = 8;

/// How long a connection is idle between two requests.
const PAUSE: Duration = Duration::from_millis(10);

const HEALTH_CHECK_INTERVAL: Duration = Duration::from_millis(50);
const HEALTH_CHECK_TIMEOUT: Duration = Duration::from_secs(2);

/// Of the requests sent after the signal, this many that go wrong are written. All others are only counted.
const MAX_WRITTEN_FAULTS: u32 = 100;

pub(super) struct Load {
    client: Client,
    journal: Arc<AppJournal>,
    stage: watch::Receiver<RehearsalStage>,
    out_of_service: CancellationToken,
    counts: RefCell<Counts>,
}

#[derive(Default)]
struct Counts {
    fact: journal::Load,
    written_faults: u32,
}

impl Load {
    pub fn new(client: Client, journal: &Arc<AppJournal>, stage: watch::Receiver<RehearsalStage>) -> Self {
        let fact = journal::Load { name: client.target.name(), connections: CONNECTIONS, ..journal::Load::default() };
        let counts = RefCell::new(Counts { fact, written_faults: 0 });
        Self { client, journal: Arc::clone(journal), stage, out_of_service: CancellationToken::new(), counts }
    }

    /// Opens the connections, and gives the future that sends on them until the last request has ended.
    pub async fn start(self, readiness: Option<Client>) -> anyhow::Result<impl Future<Output = ()>> {
        let mut connections = Vec::new();
        for _ in 0..CONNECTIONS {
            let connection = self.client.connect().await;
            connections.push(connection.with_context(|| format!("cannot send {}", self.client.target.name()))?);
        }
        Ok(async move {
            let senders = (0..).zip(connections).map(|(number, connection)| self.keep_sending(number, connection));
            let checks = self.out_of_service.run_until_cancelled(self.check_health(readiness.as_ref()));
            tokio::join!(join_all(senders), checks);
        })
    }

    async fn keep_sending(&self, number: u32, mut connection: Connection) {
        // Spread out, so that the connections are not all idle at the same moment.
        sleep(PAUSE * number / CONNECTIONS).await;
        while !self.out_of_service.is_cancelled() {
            if !connection.is_open().await {
                match self.client.connect().await {
                    Ok(new) => connection = new,
                    Err(_) => return self.note_refusal(),
                }
            }
            self.send(&mut connection).await;
            sleep(PAUSE).await;
        }
    }

    async fn send(&self, connection: &mut Connection) {
        let mut log = RequestLog::new(self.counts.borrow().fact.name.clone(), &self.journal);
        log.fact.load = true;
        let log = RefCell::new(log);
        let is_late = *self.stage.borrow() >= RehearsalStage::Stopping;
        let mut stage = self.stage.clone();
        let mut is_written = false;
        let mut sending = std::pin::pin!(connection.send(|head| log.borrow_mut().note_head(head)));
        let fate = loop {
            tokio::select! {
                biased;
                // Each request that may be in flight at the signal is written, so that the order of lines shows if it was.
                _ = stage.wait_for(|&stage| stage >= RehearsalStage::Signalling), if !is_late && !is_written => {
                    log.borrow_mut().record(RequestState::Sent);
                    is_written = true;
                }
                fate = &mut sending => break fate,
            }
        };

        if let RequestEnd::Answered(_) = fate {
            let quickest = &mut self.counts.borrow_mut().fact.quickest;
            *quickest = Some(log.borrow().age().min(quickest.unwrap_or(f64::MAX)));
        }
        let went_wrong = match fate {
            // A server that turns requests away with 503 must not use up the room for faults.
            RequestEnd::Answered(status) if is_late => {
                status.is_server_error() && status != StatusCode::SERVICE_UNAVAILABLE
            }
            RequestEnd::Answered(status) => status.is_server_error() || status.is_client_error(),
            RequestEnd::Cut { .. } => true,
            RequestEnd::Unsent => false,
        };
        if is_written || went_wrong && (!is_late || self.has_room_for_a_fault()) {
            log.borrow_mut().record_fate(&fate);
        } else if is_late {
            self.count(&fate);
        }
        // Traffic that fails with no signal tests nothing.
        if went_wrong && !is_late && !is_written {
            self.out_of_service.cancel();
        }
    }

    fn has_room_for_a_fault(&self) -> bool {
        let mut counts = self.counts.borrow_mut();
        counts.written_faults += 1;
        counts.written_faults <= MAX_WRITTEN_FAULTS
    }

    fn count(&self, fate: &RequestEnd) {
        let fact = &mut self.counts.borrow_mut().fact;
        match fate {
            RequestEnd::Answered(status) if status.is_server_error() => fact.failed += 1,
            RequestEnd::Answered(_) => fact.finished += 1,
            RequestEnd::Cut { .. } => fact.cut += 1,
            RequestEnd::Unsent => {}
        }
    }

    fn note_refusal(&self) {
        self.counts.borrow_mut().fact.refused += 1;
        self.take_out_of_service(LoadStop::Listener);
    }

    /// A connection that is kept alive would never show that the listener has closed.
    async fn check_health(&self, readiness: Option<&Client>) {
        let _ = self.stage.clone().wait_for(|&stage| stage >= RehearsalStage::Stopping).await;
        loop {
            sleep(HEALTH_CHECK_INTERVAL).await;
            let is_ready = match readiness {
                Some(readiness) => matches!(timeout(HEALTH_CHECK_TIMEOUT, readiness.ask_readiness()).await, Ok(Ok(()))),
                None => true,
            };
            if self.client.connect().await.is_err() {
                return self.take_out_of_service(LoadStop::Listener);
            }
            if !is_ready {
                return self.take_out_of_service(LoadStop::Readiness);
            }
        }
    }

    fn take_out_of_service(&self, why: LoadStop) {
        self.counts.borrow_mut().fact.stopped.get_or_insert(why);
        self.out_of_service.cancel();
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        self.journal.record(Entry::now(Event::Load(self.counts.take().fact)));
    }
}

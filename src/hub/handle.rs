//! The handle through which everything else reaches the store.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use bytes::Bytes;
use tokio::sync::{Notify, oneshot};

use super::keeper::{Job, Keeper, Part};
use super::store::{Rejection, Store};
use super::{Health, StateDirectory};
use crate::delivery::{SendError, Sink};
use crate::journal::now;

/// A handle on a running store.
#[derive(Clone, Debug)]
pub struct Hub {
    jobs: mpsc::Sender<Job>,
    pub(super) health: Health,
    /// Told when a trace may be waiting.
    pub(super) traces_queued: Arc<Notify>,
}

impl Hub {
    /// Opens the store in `state`, or one in memory, and starts its thread.
    pub fn open(
        state: Option<&StateDirectory>,
        lost_after: Duration,
        exports_traces: bool,
        health: Health,
    ) -> Result<Self, String> {
        let path = state.map(StateDirectory::store);
        let mut store = Store::open(path.as_deref(), health.clone(), now())
            .map_err(|error| format!("cannot open the store {}: {error}", path.unwrap_or_default().display()))?;
        store.exports_traces = exports_traces;
        let (jobs, queue) = mpsc::channel();
        let hub = Self { jobs, health: health.clone(), traces_queued: Arc::default() };
        let keeper = Keeper::new(store, lost_after, health, Arc::clone(&hub.traces_queued));
        let thread = std::thread::Builder::new().name("store".to_owned()).spawn(move || keeper.run(&queue));
        thread.map(|_| hub).map_err(|error| format!("cannot start the store's thread: {error}"))
    }

    /// Stores a part of a journal, and gives the journal's length once that is on disk.
    pub(super) async fn append(&self, id: &str, offset: usize, bytes: Bytes) -> Result<usize, Rejection> {
        let (answer, answered) = oneshot::channel();
        let _ = self.jobs.send(Job::Append(Part { id: id.to_owned(), offset, bytes, answer }));
        let result = answered.await.unwrap_or_else(|_| Err(Rejection::Failed("it has closed".to_owned())));
        result.inspect_err(|rejection| self.health.refuse(rejection))
    }

    /// Runs `work` on the store's thread, between commits.
    pub(super) async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Store) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, String> {
        let (answer, answered) = oneshot::channel();
        let _ = self.jobs.send(Job::Run(Box::new(move |store| _ = answer.send(work(store)))));
        answered.await.map_err(|_| "the store has closed")?.map_err(|error| format!("the store failed: {error}"))
    }

    /// Finishes what was asked before, and closes the database.
    pub async fn close(&self) {
        let (answer, answered) = oneshot::channel();
        let _ = self.jobs.send(Job::Close(answer));
        let _ = answered.await;
    }
}

impl Sink for Hub {
    async fn send(
        &self,
        crate::delivery::Part { id, offset, bytes, .. }: crate::delivery::Part<'_>,
    ) -> Result<(), SendError> {
        self.append(id, offset, bytes).await.map(drop).map_err(|rejection| match rejection {
            Rejection::Gap { .. } => SendError::Gap,
            Rejection::Differs { .. } => SendError::Differs,
            Rejection::Failed(_) => SendError::Failed(rejection.to_string()),
            _ => SendError::Refused(rejection.to_string()),
        })
    }
}

//! The handle through which everything else reaches the store.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::sync::{Semaphore, oneshot, watch};

use super::store::Store;
use super::store_thread::{Command, StoreThread};
use super::{Health, Otlp, StateDirectory};
use crate::export::metrics::Totals;
use crate::journal::now;

/// A handle on a running store.
#[derive(Clone, Debug)]
pub struct Hub {
    commands: mpsc::Sender<Command>,
    pub(super) health: Health,
    /// Changes when a shutdown closes. Its sender goes with the store's thread.
    pub(super) closings: watch::Receiver<u64>,
    /// The totals as an earlier process left them.
    pub(super) totals_at_start: Arc<Totals>,
    /// Reading a journal takes several times its size in memory, so large ones and the others each take turns.
    pub(super) judges: Arc<[Semaphore; 2]>,
}

impl Hub {
    /// Opens the store in `state`, or one in memory, and starts its thread. Needs a runtime.
    pub fn open(
        state: Option<&StateDirectory>,
        lost_after: Duration,
        otlp: Option<&Otlp>,
        health: Health,
    ) -> Result<Self> {
        let path = state.map(StateDirectory::store);
        let mut store = Store::open(path.as_deref(), health.clone(), now())
            .with_context(|| format!("cannot open the store {}", path.unwrap_or_default().display()))?;
        store.signals = otlp.map(Otlp::signals).unwrap_or_default();
        let totals_at_start = Arc::new(store.totals().clone());
        let (commands, queue) = mpsc::channel();
        let (tell_closings, closings) = watch::channel(0);
        let (tell_silent, silent) = tokio::sync::mpsc::unbounded_channel();
        let thread = StoreThread::new(store, lost_after, health.clone(), tell_closings, tell_silent);
        let builder = std::thread::Builder::new().name("store".to_owned());
        builder.spawn(move || thread.run(&queue)).context("cannot start the store's thread")?;
        let hub = Self {
            commands,
            health,
            closings,
            totals_at_start,
            judges: Arc::new([Semaphore::new(1), Semaphore::new(1)]),
        };
        tokio::spawn(hub.clone().close_silent(silent));
        Ok(hub)
    }

    pub(super) async fn ask<T>(&self, command: impl FnOnce(oneshot::Sender<T>) -> Command) -> Result<T> {
        let (answer, answered) = oneshot::channel();
        let _ = self.commands.send(command(answer));
        answered.await.ok().context("the store has closed")
    }

    /// Runs `work` on the store's thread, between commits. Every sender waits for it, so it must be short.
    pub(super) async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Store) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        let result = self.ask(|answer| Command::Run(Box::new(move |store| _ = answer.send(work(store))))).await?;
        result.context("the store failed")
    }

    /// As [`Self::with`], in a transaction.
    pub(super) async fn change<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Store) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.with(|store| store.change(now(), work)).await
    }

    /// See [`Store::replay_as`].
    pub async fn replay_as(&self, label: String) -> Result<()> {
        self.with(|store| {
            store.replay_as(label);
            Ok(())
        })
        .await
    }

    /// Finishes what was asked before, and closes the database.
    pub async fn close(&self) {
        let _ = self.ask(Command::Close).await;
    }

    /// Waits until the store's thread has ended. Before [`Self::close`], that means that it has panicked.
    pub async fn ended(&self) {
        let mut changes = self.closings.clone();
        while changes.changed().await.is_ok() {}
    }
}

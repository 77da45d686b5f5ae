//! The SQLite store. One thread owns it, and every change happens inside [`Store::change`].

mod append;
mod closing;
mod open;
mod outbox;
mod record;
mod retention;
#[cfg(test)]
mod tests;
mod views;

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub use append::Rejection;
pub use outbox::PendingTrace;
use retention::Limits;
use rusqlite::types::Type;
use rusqlite::{Connection, Result, Row};

use super::Health;
use crate::export::metrics::{ServiceTotals, Totals};

/// The most services that may have totals.
const MAX_SERVICES: usize = 1000;

/// The journals, and what they add up to.
pub struct Store {
    connection: Connection,
    health: Health,
    /// Whether a closed shutdown's trace is queued for export.
    pub exports_traces: bool,
    /// The Unix time of the change in progress.
    now: f64,
    /// How long this hub has been listening. Silence is measured on it, so that our own downtime loses no shutdown.
    uptime: Duration,
    limits: Limits,
    /// As of the last commit.
    totals: Totals,
    stored_bytes: usize,
    open_shutdowns: HashMap<i64, Heard>,
    /// What the change in progress does to those three.
    draft: Draft,
}

#[derive(Clone, Copy)]
struct Heard {
    uptime: Duration,
    at: f64,
}

#[derive(Default)]
struct Draft {
    /// None for a service that has expired.
    services: HashMap<Arc<str>, Option<ServiceTotals>>,
    stored_bytes: usize,
    opened: BTreeSet<i64>,
    closed: BTreeSet<i64>,
    pending_traces: i64,
}

impl Store {
    /// Opens the store at `path`, or a new one in memory.
    pub fn open(path: Option<&Path>, health: Health, now: f64) -> Result<Self, open::OpenError> {
        let (connection, totals, stored_bytes) = open::open(path)?;
        let heard = Heard { uptime: Duration::ZERO, at: 0.0 };
        let open_shutdowns = connection
            .prepare("SELECT key FROM journals WHERE stage = 1 AND NOT counted")?
            .query_map([], |row| Ok((row.get(0)?, heard)))?
            .collect::<Result<_>>()?;
        health.pending_traces.set(connection.query_row("SELECT count(*) FROM traces", [], |row| row.get(0))?);
        let store = Self {
            connection,
            health,
            exports_traces: false,
            now,
            uptime: Duration::ZERO,
            limits: if path.is_some() { Limits::ON_DISK } else { Limits::IN_MEMORY },
            totals,
            stored_bytes,
            open_shutdowns,
            draft: Draft::default(),
        };
        store.show_health();
        Ok(store)
    }

    /// The totals as of the last commit.
    pub fn totals(&self) -> &Totals {
        &self.totals
    }

    /// Whether any shutdown has begun and is not yet counted.
    pub fn has_open_shutdowns(&self) -> bool {
        !self.open_shutdowns.is_empty()
    }

    /// Runs `work` at the Unix time `now` in one transaction, which is on disk when this returns.
    /// If it fails, nothing has changed on disk or in memory.
    pub fn change<T>(&mut self, now: f64, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.now = now;
        self.draft = Draft { stored_bytes: self.stored_bytes, ..Draft::default() };
        self.execute("BEGIN", [])?;
        let result = work(self).and_then(|value| self.commit().map(|()| value));
        if !self.connection.is_autocommit() {
            self.execute("ROLLBACK", [])?;
        }
        result
    }

    fn commit(&mut self) -> Result<()> {
        self.evict()?;
        for (name, totals) in &self.draft.services {
            match totals {
                Some(totals) => self.execute(
                    "INSERT INTO services VALUES (?1, ?2) ON CONFLICT DO UPDATE SET totals = ?2",
                    (name, to_json(totals)),
                )?,
                None => self.execute("DELETE FROM services WHERE name = ?", [name])?,
            };
        }
        if self.draft.stored_bytes != self.stored_bytes {
            self.execute("UPDATE meta SET stored_bytes = ?", [self.draft.stored_bytes as i64])?;
        }
        self.execute("COMMIT", [])?;

        let draft = std::mem::take(&mut self.draft);
        for (name, totals) in draft.services {
            match totals {
                Some(totals) => self.totals.services.insert(name, Arc::new(totals)),
                None => self.totals.services.remove(&name),
            };
        }
        let heard = self.heard_now();
        self.open_shutdowns.extend(draft.opened.into_iter().map(|key| (key, heard)));
        draft.closed.iter().for_each(|key| _ = self.open_shutdowns.remove(key));
        self.stored_bytes = draft.stored_bytes;
        self.health.pending_traces.add(draft.pending_traces);
        self.show_health();
        Ok(())
    }

    fn show_health(&self) {
        self.health.stored_bytes.set(self.stored_bytes as i64);
        self.health.open_shutdowns.set(self.open_shutdowns.len() as i64);
    }

    fn heard_now(&self) -> Heard {
        Heard { uptime: self.uptime, at: self.now }
    }

    /// A service's totals, to add to. None when there is no room for another service.
    fn service(&mut self, name: &str) -> Option<&mut ServiceTotals> {
        let (committed, drafted) = (&self.totals.services, &mut self.draft.services);
        if !drafted.contains_key(name) {
            let new = || drafted.keys().filter(|name| !committed.contains_key(*name)).count();
            let totals = match committed.get(name) {
                Some(totals) => ServiceTotals::clone(totals),
                None if committed.len() + new() < MAX_SERVICES => ServiceTotals::default(),
                None => return None,
            };
            drafted.insert(name.into(), Some(totals));
        }
        Some(drafted.get_mut(name)?.get_or_insert_default())
    }

    fn execute(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<usize> {
        self.connection.prepare_cached(sql)?.execute(parameters)
    }

    fn query<T>(
        &self,
        sql: &str,
        parameters: impl rusqlite::Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.connection.prepare_cached(sql)?.query_map(parameters, read)?.collect()
    }
}

fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("stored values have string keys")
}

fn from_json<T: serde::de::DeserializeOwned>(row: &Row, column: usize) -> Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into()))
}

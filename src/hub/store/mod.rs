//! The SQLite store. One thread owns it, and every change happens inside [`Store::change`].

mod append;
mod closing;
mod listing;
mod open;
mod outbox;
mod piece;
mod record;
mod retention;
mod silence;
mod stored;
#[cfg(test)]
mod tests;
mod verdict;
mod views;

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub use append::Appended;
pub use listing::{ListedFinding, Listing};
pub use outbox::{Pending, Signal};
pub use piece::{Piece, Rejection};
use retention::Limits;
use rusqlite::types::Type;
use rusqlite::{Connection, Result, Row};
use silence::LastHeard;
pub use stored::Stored;
pub use verdict::{Verdict, judged};

use super::Health;
use super::log::Notice;
use crate::export::metrics::{ServiceTotals, Totals};

/// The most services that may have totals.
const MAX_SERVICES: usize = 1000;

/// The journals, and what they add up to.
pub struct Store {
    connection: Connection,
    health: Health,
    /// What is queued for export when a shutdown closes.
    pub signals: Vec<Signal>,
    /// How many shutdowns this process has closed or corrected.
    pub closings: u64,
    /// See [`Self::replay_as`].
    is_replayed: bool,
    /// The Unix time of the change in progress.
    now: f64,
    /// How long this hub has been listening. Silence is measured on it, so that our own downtime loses no shutdown.
    uptime: Duration,
    /// Until this uptime, what arrives may be from before a freeze.
    backlog_until: Duration,
    limits: Limits,
    notices: Notices,
    /// As of the last commit.
    totals: Totals,
    stored_bytes: usize,
    open_shutdowns: HashMap<i64, LastHeard>,
    /// What the change in progress does to those three.
    draft: Draft,
}

/// One for each limit.
#[derive(Default)]
struct Notices {
    bytes: Notice,
    ids: Notice,
    services: Notice,
}

#[derive(Default)]
struct Draft {
    /// None for a service that has expired.
    services: HashMap<Arc<str>, Option<ServiceTotals>>,
    stored_bytes: usize,
    opened: BTreeSet<i64>,
    closed: BTreeSet<i64>,
    pending_exports: [i64; Signal::ALL.len()],
}

impl Store {
    /// Opens the store at `path`, or a new one in memory.
    pub fn open(path: Option<&Path>, health: Health, now: f64) -> Result<Self, open::OpenError> {
        let (connection, totals, stored_bytes) = open::open(path)?;
        let open_shutdowns = connection
            .prepare("SELECT key, silence_seen FROM journals WHERE stage = 1 AND NOT counted")?
            .query_map([], |row| Ok((row.get(0)?, LastHeard::before_restart(row.get(1)?))))?
            .collect::<Result<_>>()?;
        for signal in Signal::ALL {
            let sql = "SELECT count(*) FROM exports WHERE signal = ?";
            health.exports[signal as usize].pending.set(connection.query_row(sql, [signal as u8], |row| row.get(0))?);
        }
        let store = Self {
            connection,
            health,
            signals: Vec::new(),
            closings: 0,
            is_replayed: false,
            now,
            uptime: Duration::ZERO,
            backlog_until: Duration::ZERO,
            notices: Notices::default(),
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

    /// Runs `work` at the Unix time `now` in one transaction, which is on disk when this returns.
    /// If it fails, no journal or total has changed, and the hub counts as having been away.
    pub fn change<T>(&mut self, now: f64, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.now = now;
        self.draft = Draft { stored_bytes: self.stored_bytes, ..Draft::default() };
        self.execute("BEGIN", [])?;
        let result = work(self).and_then(|value| self.commit().map(|()| value));
        if result.is_err() {
            self.note_absence();
        }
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
        self.health.exports.iter().zip(draft.pending_exports).for_each(|(health, change)| health.pending.add(change));
        self.show_health();
        Ok(())
    }

    fn show_health(&self) {
        self.health.stored_bytes.set(self.stored_bytes as i64);
        self.health.open_shutdowns.set(self.open_shutdowns.len() as i64);
    }

    /// A service's totals, to add to. None when there is no room for another service.
    fn service(&mut self, name: &str) -> Option<&mut ServiceTotals> {
        let committed = &self.totals.services;
        let drafted = &mut self.draft.services;
        if !drafted.contains_key(name) {
            let new = || drafted.keys().filter(|name| !committed.contains_key(*name)).count();
            let totals = match committed.get(name) {
                Some(totals) => ServiceTotals::clone(totals),
                None if committed.len() + new() < MAX_SERVICES => ServiceTotals::default(),
                None => {
                    self.notices.services.warn("the store has 1,000 services, so journals of further ones are refused");
                    return None;
                }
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

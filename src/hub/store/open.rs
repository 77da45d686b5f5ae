//! Opens the database, and changes nothing in one that it does not understand.

use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rusqlite::{Connection, ErrorCode};

use crate::export::metrics::Totals;
use crate::journal::random_id;

/// "last" in ASCII.
const APPLICATION_ID: i64 = 0x6c61_7374;

/// Entry n takes a store from schema version n to n + 1. A released entry never changes.
const MIGRATIONS: [&str; 2] = [include_str!("migrations/1.sql"), include_str!("migrations/2.sql")];

/// Reading every page of a larger store would keep the hub down for longer than senders wait.
const MAX_VERIFIED_BYTES: i64 = 8 << 20;

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("it is from a newer lastgasp (schema version {0}, and this one knows {known})", known = MIGRATIONS.len())]
    Newer(i64),
    #[error("it is another program's database")]
    Foreign,
    #[error("it is damaged ({0}); move it away to start afresh")]
    Damaged(String),
    #[error("it is locked by another process")]
    Locked,
    #[error("{0}")]
    Other(String),
}

impl From<rusqlite::Error> for OpenError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Locked,
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown) | None => {
                Self::Damaged(error.to_string())
            }
            Some(_) => Self::Other(error.to_string()),
        }
    }
}

/// The store at `path`, or one in memory, with its totals and the size of its journals.
pub(super) fn open(path: Option<&Path>) -> Result<(Connection, Totals, usize), OpenError> {
    let connection = path.map_or_else(|| Ok(Connection::open_in_memory()?), open_file)?;
    let number = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
    let application = number("application_id")?;
    let version = number("user_version")?;
    if application != APPLICATION_ID && (application != 0 || number("schema_version")? != 0) {
        return Err(OpenError::Foreign);
    }
    let migrations = MIGRATIONS.get(version as usize..).ok_or(OpenError::Newer(version))?;
    if number("page_count")? * number("page_size")? <= MAX_VERIFIED_BYTES {
        let verdict: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        if verdict != "ok" {
            return Err(OpenError::Damaged(verdict.lines().last().unwrap_or_default().to_owned()));
        }
    }
    // FULL makes each commit wait for the disk.
    connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY")?;
    if !migrations.is_empty() {
        connection.execute_batch(&format!(
            "BEGIN; {} INSERT INTO meta SELECT '{}', 0 WHERE NOT EXISTS (SELECT 1 FROM meta);
             PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {}; COMMIT",
            migrations.concat(),
            &random_id()[..12],
            MIGRATIONS.len(),
        ))?;
    }
    let (totals, stored_bytes) = read_totals(&connection)?;
    connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
    connection.set_prepared_statement_cache_capacity(48);
    Ok((connection, totals, stored_bytes))
}

fn open_file(path: &Path) -> Result<Connection, OpenError> {
    // SQLite would make it readable by all.
    let file = OpenOptions::new().create(true).append(true).mode(0o600).open(path);
    let length = file.and_then(|file| file.metadata()).map_err(|error| OpenError::Other(error.to_string()))?.len();
    // SQLite takes a file of one byte for an empty one.
    if length == 1 {
        return Err(OpenError::Damaged("file is not a database".to_owned()));
    }
    let connection = Connection::open(path)?;
    connection.busy_timeout(Duration::ZERO)?;
    // Closing would fold a crashed hub's log into a store that we may yet refuse.
    connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, path.with_extension("sqlite-wal").exists())?;
    // With one user the log needs no shared memory, which network volumes lack.
    connection.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
    Ok(connection)
}

fn read_totals(connection: &Connection) -> rusqlite::Result<(Totals, usize)> {
    let (store, stored_bytes): (String, u32) =
        connection.query_row("SELECT store, stored_bytes FROM meta", [], |row| row.try_into())?;
    let mut services = connection.prepare("SELECT name, totals FROM services")?;
    let services = services.query_map([], |row| Ok((row.get(0)?, super::from_json(row, 1)?)))?;
    Ok((Totals { store, services: services.collect::<Result<_, _>>()? }, stored_bytes as usize))
}

//! One journal's row and bytes.

use std::ops::Range;

use rusqlite::{Result, Row};

use super::Store;
use crate::journal::{Entry, Event, Journal, Progress, Stage};

/// A stage is stored as its position here.
const STAGES: [Stage; 4] = [Stage::Running, Stage::Stopping, Stage::Stopped, Stage::Exited];

/// What a piece takes on disk beyond its bytes, so that tiny pieces cannot pass the store's limit.
pub(super) const PIECE_OVERHEAD: usize = 48;

/// A row of `journals`.
#[derive(Clone, Debug, Default)]
pub(super) struct Record {
    /// None until it has been saved.
    pub(super) key: Option<i64>,
    pub(super) id: String,
    pub(super) length: usize,
    pub(super) scanned: usize,
    pub(super) progress: Progress,
    pub(super) service: Option<String>,
    pub(super) counted: bool,
    pub(super) evicted: bool,
    pub(super) heard_at: f64,
    pub(super) lost_at: Option<f64>,
}

impl Record {
    fn read(row: &Row) -> Result<Self> {
        let stage = row.get::<_, u8>(4)?;
        let stage = *STAGES.get(usize::from(stage)).ok_or(rusqlite::Error::IntegralValueOutOfRange(4, stage.into()))?;
        Ok(Self {
            key: row.get(0)?,
            id: row.get(1)?,
            length: row.get::<_, u32>(2)? as usize,
            scanned: row.get::<_, u32>(3)? as usize,
            progress: Progress::resume(stage, row.get(5)?),
            service: row.get(6)?,
            counted: row.get(7)?,
            evicted: row.get(8)?,
            heard_at: row.get(9)?,
            lost_at: row.get(10)?,
        })
    }

    pub(super) fn is_open(&self) -> bool {
        self.progress.stage == Stage::Stopping && !self.counted
    }
}

/// A journal as it is stored. Reading it takes time, so that is left to the caller's thread.
#[derive(Debug)]
pub struct Stored {
    /// The journal's id.
    pub id: String,
    bytes: Vec<u8>,
    lost_at: Option<f64>,
}

impl Stored {
    /// The sender's events, and after them the hub's decision that the shutdown was lost.
    pub fn journal(&self) -> Journal {
        let mut journal = Journal::parse(&self.bytes).until_first_shutdown();
        journal.entries.extend(self.lost_at.map(|t| Entry::at(t, Event::Lost(Default::default()))));
        journal
    }
}

pub(super) fn before_begin(entries: &[Entry]) -> &[Entry] {
    entries.split(|entry| matches!(entry.event, Event::Begin(_))).next().unwrap_or_default()
}

impl Store {
    pub(super) fn record_by_id(&self, id: &str) -> Result<Option<Record>> {
        Ok(self.query("SELECT * FROM journals WHERE id = ?", [id], Record::read)?.pop())
    }

    pub(super) fn record(&self, key: i64) -> Result<Record> {
        self.connection.prepare_cached("SELECT * FROM journals WHERE key = ?")?.query_row([key], Record::read)
    }

    /// Writes the row, and gives its key.
    pub(super) fn save(&mut self, record: &mut Record) -> Result<i64> {
        let sql = match record.key {
            None => "INSERT INTO journals VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)",
            Some(_) => {
                "UPDATE journals SET (length, scanned, stage, supervised, service, counted, evicted, heard_at, lost_at)
                 = (?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11) WHERE key = ?1"
            }
        };
        let Record { key, id, length, scanned, progress, service, counted, evicted, heard_at, lost_at } = &*record;
        let stage = STAGES.iter().position(|&stage| stage == progress.stage).unwrap_or_default() as u8;
        let (length, scanned) = (*length as u32, *scanned as u32);
        self.execute(
            sql,
            (key, id, length, scanned, stage, progress.supervised, service, counted, evicted, heard_at, lost_at),
        )?;
        let key = *record.key.get_or_insert(self.connection.last_insert_rowid());
        let (join, leave) = (&mut self.draft.opened, &mut self.draft.closed);
        let (join, leave) = if record.is_open() { (join, leave) } else { (leave, join) };
        join.insert(key);
        leave.remove(&key);
        Ok(key)
    }

    /// The stored bytes in `range`.
    pub(super) fn bytes(&self, record: &Record, range: Range<usize>) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(range.len());
        if range.is_empty() {
            return Ok(bytes);
        }
        let sql = "SELECT offset, bytes FROM pieces WHERE journal = ?1 AND offset < ?3
                   AND offset >= (SELECT max(offset) FROM pieces WHERE journal = ?1 AND offset <= ?2) ORDER BY offset";
        self.query(sql, (record.key, range.start as u32, range.end as u32), |row| {
            let (offset, piece) = (row.get::<_, u32>(0)? as usize, row.get_ref(1)?.as_blob()?);
            bytes.extend(
                piece.get(range.start.saturating_sub(offset)..piece.len().min(range.end - offset)).unwrap_or_default(),
            );
            Ok(())
        })?;
        Ok(bytes)
    }

    pub(super) fn stored(&self, record: &Record) -> Result<Stored> {
        Ok(Stored { id: record.id.clone(), bytes: self.bytes(record, 0..record.length)?, lost_at: record.lost_at })
    }
}

//! One journal's row and bytes.

use std::ops::Range;

use rusqlite::{Result, Row};

use super::Store;
use crate::journal::{Progress, Stage};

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
    /// The hub was listening when the sender fell silent.
    pub(super) silence_seen: bool,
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
            silence_seen: row.get(11)?,
        })
    }

    pub(super) fn is_open(&self) -> bool {
        self.progress.stage == Stage::Stopping && !self.counted
    }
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
            None => "INSERT INTO journals VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)",
            Some(_) => {
                "UPDATE journals
                 SET (length, scanned, stage, supervised, service, counted, evicted, heard_at, lost_at, silence_seen)
                 = (?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12) WHERE key = ?1"
            }
        };
        let stage = STAGES.iter().position(|&stage| stage == record.progress.stage).unwrap_or_default() as u8;
        let row = (
            record.key,
            &record.id,
            record.length as u32,
            record.scanned as u32,
            stage,
            record.progress.supervised,
            &record.service,
            record.counted,
            record.evicted,
            record.heard_at,
            record.lost_at,
            record.silence_seen,
        );
        self.execute(sql, row)?;
        let key = *record.key.get_or_insert(self.connection.last_insert_rowid());
        if record.is_open() {
            self.draft.opened.insert(key);
            self.draft.closed.remove(&key);
        } else {
            self.draft.closed.insert(key);
            self.draft.opened.remove(&key);
        }
        Ok(key)
    }

    /// The stored bytes in `range`.
    pub(super) fn bytes(&self, key: Option<i64>, range: Range<usize>) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(range.len());
        if range.is_empty() {
            return Ok(bytes);
        }
        let sql = "SELECT offset, bytes FROM pieces WHERE journal = ?1 AND offset < ?3
                   AND offset >= (SELECT max(offset) FROM pieces WHERE journal = ?1 AND offset <= ?2) ORDER BY offset";
        self.query(sql, (key, range.start as u32, range.end as u32), |row| {
            let offset = row.get::<_, u32>(0)? as usize;
            let piece = row.get_ref(1)?.as_blob()?;
            bytes.extend(
                piece.get(range.start.saturating_sub(offset)..piece.len().min(range.end - offset)).unwrap_or_default(),
            );
            Ok(())
        })?;
        Ok(bytes)
    }

    pub(super) fn delete_pieces(&mut self, key: Option<i64>) -> Result<()> {
        let sql = "DELETE FROM pieces WHERE journal = ? RETURNING length(bytes)";
        let sizes = self.query(sql, [key], |row| row.get::<_, u32>(0))?;
        let freed = sizes.into_iter().map(|size| size as usize + PIECE_OVERHEAD).sum();
        self.draft.stored_bytes = self.draft.stored_bytes.saturating_sub(freed);
        Ok(())
    }
}

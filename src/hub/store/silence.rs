//! Gives up on shutdowns whose sender has fallen silent. One is lost only if the hub was listening at that time.

use std::time::Duration;

use rusqlite::Result;

use super::record::Record;
use super::stored::{Ending, SHORT_JOURNAL_BYTES};
use super::{Store, Stored, Verdict};

/// A sender reports at least every second, so one that the hub has not heard for this long has stopped.
const CERTAIN_SILENCE: Duration = Duration::from_millis(2500);

/// What arrives this soon after a freeze may have waited in the kernel, and its sender may be long gone.
const BACKLOG_TIME: Duration = Duration::from_millis(500);

/// Without this, a sender could have the disk written to with empty requests.
const HEARTBEAT_SAVED_AFTER_SECONDS: f64 = 600.0;

/// Keeps one pass short enough that senders do not notice it.
const MAX_CLOSED_AT_ONCE: usize = 256;

/// When the sender of an open shutdown was last heard.
#[derive(Clone, Copy)]
pub(super) struct LastHeard {
    uptime: Duration,
    /// In Unix seconds. 0 if it was before a restart.
    at: f64,
    silence: Silence,
    /// It has been handed out to be judged.
    is_closing: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Silence {
    /// It is too short to mean anything.
    Short,
    /// The hub listened, and the sender stayed silent.
    Seen,
    /// The hub or the sender was away, and the ending may have been missed.
    Missed,
}

impl LastHeard {
    pub(super) fn before_restart(silence_seen: bool) -> Self {
        let silence = if silence_seen { Silence::Seen } else { Silence::Missed };
        Self { uptime: Duration::ZERO, at: 0.0, silence, is_closing: false }
    }
}

impl Store {
    pub(super) fn heard_now(&self) -> LastHeard {
        let silence = if self.uptime < self.backlog_until { Silence::Missed } else { Silence::Short };
        LastHeard { uptime: self.uptime, at: self.now, silence, is_closing: false }
    }

    /// The sender has nothing new, and is still there.
    pub(super) fn hear(&mut self, record: &mut Record) -> Result<()> {
        let heard = self.heard_now();
        let Some(key) = record.key else { return Ok(()) };
        if let Some(open) = self.open_shutdowns.get_mut(&key) {
            *open = heard;
            if record.silence_seen {
                self.execute("UPDATE journals SET silence_seen = 0 WHERE key = ?", [key])?;
            }
        } else if self.now - record.heard_at > HEARTBEAT_SAVED_AFTER_SECONDS {
            record.heard_at = self.now;
            self.save(record)?;
        }
        Ok(())
    }

    /// The hub could not take what its senders had to say. Every silence starts afresh.
    pub(super) fn note_absence(&mut self) {
        for heard in self.open_shutdowns.values_mut() {
            let silence = if heard.silence == Silence::Seen { Silence::Seen } else { Silence::Missed };
            *heard = LastHeard { uptime: self.uptime, silence, is_closing: false, ..*heard };
        }
    }

    /// The sender of journal `id` is leaving while the app goes on, so its silence will say nothing of the app.
    pub fn note_leaving(&mut self, id: &str) -> Result<()> {
        let key = self.record_by_id(id)?.and_then(|record| record.key);
        if let Some(heard) = key.and_then(|key| self.open_shutdowns.get_mut(&key)) {
            heard.silence = Silence::Missed;
        }
        Ok(())
    }

    /// The whole process stood still.
    pub fn note_freeze(&mut self) {
        self.note_absence();
        self.backlog_until = self.uptime + BACKLOG_TIME;
    }

    /// Adds `listened` to the hub's uptime, and closes each shutdown that has been silent for `lost_after` of it.
    /// Gives the long ones instead, which the caller judges for [`Self::close_judged`].
    pub fn close_silent(&mut self, listened: Duration, lost_after: Duration) -> Result<Vec<Stored>> {
        self.uptime += listened;
        let mut seen = Vec::new();
        let mut due = Vec::new();
        for (&key, heard) in &mut self.open_shutdowns {
            let silent_for = self.uptime - heard.uptime;
            if heard.silence == Silence::Short && silent_for >= CERTAIN_SILENCE.min(lost_after) {
                heard.silence = Silence::Seen;
                seen.push(key);
            }
            if silent_for >= lost_after && !heard.is_closing && due.len() < MAX_CLOSED_AT_ONCE {
                heard.is_closing = true;
                due.push(key);
            }
        }
        for key in seen {
            self.execute("UPDATE journals SET silence_seen = 1 WHERE key = ?", [key])?;
        }
        let mut long = Vec::new();
        for key in due {
            let mut record = self.record(key)?;
            if record.length > SHORT_JOURNAL_BYTES {
                long.push(self.silent(&record));
            } else {
                self.give_up(&mut record)?;
            }
        }
        Ok(long)
    }

    /// Closes a shutdown that [`Self::close_silent`] gave out, unless its sender has been heard since.
    /// With no verdict it is given out again.
    pub fn close_judged(&mut self, key: i64, verdict: Option<&Verdict>) -> Result<()> {
        let Some(heard) = self.open_shutdowns.get_mut(&key).filter(|heard| heard.is_closing) else { return Ok(()) };
        heard.is_closing = false;
        verdict.map_or(Ok(()), |verdict| self.close_as_silent(&mut self.record(key)?, verdict))
    }

    /// Closes an open shutdown at once.
    pub(super) fn give_up(&mut self, record: &mut Record) -> Result<()> {
        let verdict = self.load(self.silent(record))?.verdict();
        self.close_as_silent(record, &verdict)
    }

    fn close_as_silent(&mut self, record: &mut Record, verdict: &Verdict) -> Result<()> {
        record.counted = true;
        record.lost_at = verdict.lost_at;
        record.silence_seen = self.has_seen_silence(record);
        self.save(record)?;
        self.close(record, verdict, true)
    }

    fn heard(&self, record: &Record) -> Option<&LastHeard> {
        self.open_shutdowns.get(&record.key?)
    }

    fn has_seen_silence(&self, record: &Record) -> bool {
        self.heard(record).is_some_and(|heard| heard.silence == Silence::Seen)
    }

    fn silent(&self, record: &Record) -> Stored {
        // The sender's clock is not ours, so only a difference is taken from ours.
        let outlived = self.heard(record).map_or(0.0, |heard| heard.at - record.heard_at).max(0.0);
        Stored::of(record, Ending::Silent { outlived, unheard: !self.has_seen_silence(record) })
    }
}

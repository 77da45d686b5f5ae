//! Appends to a journal that other processes may append to as well.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};

use super::limits::{ROUTINE_BYTES, START_UP_BYTES, VITAL_BYTES};
use super::masking::mask_own_line;
use super::{Dropped, Entry, Event, MAX_LINE_BYTES, Priority, random_id};

/// Appends entries. It takes no lock, so a watchdog can write whatever the app's threads hold.
#[derive(Debug)]
pub struct Writer {
    file: File,
    path: PathBuf,
    /// The file's length when it was opened, and then when the shutdown began. Room is counted from there.
    base: AtomicU64,
    begun: AtomicBool,
    /// What this writer has used of the room that is kept for vital events.
    vital_bytes: AtomicUsize,
    said_full: AtomicBool,
    dropped: AtomicU32,
}

impl Writer {
    /// Opens the file at `path`, or a new file in it if it is a directory.
    pub fn open(path: &Path) -> io::Result<Self> {
        let path = if path.is_dir() { path.join(format!("{}.jsonl", random_id())) } else { path.to_owned() };
        // The path may be `/dev/stdout`, and a pipe that nobody reads must not stop a watchdog.
        let file =
            OpenOptions::new().create(true).read(true).append(true).custom_flags(libc::O_NONBLOCK).open(&path)?;
        Ok(Self {
            base: file.metadata()?.len().into(),
            file,
            path,
            begun: false.into(),
            vital_bytes: 0.into(),
            said_full: false.into(),
            dropped: 0.into(),
        })
    }

    /// The file's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The open file.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Notes that the shutdown has begun, which gives it room of its own. Appending `begin` does this too.
    pub fn note_begin(&self) {
        if !self.begun.swap(true, Relaxed) {
            self.base.store(self.file.metadata().map_or(0, |metadata| metadata.len()), Relaxed);
            self.said_full.store(false, Relaxed);
        }
    }

    /// The file's length when the shutdown began.
    pub(super) fn shutdown_offset(&self) -> Option<u64> {
        self.begun.load(Relaxed).then(|| self.base.load(Relaxed))
    }

    /// Appends `entry` in one write, with credentials masked. In a full journal it is counted and left out.
    pub fn append(&self, entry: Entry) -> io::Result<()> {
        let priority = entry.event.priority();
        let mut line = Vec::with_capacity(256);
        if priority == Priority::Framing {
            let count = self.dropped.swap(0, Relaxed);
            if count > 0 {
                Entry::now(Event::Dropped(Dropped { count })).encode(&mut line);
            }
        }
        if matches!(entry.event, Event::Begin(_)) {
            self.note_begin();
        }
        entry.encode(&mut line);
        let line = mask_own_line(&line);
        if line.len() > MAX_LINE_BYTES {
            return self.leave_out(1);
        }
        self.append_lines(&line, priority)
    }

    /// Appends whole lines that are already encoded and masked, in one write.
    pub fn append_lines(&self, lines: &[u8], priority: Priority) -> io::Result<()> {
        let length = self.file.metadata()?.len();
        let count = || memchr::memchr_iter(b'\n', lines).count() as u32;
        if !self.has_room(length + lines.len() as u64, lines.len(), priority) {
            return self.leave_out(count());
        }
        self.write(length, lines).inspect_err(|_| _ = self.dropped.fetch_add(count(), Relaxed))
    }

    /// How many more bytes of routine events fit now.
    pub fn routine_room(&self) -> usize {
        self.room_at(self.file.metadata().map_or(0, |metadata| metadata.len())).unwrap_or(0)
    }

    fn room_at(&self, length: u64) -> Option<usize> {
        let room = if self.begun.load(Relaxed) { ROUTINE_BYTES } else { START_UP_BYTES };
        room.checked_sub(length.saturating_sub(self.base.load(Relaxed)) as usize)
    }

    fn has_room(&self, new_length: u64, added: usize, priority: Priority) -> bool {
        let is_roomy = self.room_at(new_length).is_some();
        match priority {
            Priority::Framing => true,
            // Another writer may have filled the file, so only our own bytes count here.
            Priority::Vital => is_roomy || self.vital_bytes.fetch_add(added, Relaxed) + added <= VITAL_BYTES,
            Priority::Routine => is_roomy,
        }
    }

    /// The first loss is written at once, in case the process is killed; the rest go with the next framing event.
    fn leave_out(&self, count: u32) -> io::Result<()> {
        if self.said_full.swap(true, Relaxed) {
            self.dropped.fetch_add(count, Relaxed);
            return Ok(());
        }
        self.append(Entry::now(Event::Dropped(Dropped { count })))
    }

    fn write(&self, length: u64, lines: &[u8]) -> io::Result<()> {
        let mut last = [b'\n'];
        if length > 0 {
            self.file.read_at(&mut last, length - 1)?;
        }
        // Another writer may have been cut off in mid-line.
        if last == [b'\n'] { (&self.file).write_all(lines) } else { (&self.file).write_all(&[b"\n", lines].concat()) }
    }
}

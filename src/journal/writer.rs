//! Appends to a journal that other processes may append to as well.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use super::{Dropped, Entry, Event, MAX_LINE_BYTES, has_room, mask_own, random_id};

/// Appends entries. It takes no lock, so a watchdog can write whatever the app's threads hold.
#[derive(Debug)]
pub struct Writer {
    file: File,
    path: PathBuf,
    begun: AtomicBool,
    said_full: AtomicBool,
    dropped: AtomicU32,
}

impl Writer {
    /// Opens the file at `path`, or a new file in it if it is a directory.
    ///
    /// # Errors
    /// When the file cannot be created or opened.
    pub fn open(path: &Path) -> io::Result<Self> {
        let path = if path.is_dir() { path.join(format!("{}.jsonl", random_id())) } else { path.to_owned() };
        // The path may be `/dev/stdout`, and a pipe that nobody reads must not stop a watchdog.
        let file =
            OpenOptions::new().create(true).read(true).append(true).custom_flags(libc::O_NONBLOCK).open(&path)?;
        Ok(Self { file, path, begun: false.into(), said_full: false.into(), dropped: 0.into() })
    }

    /// The file's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The open file.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Appends `entry` in one write, with credentials masked. In a full journal it is counted and left out.
    ///
    /// # Errors
    /// When the write fails, as on a full disk.
    pub fn append(&self, mut entry: Entry) -> io::Result<()> {
        if let Some(error) = entry.event.error_mut() {
            *error = mask_own(error);
        }
        let mut line = Vec::with_capacity(256);
        if !entry.event.is_framing() {
            entry.encode(&mut line);
            return if line.len() > MAX_LINE_BYTES { self.leave_out(1) } else { self.append_lines(&line) };
        }
        let count = self.dropped.swap(0, Relaxed);
        if count > 0 {
            Entry::now(Event::Dropped(Dropped { count })).encode(&mut line);
        }
        if matches!(entry.event, Event::Begin(_)) {
            self.begun.store(true, Relaxed);
            self.said_full.store(false, Relaxed);
        }
        entry.encode(&mut line);
        self.write(self.file.metadata()?.len(), &line)
    }

    /// Appends whole lines that are already encoded and masked, in one write. None may be a framing event.
    ///
    /// # Errors
    /// When the write fails, as on a full disk.
    pub fn append_lines(&self, lines: &[u8]) -> io::Result<()> {
        let length = self.file.metadata()?.len();
        let count = || memchr::memchr_iter(b'\n', lines).count() as u32;
        if !has_room(length as usize + lines.len(), self.begun.load(Relaxed)) {
            return self.leave_out(count());
        }
        self.write(length, lines).inspect_err(|_| _ = self.dropped.fetch_add(count(), Relaxed))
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

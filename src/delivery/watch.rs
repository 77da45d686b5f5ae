//! Follows every journal in a directory that other processes write to.

use std::collections::{HashMap, HashSet};
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use futures_util::StreamExt;

use super::{Courier, SendError, Sink};
use crate::journal::{RETENTION, RedactingReader, Stage};

/// Journals that are read and sent at one time. Each may hold 8 MiB.
const AT_ONCE: usize = 4;

/// How much of a file's start tells it from another that replaced it. The first line has a time or an id there.
const FINGERPRINT_BYTES: u64 = 128;

/// A `*.jsonl` file, as it was when the directory was read.
#[derive(Clone, Debug)]
pub struct FoundJournal {
    /// Where it is.
    pub path: PathBuf,
    /// Its size in bytes.
    pub length: u64,
    /// The time since it was last written to.
    pub age: Duration,
    modified: SystemTime,
    /// Tells it from every other file, here or in another pod, and stays when it is renamed or we restart.
    identity: String,
}

/// The journals in `directory`, newest first.
///
/// # Errors
/// When the directory cannot be read.
pub fn journals_in(directory: &Path) -> io::Result<Vec<FoundJournal>> {
    let describe = |path: PathBuf| {
        // A link could lead to a file of ours, and a pipe would block.
        let metadata = path.symlink_metadata().ok().filter(Metadata::is_file)?;
        let modified = metadata.modified().ok()?;
        let born = metadata.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
        let identity = format!("{} {}", metadata.ino(), born.as_nanos());
        let age = modified.elapsed().unwrap_or_default();
        Some(FoundJournal { path, length: metadata.len(), age, modified, identity })
    };
    let paths = directory.read_dir()?.flatten().map(|entry| entry.path());
    let mut files: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|end| end == "jsonl")).filter_map(describe).collect();
    files.sort_by_key(|file| file.age);
    Ok(files)
}

/// The journals of one directory.
#[derive(Debug)]
pub struct Watcher {
    directory: PathBuf,
    silence: Silence,
    files: HashMap<PathBuf, Followed>,
}

/// How long a writer may be silent, which is the only sign that it died. An open step's timeout is added to both.
#[derive(Clone, Copy, Debug)]
struct Silence {
    vouched_for: Duration,
    lost_after: Duration,
}

/// What one pass over the directory came to.
#[derive(Debug, Default)]
pub struct Pass {
    /// A shutdown is open, and its writer may be alive.
    pub stopping: bool,
    /// What went wrong, and for which file.
    pub errors: Vec<(PathBuf, SendError)>,
}

#[derive(Debug)]
struct Followed {
    courier: Courier,
    fingerprint: Vec<u8>,
    /// The file's length and time when all of it had been sent.
    sent: Option<(u64, SystemTime)>,
    refused: bool,
}

impl Watcher {
    /// A silent writer's sink gets heartbeats for `vouched_for`, and the writer is waited for until `lost_after`.
    pub fn new(directory: &Path, vouched_for: Duration, lost_after: Duration) -> Self {
        Self { directory: directory.to_owned(), silence: Silence { vouched_for, lost_after }, files: HashMap::new() }
    }

    /// Sends what is new in every journal, newest file first. Dropping the future loses nothing.
    pub async fn pass(&mut self, sink: &(impl Sink + Sync)) -> Pass {
        let files = match journals_in(&self.directory) {
            Ok(files) => files,
            Err(error) => return Pass { stopping: false, errors: vec![(self.directory.clone(), unreadable(&error))] },
        };
        // A hub has forgotten the ids of older journals, and would count them again.
        let files: Vec<_> = files.into_iter().filter(|file| file.age < RETENTION).collect();
        let present: HashSet<_> = files.iter().map(|file| &file.path).collect();
        self.files.retain(|path, _| present.contains(path));
        for file in &files {
            self.files.entry(file.path.clone()).or_insert_with(|| Followed::new(file));
        }
        let mut followed: HashMap<_, _> = self.files.iter_mut().collect();
        let mut visits = Vec::new();
        for file in &files {
            let Some(followed) = followed.remove(&file.path) else { continue };
            let silence = self.silence;
            visits.push(async move {
                followed.visit(file, silence, sink).await.map_err(|error| (file.path.clone(), error))
            });
        }
        let (mut visits, mut pass) = (futures_util::stream::iter(visits).buffer_unordered(AT_ONCE), Pass::default());
        while let Some(result) = visits.next().await {
            match result {
                Ok(stopping) => pass.stopping |= stopping,
                Err(error) => pass.errors.push(error),
            }
        }
        pass
    }
}

fn unreadable(error: &io::Error) -> SendError {
    SendError::Failed(format!("cannot read it: {error}"))
}

/// A file that is appended to for months holds lives whose ids a hub has forgotten.
fn first_remembered_life(file: &FoundJournal) -> io::Result<RedactingReader> {
    let first = RedactingReader::new(&file.path, 0, &file.identity);
    let (mut lives, mut next) = (Vec::new(), Some(first.rewound()));
    while let Some(mut life) = next {
        life.fill()?;
        lives.push((life.progress().last_time(), life.rewound()));
        next = life.next_life();
    }
    // Only differences are taken from the writer's clock.
    let latest = lives.last().map_or(0.0, |(time, _)| *time);
    let is_remembered = |time: f64| latest - time + file.age.as_secs_f64() < RETENTION.as_secs_f64();
    Ok(lives.into_iter().find(|(time, _)| is_remembered(*time)).map_or(first, |(_, life)| life))
}

impl Followed {
    fn new(file: &FoundJournal) -> Self {
        let courier = Courier::new(RedactingReader::new(&file.path, 0, &file.identity));
        Self { courier, fingerprint: Vec::new(), sent: None, refused: false }
    }

    /// Returns whether a shutdown is open and its writer may be alive.
    async fn visit(&mut self, file: &FoundJournal, silence: Silence, sink: &impl Sink) -> Result<bool, SendError> {
        let state = Some((file.length, file.modified));
        if self.sent != state || self.is_stopping(file, silence.vouched_for) {
            self.notice_replacement(file).map_err(|error| unreadable(&error))?;
            self.send_every_life(file, silence, sink).await?;
            self.sent = state;
        }
        Ok(self.is_stopping(file, silence.lost_after))
    }

    fn notice_replacement(&mut self, file: &FoundJournal) -> io::Result<()> {
        let mut fingerprint = Vec::new();
        File::open(&file.path)?.take(FINGERPRINT_BYTES).read_to_end(&mut fingerprint)?;
        if self.fingerprint.is_empty() || !fingerprint.starts_with(&self.fingerprint) {
            *self = Self { courier: Courier::new(first_remembered_life(file)?), ..Self::new(file) };
        }
        self.fingerprint = fingerprint;
        Ok(())
    }

    async fn send_every_life(
        &mut self,
        file: &FoundJournal,
        silence: Silence,
        sink: &impl Sink,
    ) -> Result<(), SendError> {
        loop {
            if self.refused {
                let _ = self.courier.reader.fill();
                self.courier.reader.take();
            } else if let Err(error) = self.courier.send(sink, self.is_stopping(file, silence.vouched_for)).await {
                self.refused = matches!(error, SendError::Refused(_));
                // Holding the bytes of every file while the sink is down would take memory without bound.
                (self.courier.reader, self.sent) = (self.courier.reader.rewound(), None);
                return Err(error);
            }
            let Some(next) = self.courier.reader.next_life() else { return Ok(()) };
            (self.courier, self.refused) = (Courier::new(next), false);
        }
    }

    fn is_stopping(&self, file: &FoundJournal, patience: Duration) -> bool {
        let reader = &self.courier.reader;
        reader.progress().stage == Stage::Stopping
            && file.age.as_secs_f64() < patience.as_secs_f64() + reader.longest_open_timeout()
    }
}

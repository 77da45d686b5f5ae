//! Follows every journal in a directory that other processes write to.

use std::collections::HashMap;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use futures_util::StreamExt;

use super::{Courier, Feed, SendError, Sink};
use crate::journal::{RETENTION, Stage};

/// Journals that are read and sent at one time. Each may hold 8 MiB.
const AT_ONCE: usize = 4;

/// How much of a file's start tells it from another that replaced it. The first line has a time or an id there.
const FINGERPRINT_BYTES: u64 = 128;

/// The journals of one directory.
#[derive(Debug)]
pub struct Watcher {
    directory: PathBuf,
    patience: Duration,
    files: HashMap<PathBuf, Followed>,
}

/// What one pass over the directory came to.
#[derive(Debug, Default)]
pub struct Pass {
    /// A shutdown is open, and its writer seems to be alive.
    pub stopping: bool,
    /// What went wrong, with the file that it went wrong for.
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
    /// Nothing tells us that a writer died. It counts as alive for `patience` after its last line, plus the
    /// timeout of a step that is open, and for that long the sink gets heartbeats.
    pub fn new(directory: &Path, patience: Duration) -> Self {
        Self { directory: directory.to_owned(), patience, files: HashMap::new() }
    }

    /// Sends what is new in every `*.jsonl` file, newest file first.
    ///
    /// # Errors
    /// When the directory cannot be read.
    pub async fn pass(&mut self, sink: &impl Sink) -> io::Result<Pass> {
        let directory = self.directory.metadata()?;
        let origin = format!("{} {:?}", directory.ino(), directory.created().ok());
        let mut known = std::mem::take(&mut self.files);
        let (origin, patience) = (&origin, self.patience);
        let visits = journals_in(&self.directory)?.into_iter().map(|(path, metadata)| {
            let followed = known.remove(&path);
            async move {
                let mut followed = followed.unwrap_or_else(|| Followed::new(&path, origin));
                let result = followed.visit(&path, &metadata, origin, patience, sink).await;
                (path, followed, result)
            }
        });
        let mut visits = futures_util::stream::iter(visits.collect::<Vec<_>>()).buffer_unordered(AT_ONCE);
        let mut pass = Pass::default();
        while let Some((path, followed, result)) = visits.next().await {
            match result {
                Ok(stopping) => pass.stopping |= stopping,
                Err(error) => pass.errors.push((path.clone(), error)),
            }
            self.files.insert(path, followed);
        }
        Ok(pass)
    }
}

/// The journals in `directory`, newest first. A hub has forgotten the ids of older ones, and would count them again.
///
/// # Errors
/// When the directory cannot be read.
pub fn journals_in(directory: &Path) -> io::Result<Vec<(PathBuf, Metadata)>> {
    let paths = directory.read_dir()?.flatten().map(|entry| entry.path());
    let journals = paths.filter(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
    // A link could lead to a file of ours, and a pipe would block.
    let files = journals.filter_map(|path| Some((path.symlink_metadata().ok().filter(Metadata::is_file)?, path)));
    let mut recent: Vec<_> =
        files.filter(|(metadata, _)| age(metadata) < RETENTION).map(|(metadata, path)| (path, metadata)).collect();
    recent.sort_by_key(|(_, metadata)| std::cmp::Reverse(modified(metadata)));
    Ok(recent)
}

fn modified(metadata: &Metadata) -> SystemTime {
    metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH)
}

fn age(metadata: &Metadata) -> Duration {
    modified(metadata).elapsed().unwrap_or_default()
}

impl Followed {
    fn new(path: &Path, origin: &str) -> Self {
        let origin = format!("{origin} {}", path.file_name().unwrap_or_default().display());
        Self { courier: Courier::new(Feed::new(path, 0, &origin)), fingerprint: Vec::new(), sent: None, refused: false }
    }

    /// Returns whether a shutdown is open and its writer seems to be alive.
    async fn visit(
        &mut self,
        path: &Path,
        metadata: &Metadata,
        origin: &str,
        patience: Duration,
        sink: &impl Sink,
    ) -> Result<bool, SendError> {
        let state = Some((metadata.len(), modified(metadata)));
        if self.sent == state && !self.is_stopping(metadata, patience) {
            return Ok(false);
        }
        let mut fingerprint = Vec::new();
        let read = File::open(path).and_then(|file| file.take(FINGERPRINT_BYTES).read_to_end(&mut fingerprint));
        read.map_err(|error| SendError::Failed(format!("cannot read the journal: {error}")))?;
        if !fingerprint.starts_with(&self.fingerprint) {
            *self = Self::new(path, origin);
        }
        self.fingerprint = fingerprint;
        loop {
            if self.refused {
                let _ = self.courier.feed.fill();
                self.courier.feed.take();
            } else if let Err(error) = self.courier.send(sink, self.is_stopping(metadata, patience)).await {
                self.refused = matches!(error, SendError::Refused(_));
                // Holding the bytes of every file while the sink is down would take memory without bound.
                self.courier.feed = self.courier.feed.rewound();
                return Err(error);
            }
            let Some(next) = self.courier.feed.next_life() else { break };
            (self.courier, self.refused) = (Courier::new(next), false);
        }
        self.sent = state;
        Ok(self.is_stopping(metadata, patience))
    }

    fn is_stopping(&self, metadata: &Metadata, patience: Duration) -> bool {
        let feed = &self.courier.feed;
        feed.stage() == Stage::Stopping
            && age(metadata).as_secs_f64() < patience.as_secs_f64() + feed.longest_open_timeout()
    }
}

//! The journals that earlier starts left in the state directory.

use std::path::Path;

use crate::console::say;
use crate::delivery::{Courier, FlushSignal, FoundJournal, Sink, journals_in};
use crate::journal::{Journal, MAX_STORED_BYTES, RETENTION, RedactingReader, Writer};

/// Delivers and deletes each journal in `directory` but `own`, oldest first.
pub(super) async fn deliver(directory: &Path, own: &Path, sink: &impl Sink) {
    for FoundJournal { path, .. } in earlier(directory, own).rev() {
        close(&path);
        let whole = FlushSignal::default();
        whole.finish();
        match Courier::new(RedactingReader::new(&path, 0, "")).follow(sink, &whole, |_| {}).await {
            Ok(()) => _ = std::fs::remove_file(&path),
            Err(error) => say(format_args!("{} was refused and stays there: {error}", path.display())),
        }
    }
}

/// Deletes the journals that a hub would not keep either.
pub(super) fn prune(directory: &Path, own: &Path) {
    let mut size = 0;
    for FoundJournal { path, age, length, .. } in earlier(directory, own) {
        size += length;
        if (age >= RETENTION || size > MAX_STORED_BYTES as u64) && std::fs::remove_file(&path).is_ok() {
            let path = path.display();
            say(format_args!("{path} was never delivered, is past the limits of age or size, and was deleted"));
        }
    }
}

/// Newest first.
fn earlier(directory: &Path, own: &Path) -> impl DoubleEndedIterator<Item = FoundJournal> {
    journals_in(directory).unwrap_or_default().into_iter().filter(|file| file.path.file_name() != own.file_name())
}

/// We hold the directory, so the journal's supervisor is gone, and an open shutdown is known to be lost.
fn close(path: &Path) {
    let mut feed = RedactingReader::new(path, 0, "");
    if feed.fill().is_ok()
        && let Some(lost) = Journal::parse(feed.pending().1).missing_ending()
    {
        let _ = Writer::open(path).and_then(|writer| writer.append(lost));
    }
}

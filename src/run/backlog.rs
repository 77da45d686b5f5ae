//! The journals that earlier starts left in the state directory.

use std::path::{Path, PathBuf};

use crate::console::say;
use crate::journal::{Journal, MAX_STORED_BYTES, RETENTION, Writer};
use crate::ship::{Courier, Feed, Hurry, Sink, journals_in};

/// Delivers and deletes each journal in `directory` but `own`, oldest first.
pub(super) async fn deliver(directory: &Path, own: &Path, sink: &impl Sink) {
    for path in within_limits(directory).into_iter().rev().filter(|path| path.file_name() != own.file_name()) {
        close(&path);
        let whole = Hurry::default();
        whole.finish();
        match Courier::new(Feed::new(&path, 0, "")).follow(sink, &whole, |_| {}).await {
            Ok(()) => _ = std::fs::remove_file(&path),
            Err(error) => say(format_args!("{} was refused and stays there: {error}", path.display())),
        }
    }
}

/// The journals, newest first, without those that a hub would not keep either. Those are deleted.
fn within_limits(directory: &Path) -> Vec<PathBuf> {
    let (mut kept, mut size) = (Vec::new(), 0);
    for (path, age, length) in
        journals_in(directory).unwrap_or_default().into_iter().map(|file| (file.path, file.age, file.length))
    {
        size += length;
        if age < RETENTION && size <= MAX_STORED_BYTES as u64 {
            kept.push(path);
        } else if std::fs::remove_file(&path).is_ok() {
            say(format_args!(
                "{} was never delivered, is past the limits of age or size, and was deleted",
                path.display()
            ));
        }
    }
    kept
}

/// We hold the directory, so the journal's supervisor is gone, and an open shutdown is known to be lost.
fn close(path: &Path) {
    let mut feed = Feed::new(path, 0, "");
    if feed.fill().is_ok()
        && let Some(lost) = Journal::parse(feed.pending().1).missing_ending()
    {
        let _ = Writer::open(path).and_then(|writer| writer.append(lost));
    }
}

//! Passes a rehearsed app's stderr on to ours, and looks in it for a crash.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use nix::sys::stat::{Mode, fchmod};

use crate::journal::{Entry, Event};
use crate::runtimes::tooling;

const MAX_KEPT_BYTES: usize = 1 << 20;

/// The pipe closes with the last of the app's processes. This bounds one that could not be killed, or a stuck stderr.
const LAST_OUTPUT: Duration = Duration::from_secs(1);

pub(in crate::supervisor) struct StderrTap {
    /// None before the signal.
    kept: Arc<Mutex<Option<Vec<u8>>>>,
    closed: mpsc::Receiver<()>,
}

impl StderrTap {
    /// Gives the end for the app too.
    pub(in crate::supervisor) fn open() -> io::Result<(Self, PipeWriter)> {
        let (reader, writer) = io::pipe()?;
        // An app that has switched user may still open /dev/stderr.
        let _ = fchmod(&writer, Mode::from_bits_truncate(0o666));
        let (open, closed) = mpsc::channel();
        let tap = Self { kept: Arc::default(), closed };
        let kept = Arc::clone(&tap.kept);
        std::thread::Builder::new().name("stderr".to_owned()).spawn(move || {
            copy(reader, &kept);
            drop(open);
        })?;
        Ok((tap, writer))
    }

    pub(in crate::supervisor) fn start_keeping(&self) {
        if let Ok(mut kept) = self.kept.lock() {
            kept.get_or_insert_default();
        }
    }

    /// Waits for the last of the output. Gives the `crash` in it.
    pub(in crate::supervisor) fn finish(&self) -> Option<Entry> {
        let _ = self.closed.recv_timeout(LAST_OUTPUT);
        let kept = self.kept.lock().ok()?.take()?;
        let text = String::from_utf8_lossy(&kept);
        let crash = tooling::ALL.iter().find_map(|tooling| tooling.read_crash(&text))?;
        Some(Entry::now(Event::Crash(crash)))
    }
}

fn copy(mut reader: PipeReader, kept: &Mutex<Option<Vec<u8>>>) {
    let mut buffer = vec![0; 64 << 10];
    while let Ok(length @ 1..) = reader.read(&mut buffer) {
        if let Ok(Some(kept)) = kept.lock().as_deref_mut() {
            // A crash is the last thing that a process prints.
            if kept.len() > 2 * MAX_KEPT_BYTES {
                kept.drain(..MAX_KEPT_BYTES);
            }
            kept.extend_from_slice(&buffer[..length]);
        }
        let _ = io::stderr().write_all(&buffer[..length]);
    }
}

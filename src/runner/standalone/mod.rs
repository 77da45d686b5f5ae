//! Does for a runner what `lastgasp run` would: opens its journal, ships it to a hub and shows its metrics.

mod metrics;

use std::fs::OpenOptions;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Once, OnceLock};
use std::time::Duration;

use self::metrics::JournalMetrics;
use super::Error;
use super::process::{say, say_without_hanging};
use crate::delivery::{Push, Shipper};
use crate::journal::{JournalFile, RedactingReader, random_id};

pub(super) const PUSH_VARIABLE: &str = "LASTGASP_PUSH";

/// Who wants a runner's journal.
pub(super) struct Audience<'a> {
    pub path: Option<PathBuf>,
    pub hub: Option<String>,
    pub registry: Option<&'a prometheus::Registry>,
    /// Where a supervisor's `launch` is in the file.
    pub supervisor_start: Option<u64>,
}

/// Where a runner's facts go.
pub(super) struct Outlet {
    pub file: JournalFile,
    pub steps_ended: AtomicBool,
    pub has_lost_lines: AtomicBool,
    pub must_hurry: AtomicBool,
    is_temporary: bool,
    shipper: OnceLock<Shipper>,
    finished: Once,
}

impl Outlet {
    /// None if nobody wants a journal, or none can be made.
    pub fn open(audience: Audience) -> Result<Option<Arc<Self>>, Error> {
        let push = audience.hub.and_then(|url| {
            Push::new(&url).inspect_err(|error| say(&format!("{PUSH_VARIABLE} is ignored: {error}"))).ok()
        });
        let mut file =
            audience.path.and_then(|path| or_say(JournalFile::open(&path), &format!("write {}", path.display())));
        let is_read = push.is_some() || audience.registry.is_some();
        #[cfg(target_os = "linux")]
        if is_read && file.is_none() {
            file = JournalFile::in_memory().ok();
        }
        let is_temporary = is_read && file.is_none();
        if is_temporary {
            file = or_say(temporary_journal(), "make a temporary journal");
        }
        let Some(file) = file else { return Ok(None) };

        let outlet = Arc::new(Self {
            file,
            steps_ended: false.into(),
            has_lost_lines: false.into(),
            must_hurry: false.into(),
            is_temporary,
            shipper: OnceLock::new(),
            finished: Once::new(),
        });
        let file = &outlet.file;
        if let Some(registry) = audience.registry {
            let reader = RedactingReader::new(file.path(), audience.supervisor_start.unwrap_or(file.start()), "");
            registry.register(Box::new(JournalMetrics::new(reader, outlet.clone())?))?;
        }
        if let Some(push) = push
            && let Some(shipper) = or_say(Shipper::start(file.path(), file.start(), push), "ship the journal")
        {
            outlet.shipper.get_or_init(|| shipper);
        }
        Ok(Some(outlet))
    }

    pub fn ships(&self) -> bool {
        self.shipper.get().is_some()
    }

    /// There is something new to send.
    pub fn nudge(&self) {
        if let Some(shipper) = self.shipper.get() {
            shipper.nudge();
        }
    }

    /// The journal is complete. Returns when it has been sent, or after `patience`.
    pub fn finish(&self, patience: Duration) {
        self.finished.call_once(|| {
            if self.shipper.get().is_some_and(|shipper| !shipper.finish(patience)) {
                say_without_hanging(format!(
                    "the hub at {PUSH_VARIABLE} did not take the whole journal; check its URL and token"
                ));
            }
            // The end of a process runs no destructor.
            if self.is_temporary {
                let _ = std::fs::remove_file(self.file.path());
            }
        });
    }
}

impl Drop for Outlet {
    fn drop(&mut self) {
        self.finish(Duration::ZERO);
    }
}

fn temporary_journal() -> io::Result<JournalFile> {
    let path = std::env::temp_dir().join(format!("lastgasp-{}.jsonl", random_id()));
    OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path)?;
    JournalFile::open(&path)
}

fn or_say<T>(result: io::Result<T>, attempt: &str) -> Option<T> {
    result.inspect_err(|error| say(&format!("cannot {attempt}: {error}"))).ok()
}

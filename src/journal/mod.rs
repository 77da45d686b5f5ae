//! The journal: an append-only file of facts, one JSON object a line.
//!
//! Producers only state what happened. Every judgement is made later, from the journal alone.

mod event;
mod excerpt;
mod file;
mod holders;
mod key;
mod life;
mod limits;
mod line;
mod lives;
pub mod masking;
mod observed;
mod outside;
mod reader;
mod redacting_reader;
mod rehearsal;
mod settings;
mod signals;
mod stacks;
mod step;
#[cfg(test)]
pub mod testing;
mod work;
mod writer;

use std::borrow::Cow;
use std::hash::{BuildHasher, RandomState};

pub use event::*;
pub use file::JournalFile;
pub use holders::*;
pub use key::Key;
pub use life::*;
pub use limits::{MAX_JOURNAL_BYTES, MAX_LINE_BYTES, MAX_STORED_BYTES, Priority, RETENTION};
pub use line::{Line, lines, read_line};
pub use lives::{Progress, Stage, last_life, lives};
pub use masking::{mask, mask_line, mask_own};
pub use observed::*;
pub use outside::*;
pub use reader::Journal;
pub use redacting_reader::RedactingReader;
pub use rehearsal::*;
pub use settings::{Ignore, Settings, Slow};
pub use signals::{signal_name, signal_number};
pub use stacks::*;
pub use step::*;
pub use work::*;
pub use writer::Writer;

/// The journal format that this release writes.
pub const FORMAT_VERSION: u32 = 1;

/// Names the journal file, or a directory in which a writer creates its own.
pub const PATH_VARIABLE: &str = "LASTGASP_JOURNAL";

/// Set when another process writes this journal's `launch` and `exit`, and ships it. Holds that process's id.
pub const OWNER_VARIABLE: &str = "LASTGASP_JOURNAL_OWNER";

/// Holds the byte offset at which that process's life starts in the file.
pub const START_VARIABLE: &str = "LASTGASP_JOURNAL_START";

/// The present time in Unix seconds, to the microsecond.
pub fn now() -> f64 {
    let since_epoch = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
    since_epoch.as_micros() as f64 / 1e6
}

/// Seconds on the monotonic clock that all processes of a machine share, to the microsecond.
pub fn monotonic() -> Option<f64> {
    Some(crate::os::monotonic_clock()?.as_micros() as f64 / 1e6)
}

/// 32 random hexadecimal digits.
pub fn random_id() -> String {
    // The keys come from the system's entropy. A fork shares them, and has another pid.
    let half = || RandomState::new().hash_one((std::process::id(), std::time::SystemTime::now()));
    format!("{:016x}{:016x}", half(), half())
}

/// 32 hexadecimal digits that depend on `seed` alone.
pub fn derived_id(seed: &[u8]) -> String {
    format!("{:032x}", digest(seed))
}

/// Hubs store ids that are made of this, so it must stay the same in every release.
#[cfg(feature = "cli")]
fn digest(bytes: &[u8]) -> u128 {
    twox_hash::XxHash3_128::oneshot(bytes)
}

/// A runner's journal has an id of its own, so the library needs digests only to tell texts apart within it.
#[cfg(not(feature = "cli"))]
fn digest(bytes: &[u8]) -> u128 {
    std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default().hash_one(bytes).into()
}

/// As [`String::from_utf8_lossy`], which is several times slower on valid text.
fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from)
}

/// Whether `id` can name a journal on a hub.
pub fn is_valid_id(id: &str) -> bool {
    (1..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

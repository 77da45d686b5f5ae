//! Reads journals as any other program would, and holds the figures that the manual promises.

use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::Value;

pub const MAX_JOURNAL_BYTES: usize = 8 << 20;
pub const MAX_LINE_BYTES: usize = 64 << 10;
/// The longest that lastgasp may outlive the app.
pub const LONGEST_HOLD: Duration = Duration::from_millis(1500);

/// The present time in Unix seconds.
pub fn now() -> f64 {
    UNIX_EPOCH.elapsed().unwrap().as_secs_f64()
}

pub fn random_id() -> String {
    format!("{:032x}", fastrand::u128(..))
}

/// The whole lines of a journal, which may not exist yet.
pub fn events_in(journal: &Path) -> Vec<Value> {
    let text = std::fs::read_to_string(journal).unwrap_or_default();
    text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

//! Reads durations.

use std::time::Duration;

/// Longer than any shutdown, and short enough that sums of durations cannot overflow a clock.
const LONGEST: Duration = Duration::from_secs(365 * 86_400);

pub(super) fn duration(text: &str) -> Result<Duration, String> {
    let duration =
        humantime::parse_duration(text.trim()).map_err(|_| "a duration reads like 500ms, 10s or '1m 30s'")?;
    if duration > LONGEST { Err("a duration may be a year at most".to_owned()) } else { Ok(duration) }
}

pub(super) fn positive_duration(text: &str) -> Result<Duration, String> {
    Some(duration(text)?).filter(|duration| !duration.is_zero()).ok_or_else(|| "it must be longer than 0".to_owned())
}

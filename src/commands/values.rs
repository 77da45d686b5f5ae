//! Reads durations.

use std::time::Duration;

use anyhow::{Context, ensure};

/// Longer than any shutdown, and short enough that sums of durations cannot overflow a clock.
const LONGEST: Duration = Duration::from_secs(365 * 86_400);

pub(super) fn duration(text: &str) -> anyhow::Result<Duration> {
    let duration = humantime::parse_duration(text.trim()).context("a duration reads like 500ms, 10s or '1m 30s'")?;
    ensure!(duration <= LONGEST, "a duration may be a year at most");
    Ok(duration)
}

pub(super) fn positive_duration(text: &str) -> anyhow::Result<Duration> {
    let duration = duration(text)?;
    ensure!(!duration.is_zero(), "it must be longer than 0");
    Ok(duration)
}

//! What the supervisor may do to the app.

use std::time::Duration;

/// The default passes signals on and waits, as any init does.
#[derive(Clone, Copy, Debug, Default)]
pub struct Policy {
    /// How long to keep the stop signal from the app.
    pub drain_delay: Duration,
    /// How long after that to kill the app's processes.
    pub deadline: Option<Duration>,
    /// Look at every process before the signal, although that makes it late.
    pub surveys_before_signal: bool,
    /// Put the deadline's kill off for as long as a large dump of stacks takes.
    pub waits_for_long_dumps: bool,
    /// Kill what the app leaves running.
    pub kills_leftovers: bool,
}

//! How long `run` may outlive the app. Supervisors that share a journal share that time too.

use std::time::Duration;

use crate::findings::LONGEST_HOLD;
use crate::journal::{Event, Exit, Journal, monotonic};

/// When we leave whatever is stuck, such as a write to a dead disk. A stuck stderr may take 0.1 s more.
pub(super) const LAST_MOMENT: Duration = LONGEST_HOLD.saturating_sub(Duration::from_millis(200));

/// Delivery ends this long before the last moment.
const TIME_TO_LEAVE: Duration = Duration::from_millis(150);

/// How long delivery may take after the app has ended.
pub(super) const DELIVERY_TIME: Duration = LAST_MOMENT.saturating_sub(TIME_TO_LEAVE);

/// An inner supervisor leaves this much to the outer one.
const OUTER_SHARE: Duration = Duration::from_millis(500);

/// An inner supervisor has gone within this time of its app. Anything longer was spent by a script around it.
const LONGEST_INNER_HOLD: f64 = 1.0;

/// With no shutdown, an inner supervisor records no exit from which the outer one could count.
pub(super) const INNER_WITHOUT_SHUTDOWN: TimeLeft = TimeLeft(Duration::from_millis(200));

/// The time from now to the last moment.
#[derive(Clone, Copy)]
pub(super) struct TimeLeft(Duration);

impl TimeLeft {
    /// As the app ends.
    pub(super) fn whole(is_inner: bool) -> Self {
        Self(if is_inner { LAST_MOMENT - OUTER_SHARE } else { LAST_MOMENT })
    }

    /// What is left of it, if a supervisor inside us saw the app end before we did.
    pub(super) fn after_inner_supervisors(self, journal: &Journal) -> Option<Self> {
        let exits =
            journal.entries.iter().filter(|entry| matches!(entry.event, Event::Exit(Exit { supervisor: true, .. })));
        let mut times = exits.filter_map(|entry| entry.mono);
        let own = times.next_back()?;
        let first = times.find(|time| own - time <= LONGEST_INNER_HOLD)?;
        Some(Self(self.0.saturating_sub(Duration::try_from_secs_f64(monotonic()? - first).ok()?)))
    }

    pub(super) fn for_delivery(self) -> Duration {
        self.0.saturating_sub(TIME_TO_LEAVE)
    }

    /// However late it is, the report gets a moment.
    pub(super) fn for_everything(self) -> Duration {
        self.0.max(TIME_TO_LEAVE / 2)
    }
}

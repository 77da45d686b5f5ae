//! Says on stderr what went over a limit, without letting a sender flood the log.

use std::fmt::Display;
use std::time::{Duration, Instant};

use prometheus::IntCounter;

use super::Health;
use crate::console::say;

const QUIET_TIME: Duration = Duration::from_secs(600);

/// One kind of line. Its repeats are left to the metrics.
#[derive(Default)]
pub(super) struct Notice(Option<Instant>);

impl Notice {
    pub(super) fn say(&mut self, message: impl Display) {
        if self.0.is_none_or(|said| said.elapsed() >= QUIET_TIME) {
            self.0 = Some(Instant::now());
            say(message);
        }
    }
}

/// The store's limits, each with the counter that shows when it was reached.
pub(super) struct Limits([Limit; 3]);

struct Limit {
    counter: IntCounter,
    seen: u64,
    message: &'static str,
    notice: Notice,
}

impl Limits {
    pub(super) fn new(health: &Health) -> Self {
        let limit = |counter, message| Limit { counter, seen: 0, message, notice: Notice::default() };
        Self([
            limit(
                health.evicted_journals.clone(),
                "the store is full, so the oldest journals are deleted; their counts stay",
            ),
            limit(
                health.forgotten_ids.clone(),
                "the store has too many ids, so the oldest are forgotten; a replay of one would count again",
            ),
            limit(
                health.refused_journals.with_label_values(&["service_limit"]),
                "the store has 1,000 services, so journals of further ones are refused",
            ),
        ])
    }

    pub(super) fn say_new(&mut self) {
        for limit in self.0.iter_mut().filter(|limit| limit.counter.get() > limit.seen) {
            limit.seen = limit.counter.get();
            limit.notice.say(limit.message);
        }
    }
}

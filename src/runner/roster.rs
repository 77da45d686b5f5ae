//! The names of the work in flight, for the report of a drain.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::journal::mask_own;

/// A report lists this many names, and counts the rest.
const LISTED_NAMES: usize = 10;

#[derive(Debug, Default)]
pub(super) struct Roster(Mutex<Names>);

#[derive(Debug, Default)]
struct Names {
    in_flight: BTreeMap<u64, String>,
    entered: u64,
}

/// Takes its name off the roster when it is dropped.
#[derive(Debug)]
pub(super) struct Listed(Arc<Roster>, u64);

impl Roster {
    pub fn list(self: &Arc<Self>, name: String) -> Listed {
        let mut names = self.lock();
        names.entered += 1;
        let key = names.entered;
        names.in_flight.insert(key, name);
        Listed(self.clone(), key)
    }

    /// How many names have come and gone, and how many are still here.
    pub fn counts(&self) -> (usize, usize) {
        let names = self.lock();
        (names.entered as usize - names.in_flight.len(), names.in_flight.len())
    }

    /// "54 of 56 in 211 ms; left: a, b". The oldest names come first.
    pub fn describe(&self, done: usize, left: usize, time: Duration) -> String {
        let figures = format!("{done} of {} in {} ms", done + left, time.as_millis());
        let mut names: Vec<String> = self.lock().in_flight.values().take(LISTED_NAMES.min(left)).cloned().collect();
        if names.is_empty() {
            return figures;
        }
        if left > names.len() {
            names.push(format!("{} more", left - names.len()));
        }
        format!("{figures}; left: {}", mask_own(&names.join(", ")))
    }

    fn lock(&self) -> MutexGuard<'_, Names> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Listed {
    fn drop(&mut self) {
        self.0.lock().in_flight.remove(&self.1);
    }
}

//! An event, placed in its shutdown.

use crate::journal::{Entry, Event};

/// No span of time is taken to be longer, so that one wrong clock cannot spoil a histogram's sum.
const LONGEST_SECONDS: f64 = 86_400.0;
/// The two clocks are read one after the other, and some writers' wall clock has only milliseconds.
const SMALLEST_CLOCK_STEP: f64 = 0.05;

/// Something that happened, when and where.
#[derive(Debug)]
pub struct Fact<'a, T> {
    /// Seconds since the shutdown began; negative before it.
    pub at: f64,
    /// Its place in the journal. Writers' clocks differ in precision, so only this gives the order.
    pub line: usize,
    pub pid: Option<u32>,
    pub what: &'a T,
}

impl<T> Fact<'_, T> {
    /// `what`, at the same time and place.
    pub(super) fn of<'a, U>(&self, what: &'a U) -> Fact<'a, U> {
        Fact { at: self.at, line: self.line, pid: self.pid, what }
    }
}

/// Places each entry in the shutdown that begins at line `begin`.
pub(super) fn place(entries: &[Entry], begin: usize) -> Vec<Fact<'_, Event>> {
    let times = steady_times(entries);
    let mut facts = Vec::with_capacity(entries.len());
    for (line, entry) in entries.iter().enumerate() {
        let at = if line < begin { -elapsed(times[line], times[begin]) } else { elapsed(times[begin], times[line]) };
        facts.push(Fact { at, line, pid: entry.pid, what: &entry.event });
    }
    facts
}

/// Each entry's time, with every step of the wall clock undone that the monotonic clock reveals.
fn steady_times(entries: &[Entry]) -> Vec<f64> {
    let offset_of = |entry: &Entry| entry.mono.filter(|mono| (0.0..1e10).contains(mono)).map(|mono| entry.t - mono);
    let first_offset = entries.iter().find_map(offset_of).unwrap_or_default();
    let mut times: Vec<f64> = Vec::with_capacity(entries.len());
    let mut shift = 0.0;
    let mut last_anchor = 0;
    for (line, entry) in entries.iter().enumerate() {
        if let Some(new_shift) = offset_of(entry).map(|offset| offset - first_offset) {
            if (new_shift - shift).abs() >= SMALLEST_CLOCK_STEP {
                // A line with no monotonic time came before or after the step. Only one of the two fits.
                let (from, to) = (times[last_anchor], entry.t - new_shift);
                let misfit = |time: f64| (from - time).max(time - to).max(0.0);
                for time in &mut times[last_anchor + 1..] {
                    let after_the_step = *time + shift - new_shift;
                    *time = if misfit(after_the_step) < misfit(*time) { after_the_step } else { *time };
                }
                shift = new_shift;
            }
            last_anchor = line;
        }
        times.push(entry.t - shift);
    }
    times
}

/// The span between two times. A clock that stepped back gives 0.
pub fn elapsed(from: f64, to: f64) -> f64 {
    seconds(to - from)
}

/// A believable span of time, to the microsecond, which is all that a Unix time in a float holds.
pub fn seconds(value: f64) -> f64 {
    (value.clamp(0.0, LONGEST_SECONDS) * 1e6).round() / 1e6
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::journal::testing::journal;

    #[test]
    fn a_step_of_the_wall_clock_moves_no_event_whether_it_has_a_monotonic_time_or_not() {
        for step in [3600, 30, -30, -3600] {
            let after = [format!("{} alive", 26 + step), format!(r#"{} exit "mono":127"#, 27 + step)];
            let journal = journal(&[r#"0 begin "mono":100"#, "25 alive", &after[0], &after[1]]);
            let times: Vec<_> = place(&journal.entries, 0).iter().map(|fact| fact.at).collect();
            assert_eq!(times, [0.0, 25.0, 26.0, 27.0], "{step}");
        }
    }
}

//! An event loop is too busy to hear the signal.

use std::collections::HashMap;

use super::prelude::*;
use super::signal_not_forwarded;
use super::whereabouts::blocks_the_loop;

pub(super) const RULE: Rule = Rule { code: "loop-blocked", severity: Severity::Error, basis: Basis::NotYet, find };

/// A shorter wait may be a busy machine's doing.
const LATE_SECONDS: f64 = 2.0;

enum BlockedLoop<'t> {
    HeardLate {
        listener: &'t Owner<'t>,
        wait: f64,
    },
    NeverHeard {
        listener: &'t Owner<'t>,
        wait: f64,
    },
    /// There was no probe, but the process was busy and still listening at the deadline.
    Busy {
        runtime: &'static str,
    },
}

fn find<'t>(timeline: &'t Timeline<'t>, earlier: &Earlier) -> Vec<Sighting<'t>> {
    if earlier.has(&signal_not_forwarded::RULE) {
        return Vec::new();
    }
    let first_sent: HashMap<_, _> = timeline.outside.sent.iter().rev().map(|sent| (sent.pid, sent.at)).collect();
    let mut sightings = Vec::new();
    for process in timeline.inside.apps().filter(|app| app.runtime.has_event_loop) {
        let fault = inside(timeline, process, first_sent.get(&Some(process.pid)).copied());
        sightings.extend(fault.map(|fault| Sighting::of(fault).in_process(process.pid)));
    }
    let mut unprobed =
        timeline.outside.processes_at(Moment::Deadline).filter(|seen| timeline.inside.probed(seen.pid).is_none());
    let is_busy = |seen: &&Fact<Process>| {
        timeline.runtime_of(seen.pid).has_event_loop && seen.what.running && seen.what.is_listening()
    };
    if let Some(seen) = unprobed.find(is_busy) {
        sightings
            .push(Sighting::of(BlockedLoop::Busy { runtime: timeline.runtime_of(seen.pid).name }).in_process(seen.pid));
    }
    sightings
}

fn inside<'t>(timeline: &'t Timeline<'t>, process: &Watched, sent: Option<f64>) -> Option<BlockedLoop<'t>> {
    let pid = Some(process.pid);
    let listener = timeline.owners.standing(pid, timeline.signal?).max_by_key(|owner| !owner.is_passive())?;
    let mut sent = sent.or(process.kills.first().map(|kill| kill.at));
    if let Some(heard) = process.heard.first() {
        let wait = heard.at - sent?;
        return (wait >= LATE_SECONDS).then_some(BlockedLoop::HeardLate { listener, wait });
    }

    // Behind a shell or an init, nothing records that the signal was passed on.
    let is_busy = timeline.outside.process(Moment::Deadline, pid).is_some_and(|seen| seen.what.running);
    if is_busy && process.role == ProcessRole::Main {
        sent = sent.or(timeline.outside.sent.first().map(|sent| sent.at));
    }
    let sent = sent?;
    let killed_by_parent = process.killed_by().filter(|kill| kill.at > sent);
    let wait = killed_by_parent.map_or(timeline.duration, |kill| kill.at) - sent;
    let gave_up =
        killed_by_parent.is_some() || timeline.deadline.is_some() || timeline.was_cut_off() && wait >= LATE_SECONDS;
    (gave_up && process.leaving.is_none()).then_some(BlockedLoop::NeverHeard { listener, wait })
}

impl BlockedLoop<'_> {
    fn whereabouts<'t>(&self, timeline: &Timeline<'t>) -> Whereabouts<'t> {
        let (Self::HeardLate { listener, .. } | Self::NeverHeard { listener, .. }) = self else {
            return Whereabouts::default();
        };
        Whereabouts::of_others(
            timeline.threads.last_matching(listener.pid, |thread| blocks_the_loop(listener.runtime, thread)),
        )
    }
}

impl Fault for BlockedLoop<'_> {
    fn message(&self, timeline: &Timeline) -> String {
        let how = match *self {
            Self::HeardLate { listener, wait } => {
                format!("reached the listener from {} only after {}", listener.describe(), span(wait))
            }
            Self::NeverHeard { listener, wait } => {
                format!("had not reached the listener from {} after {}", listener.describe(), span(wait))
            }
            Self::Busy { runtime } => {
                format!(
                    "went unheard: after {} {runtime} was still using the CPU, with its port open",
                    span(timeline.duration)
                )
            }
        };
        let running = timeline.outside.work.iter().find(|request| !request.stream);
        let suspect = running.map(|request| format!(" {} was running.", request.name)).unwrap_or_default();
        format!(
            "The event loop was blocked, so {} {how}.{suspect}{}",
            the_signal(timeline),
            self.whereabouts(timeline).sentences()
        )
    }

    fn stack(&self, timeline: &Timeline) -> Vec<Frame> {
        self.whereabouts(timeline).stack()
    }

    fn held_the_exit(&self) -> bool {
        !matches!(self, Self::HeardLate { .. })
    }

    fn advice(&self) -> Advice {
        Advice::UnblockLoop
    }
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    #[test]
    fn a_signal_that_is_heard_late_or_never_counts() {
        assert_eq!(found(&[PROBE, LISTENER, BEGIN, SENT, DEADLINE, KILLED]), ["loop-blocked"]);
        assert_eq!(found(&[PROBE, LISTENER, BEGIN, SENT, &HEARD.replacen('0', "3", 1), EXIT]), ["loop-blocked"]);
    }

    #[test]
    fn a_short_wait_a_drain_delay_or_an_open_shutdown_does_not() {
        assert_eq!(found(&[PROBE, LISTENER, BEGIN, SENT, &HEARD.replacen('0', "0.5", 1), EXIT]), NOTHING);
        assert_eq!(
            found(&[PROBE, LISTENER, BEGIN, &SENT.replacen('0', "5", 1), &HEARD.replacen('0', "5", 1), EXIT]),
            NOTHING
        );
        assert_eq!(found(&[PROBE, LISTENER, BEGIN, SENT, "1 alive"]), NOTHING);
    }
}

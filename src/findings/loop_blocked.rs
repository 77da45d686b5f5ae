//! Node's loop is too busy to hear the signal.

use std::collections::HashMap;

use super::{Fault, Finding, Rule, Severity, has, signal_not_forwarded};
use crate::journal::Moment;
use crate::timeline::{Probed, Timeline, clip, span};

pub(super) const RULE: Rule = Rule { code: "loop-blocked", severity: Severity::Error, check };

const FIX: &str = "Move long synchronous work to a worker thread, or split it so that it yields to the event loop. \
                   No listener can run until it does.";

/// A shorter wait may be a busy machine's doing.
const LATE_SECONDS: f64 = 2.0;

/// The names that Node's main thread goes by.
const NODE: [&str; 3] = ["node", "MainThread", "node-MainThread"];

fn check(timeline: &Timeline, earlier: &[Finding]) -> Vec<Fault> {
    if timeline.incomplete || has(earlier, &signal_not_forwarded::RULE) {
        return Vec::new();
    }
    let sent: HashMap<_, _> = timeline.outside.sent.iter().rev().map(|sent| (sent.pid, sent.at)).collect();
    let inside =
        timeline.inside.apps().filter_map(|process| in_node(timeline, process, sent.get(&Some(process.pid)).copied()));
    let signal = clip(timeline.signal.unwrap_or("the signal"));
    let running = timeline.outside.tasks.iter().find(|task| !task.stream);
    let suspect = running.map(|task| format!(" {} was running.", task.name)).unwrap_or_default();
    let fault = |how: String| Fault::new(format!("The event loop was blocked, so {signal} {how}.{suspect}"), FIX);
    inside.chain(from_outside(timeline)).map(fault).collect()
}

fn in_node(timeline: &Timeline, process: &Probed, sent: Option<f64>) -> Option<String> {
    let pid = Some(process.pid);
    let listener = timeline.owners.standing(pid, timeline.signal?).max_by_key(|owner| !owner.is_passive())?.describe();
    // Behind a shell or an init, nothing records that the signal was passed on.
    let is_busy =
        !process.probe.helper && timeline.outside.process(Moment::Deadline, pid).is_some_and(|seen| seen.what.running);
    let sent = sent.or(process.kills.first().map(|kill| kill.at));
    if let Some(heard) = process.heard.first() {
        let wait = heard.at - sent?;
        return (wait >= LATE_SECONDS)
            .then(|| format!("reached the listener from {listener} only after {}", span(wait)));
    }
    let sent = sent.or_else(|| timeline.outside.sent.first().map(|sent| sent.at).filter(|_| is_busy))?;
    let killed_by_parent = process.kills.iter().find(|kill| kill.what.signal == "SIGKILL" && kill.at > sent);
    let wait = killed_by_parent.map_or(timeline.duration, |kill| kill.at) - sent;
    let gave_up =
        killed_by_parent.is_some() || timeline.deadline.is_some() || timeline.was_cut_off() && wait >= LATE_SECONDS;
    (gave_up && process.leaving.is_none())
        .then(|| format!("had not reached the listener from {listener} after {}", span(wait)))
}

fn from_outside(timeline: &Timeline) -> Option<String> {
    let mut unprobed =
        timeline.outside.processes_at(Moment::Deadline).filter(|seen| timeline.inside.get(seen.pid).is_none());
    let busy =
        unprobed.any(|seen| NODE.contains(&seen.what.name.as_str()) && seen.what.running && seen.what.is_listening());
    busy.then(|| {
        format!("went unheard: after {} Node was still on the processor and still listening", span(timeline.duration))
    })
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

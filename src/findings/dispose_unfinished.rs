//! The process exits, is killed or is lost inside a step.

use super::culprits::innermost;
use super::slow_handlers::{SlowHandler, slow_handlers};
use super::{Fault, Finding, Rule, Severity, connection_holds_drain, has};
use crate::journal::{Moment, Resource};
use crate::timeline::{End, Step, StepOutcome, Timeline, span};

pub(super) const RULE: Rule = Rule { code: "dispose-unfinished", severity: Severity::Error, check };

const FIX_EXITED: &str = "Wait for this step before the process ends: look for a missing await, or for an exit call \
                          on another path.";

const FIX_PARENT: &str = "Have the parent wait for the app. In a shell script a trap interrupts `wait`, so call it \
                          again after the trap, or start the app with `exec`.";

const FIX_KILLED: &str = "Give this step a timeout that fits inside the platform's grace period, or raise that period. \
                          If the kill came sooner, look for an out-of-memory kill.";

fn check(timeline: &Timeline, earlier: &[Finding]) -> Vec<Fault> {
    let (what, fix) = match timeline.end {
        _ if timeline.incomplete => return Vec::new(),
        End::Open | End::Unheard => return Vec::new(),
        End::Lost => ("Reports stopped", FIX_KILLED),
        End::Exited(_) if timeline.killed() => ("The process was killed", FIX_KILLED),
        End::Exited(_) => ("The process exited", FIX_EXITED),
    };
    let fault = |(position, step): (usize, &Step)| {
        let was_left = step.pid.is_some() && timeline.outside.process(Moment::Leftover, step.pid).is_some();
        let (what, fix) = if was_left { ("The app's parent exited", FIX_PARENT) } else { (what, fix) };
        let message = format!("{what} while {} was running, {} into it.", step.located(), span(step.duration));
        Fault::new(message, fix).in_step(timeline, position)
    };
    // An app need not wait for a library's close. If that cuts work short, work-abandoned says so.
    let has_left = |step: &Step| timeline.inside.get(step.pid).is_some_and(|process| process.leaving.is_some());
    let is_unfinished =
        |step: &Step| step.outcome == StepOutcome::Unfinished && !(step.closes.is_some() && has_left(step));
    let drain_is_named = has(earlier, &connection_holds_drain::RULE);
    let steps = innermost(timeline, is_unfinished)
        .filter(|(_, step)| !(drain_is_named && step.closes == Some(Resource::Server)));
    let handlers = slow_handlers(timeline).into_iter().filter(|_| timeline.deadline.is_none());
    let handlers = handlers.map(|SlowHandler { component, name, detail }| {
        Fault::new(format!("{name} was still running after {}. {what}.{detail}", span(timeline.duration)), fix)
            .about(component)
    });
    steps.map(fault).chain(handlers).collect()
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    const START: &str = r#"0 start "component":"db""#;

    #[test]
    fn the_open_step_is_named_however_the_process_went() {
        assert_eq!(found(&[BEGIN, START, EXIT]), ["dispose-unfinished:db"]);
        assert_eq!(found(&[BEGIN, START, "1 lost"]), ["dispose-unfinished:db"]);
        assert_eq!(found(&[BEGIN, START, r#"1 exit "code":137"#]), ["dispose-unfinished:db", "abnormal-exit"]);
    }

    #[test]
    fn a_shutdown_that_is_still_going_or_a_full_journal_accuses_no_step() {
        assert_eq!(found(&[BEGIN, START]), NOTHING);
        assert_eq!(found(&[BEGIN, START, r#"1 dropped "count":1"#, EXIT]), NOTHING);
    }

    #[test]
    fn an_end_without_an_id_closes_the_oldest_match() {
        let (first, second) = (r#"0 start "component":"db","hook":"a""#, r#"0 start "component":"db","hook":"b""#);
        let open = |end| findings(&[BEGIN, first, second, end, EXIT]).remove(0).message;
        assert!(open(r#"1 end "component":"db""#).contains("db.b"));
        assert!(open(r#"1 end "component":"db","hook":"b","pid":7"#).contains("db.a"));
    }
}

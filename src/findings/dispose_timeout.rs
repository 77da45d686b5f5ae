//! A step passes its timeout, or is still running at our deadline.

use super::culprits::innermost;
use super::slow_handlers::{SlowHandler, slow_handlers};
use super::{Fault, Finding, Rule, Severity, connection_holds_drain, has};
use crate::journal::Resource;
use crate::timeline::{Step, StepOutcome, Timeline, span};

pub(super) const RULE: Rule = Rule { code: "dispose-timeout", severity: Severity::Error, check };

const FIX: &str = "Find what it waits for, and cancel or bound that wait: a poll, a lock, a peer that never answers. \
                   Raise the time limit only if the work really needs it.";

const FIX_BLOCKED: &str = "Take the blocking call out of the async dispose, or register it as a blocking one, and give \
                           that call a time limit of its own.";

fn check(timeline: &Timeline, earlier: &[Finding]) -> Vec<Fault> {
    // In a full journal an open step may have lost its `end`.
    let timed_out =
        |step: &Step| step.outcome == StepOutcome::Timeout || step.overran() && !(step.open && timeline.incomplete);
    let fault = |(position, step): (usize, &Step)| {
        let (name, took) = (step.located(), span(step.duration));
        let mut message = match (timeline.deadline.filter(|_| step.open), step.timeout) {
            (Some(deadline), _) => {
                format!("{name} was still running at the {} deadline, after {took}.", span(deadline))
            }
            // A runner's phase can run out of time before the step does.
            (None, Some(timeout)) if step.duration < 0.95 * timeout => {
                format!("{name} was cut off after {took}, within its {} timeout.", span(timeout))
            }
            (None, Some(timeout)) => format!("{name} passed its {} timeout and ran for {took}.", span(timeout)),
            (None, None) => format!("{name} timed out after {took}."),
        };
        if let Some(detail) = step.error.as_deref().or(step.note) {
            message += &format!(" It said: {}.", detail.trim_end_matches('.'));
        }
        if step.abandoned {
            message += " It blocked its thread, was abandoned, and may still be running under the steps after it.";
        }
        Fault::new(message, if step.abandoned { FIX_BLOCKED } else { FIX }).in_step(timeline, position)
    };
    let drain_is_named = has(earlier, &connection_holds_drain::RULE);
    let steps =
        innermost(timeline, timed_out).filter(|(_, step)| !(drain_is_named && step.closes == Some(Resource::Server)));
    steps.map(fault).chain(handlers_at_deadline(timeline)).collect()
}

fn handlers_at_deadline(timeline: &Timeline) -> Vec<Fault> {
    let Some(deadline) = timeline.deadline.map(span) else { return Vec::new() };
    let fault = |SlowHandler { component, name, detail }| {
        Fault::new(format!("{name} was still running at the {deadline} deadline.{detail}"), FIX).about(component)
    };
    slow_handlers(timeline).into_iter().map(fault).collect()
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    const START: &str = r#"0 start "component":"db","timeout":1,"id":1"#;

    #[test]
    fn a_step_is_named_whether_its_producer_noticed_or_not() {
        assert_eq!(found(&[BEGIN, START, r#"1 end "id":1,"outcome":"timeout""#, EXIT]), ["dispose-timeout:db"]);
        assert_eq!(found(&[BEGIN, START, r#"2 end "id":1,"outcome":"ok""#, EXIT]), ["dispose-timeout:db"]);
    }

    #[test]
    fn a_step_that_was_cut_early_is_not_said_to_have_passed_its_timeout() {
        let findings = findings(&[BEGIN, START, r#"0.5 end "id":1,"outcome":"timeout""#, EXIT]);
        assert!(findings[0].message.starts_with("db was cut off after 500 ms, within its"), "{findings:?}");
    }

    #[test]
    fn the_monotonic_duration_is_believed_over_a_clock_that_jumped() {
        assert_eq!(found(&[BEGIN, START, r#"8 end "id":1,"duration":0.1"#, EXIT]), NOTHING);
    }

    #[test]
    fn at_the_deadline_only_the_innermost_open_step_is_the_culprit() {
        let leaf = r#"0 start "component":"leaf","parent":1"#;
        let ending = [r#"0.5 deadline "seconds":0.5"#, r#"0.5 exit "code":1"#];
        assert_eq!(found(&[BEGIN, START, leaf, ending[0], ending[1]]), ["dispose-timeout:leaf"]);
    }

    #[test]
    fn later_findings_say_that_an_abandoned_step_may_still_be_running() {
        let findings = findings(&[
            BEGIN,
            START,
            r#"1 end "id":1,"outcome":"timeout","abandoned":true"#,
            r#"1 start "component":"cache""#,
            r#"2 end "component":"cache","outcome":"error""#,
            EXIT,
        ]);
        assert!(findings[1].message.ends_with("db was abandoned earlier and may still be running."), "{findings:?}");
    }
}

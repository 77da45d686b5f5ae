//! A step passes its timeout, or is still running at our deadline.

use super::connection_holds_drain;
use super::prelude::*;
use super::slow_handlers::{SlowHandler, slow_handlers};

pub(super) const RULE: Rule = Rule { code: "dispose-timeout", severity: Severity::Error, basis: Basis::NotYet, find };

enum Timeout<'t> {
    Step(&'t TimedStep<'t>),
    Handler(SlowHandler<'t>),
}

fn find<'t>(timeline: &'t Timeline<'t>, earlier: &Earlier) -> Vec<Sighting<'t>> {
    let mut sightings = Vec::new();
    for (position, step) in innermost(timeline, |step| step.outcome == StepOutcome::Timeout || step.overran()) {
        if step.closes == Some(Resource::Server) && earlier.has(&connection_holds_drain::RULE) {
            continue;
        }
        let basis = if step.open { Basis::NotYet } else { Basis::Seen };
        sightings.push(Sighting::of(Timeout::Step(step)).in_step(timeline, position).resting_on(basis));
    }
    if timeline.deadline.is_some() {
        sightings.extend(slow_handlers(timeline).into_iter().map(|handler| handler.sighting(Timeout::Handler)));
    }
    sightings
}

impl Fault for Timeout<'_> {
    fn message(&self, timeline: &Timeline) -> String {
        let deadline = span(timeline.deadline.unwrap_or_default());
        let step = match self {
            Self::Step(step) => step,
            Self::Handler(handler) => {
                return format!(
                    "{} was still running at the {deadline} deadline.{}",
                    handler.name(),
                    handler.detail(timeline)
                );
            }
        };
        let name = step.located();
        let took = span(step.duration);
        let mut message = match step.timeout {
            _ if step.open && timeline.deadline.is_some() => {
                format!("{name} was still running at the {deadline} deadline, after {took}.")
            }
            // A runner's phase can run out of time before the step does.
            Some(timeout) if step.duration < 0.95 * timeout => {
                format!("{name} was cut off after {took}, within its {} timeout.", span(timeout))
            }
            Some(timeout) => format!("{name} passed its {} timeout and ran for {took}.", span(timeout)),
            None => format!("{name} timed out after {took}."),
        };
        if let Some(detail) = step.error.or(step.note) {
            message += &format!(" It said: {}.", quoted(detail));
        }
        message += &Whereabouts::of_step(timeline, step).sentences();
        if step.abandoned {
            message += " It blocked its thread, was abandoned, and may still be running under the steps after it.";
        }
        message
    }

    fn stack(&self, timeline: &Timeline) -> Vec<Frame> {
        match self {
            Self::Step(step) => Whereabouts::of_step(timeline, step).stack(),
            Self::Handler(handler) => handler.whereabouts(timeline).stack(),
        }
    }

    fn held_the_exit(&self) -> bool {
        !matches!(self, Self::Step(step) if !step.open)
    }

    fn advice(&self) -> Advice {
        match self {
            Self::Step(step) if step.abandoned => Advice::MoveBlockingCall,
            _ => Advice::BoundTheWait,
        }
    }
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

    #[test]
    fn the_message_names_the_app_s_frames_of_the_step_s_own_thread() {
        let stacks = r#"1 stacks "pid":7,"threads":[{"frames":[{"function":"idle"}]},{"step":1,"frames":[
            {"function":"park","library":true},{"function":"Queue.join","library":true},
            {"function":"flush","at":"db.py:9"},{"function":"stop","at":"app.py:4"}]}]"#;
        let start = r#"0 start "pid":7,"component":"db","id":1"#;
        let found = findings(&[BEGIN, start, &stacks.replace('\n', ""), DEADLINE, KILLED]);
        let expected = " It was waiting in Queue.join, at flush (db.py:9), called from stop (app.py:4).";
        assert!(found[0].message.ends_with(expected), "{found:?}");
        assert_eq!(found[0].stack.len(), 4);
    }

    #[test]
    fn a_hook_that_only_a_dump_shows_is_a_slow_handler() {
        let stacks =
            r#"1 stacks "pid":7,"source":"dump","threads":[{"role":"cleanup","frames":[{"function":"stop"}]}]"#;
        assert_eq!(found(&[BEGIN, SENT, stacks, DEADLINE, KILLED]), ["dispose-timeout:signal handler"]);
        assert_eq!(found(&[BEGIN, SENT, stacks, "5 lost"]), ["dispose-unfinished:signal handler"]);
        assert_eq!(found(&[BEGIN, SENT, stacks, EXIT]), NOTHING);
    }
}

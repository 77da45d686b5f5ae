//! One hook starts twice in a shutdown.

use std::collections::HashMap;

use super::{Fault, Finding, Rule, Severity};
use crate::timeline::{Step, StepOutcome, Timeline, span};

pub(super) const RULE: Rule = Rule { code: "duplicate-hook", severity: Severity::Error, check };

const FIX: &str = "Let one signal handler drive the shutdown and remove the other. If two callers must be able to \
                   ask for this hook, keep the first call's promise or future and give it to the second.";

fn check(timeline: &Timeline, _: &[Finding]) -> Vec<Fault> {
    let mut first_runs = HashMap::with_capacity(timeline.steps.len());
    let mut repeats = Vec::new();
    for (position, step) in timeline.steps.iter().enumerate().filter(|(_, step)| step.outcome != StepOutcome::Skipped) {
        let (first, runs) = first_runs.entry(identity(step)).or_insert((position, 0));
        *runs += 1;
        if *runs == 2 {
            repeats.push((*first, position));
        }
    }
    let fault = |(first, second): (usize, usize)| {
        let step = &timeline.steps[second];
        let times = match first_runs[&identity(step)].1 {
            2 => "twice".to_owned(),
            runs => format!("{runs} times"),
        };
        let (first, again) = (run(timeline, &timeline.steps[first]), run(timeline, step));
        Fault::new(format!("{} ran {times}: {first}, and again {again}.", step.located()), FIX)
            .in_step(timeline, second)
    };
    repeats.into_iter().map(fault).collect()
}

fn identity<'a>(step: &Step<'a>) -> impl Eq + std::hash::Hash + use<'a> {
    (step.pid, step.component, step.instance, step.hook)
}

fn run(timeline: &Timeline, step: &Step) -> String {
    match step.owner.and_then(|owner| timeline.owners.get(step.pid, owner)) {
        Some(owner) => format!("at {} for {}", span(step.start), owner.describe()),
        None => format!("at {}", span(step.start)),
    }
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    fn two_runs(first: &str, second: &str) -> Vec<String> {
        let (first, second) =
            (format!(r#"1 start "component":"db"{first}"#), format!(r#"2 start "component":"db"{second}"#));
        found(&[BEGIN, &first, r#"1.1 end "component":"db""#, &second, r#"2.1 end "component":"db""#, EXIT])
    }

    #[test]
    fn a_hook_that_starts_twice_is_named() {
        assert_eq!(two_runs("", ""), ["duplicate-hook:db"]);
        assert_eq!(two_runs(r#","pid":7,"instance":1"#, r#","pid":"7","instance":"1""#), ["duplicate-hook:db"]);
    }

    #[test]
    fn two_instances_hooks_or_processes_are_not_one_hook() {
        assert_eq!(two_runs(r#","instance":1"#, r#","instance":2"#), NOTHING);
        assert_eq!(two_runs(r#","hook":"flush""#, r#","hook":"close""#), NOTHING);
        assert_eq!(two_runs(r#","pid":7"#, r#","pid":8"#), NOTHING);
    }

    #[test]
    fn a_reload_is_not_a_run_even_when_it_ends_inside_the_shutdown() {
        let (start, end) = (r#"1 start "component":"db""#, r#"2 end "component":"db""#);
        assert_eq!(found(&[start, end, BEGIN, start, end, EXIT]), NOTHING);
        assert_eq!(found(&[start, BEGIN, start, end, end, EXIT]), NOTHING);
    }

    #[test]
    fn the_next_life_of_a_service_in_the_same_file_is_not_a_second_run() {
        let life = [BEGIN, r#"1 start "component":"db""#, r#"2 end "component":"db""#, EXIT];
        assert_eq!(found(&[life, life].concat()), NOTHING);
        assert_eq!(found(&[&life[..3], &life].concat()), ["duplicate-hook:db"]);
    }
}

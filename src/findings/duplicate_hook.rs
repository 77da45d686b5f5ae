//! One hook starts twice in a shutdown.

use std::collections::HashMap;

use super::prelude::*;

pub(super) const RULE: Rule = Rule { code: "duplicate-hook", severity: Severity::Error, basis: Basis::Seen, find };

struct Repeat<'t> {
    first: &'t TimedStep<'t>,
    second: &'t TimedStep<'t>,
    runs: usize,
}

fn find<'t>(timeline: &'t Timeline<'t>, _: &Earlier) -> Vec<Sighting<'t>> {
    let identity = |step: &TimedStep<'t>| (step.pid, step.component, step.instance, step.hook);
    let mut first_runs = HashMap::with_capacity(timeline.steps.len());
    let mut second_runs = Vec::new();
    for (position, step) in timeline.steps.iter().enumerate().filter(|(_, step)| step.outcome != StepOutcome::Skipped) {
        let (_, runs) = first_runs.entry(identity(step)).or_insert((step, 0));
        *runs += 1;
        if *runs == 2 {
            second_runs.push(position);
        }
    }
    let sighting = |position: usize| {
        let second = &timeline.steps[position];
        let (first, runs) = first_runs[&identity(second)];
        Sighting::of(Repeat { first, second, runs }).in_step(timeline, position)
    };
    second_runs.into_iter().map(sighting).collect()
}

impl Fault for Repeat<'_> {
    fn message(&self, timeline: &Timeline) -> String {
        let run = |step: &TimedStep| match step.owner.and_then(|owner| timeline.owners.get(step.pid, owner)) {
            Some(owner) => format!("at {} for {}", span(step.start), owner.describe()),
            None => format!("at {}", span(step.start)),
        };
        let times = if self.runs == 2 { "twice".to_owned() } else { format!("{} times", self.runs) };
        format!("{} ran {times}: {}, and again {}.", self.second.located(), run(self.first), run(self.second))
    }

    fn advice(&self) -> Advice {
        Advice::RunHookOnce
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

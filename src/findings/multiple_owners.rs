//! Two listeners or runners each drive the shutdown.

use std::collections::HashMap;

use super::{Fault, Finding, Rule, Severity};
use crate::timeline::Timeline;

pub(super) const RULE: Rule = Rule { code: "multiple-owners", severity: Severity::Error, check };

fn check(timeline: &Timeline, _: &[Finding]) -> Vec<Fault> {
    let mut first_runners = HashMap::new();
    for runner in timeline.owners.all.iter().filter(|owner| owner.listener.runner) {
        let first = *first_runners.entry(runner.pid).or_insert(runner);
        if first.listener.owner != runner.listener.owner {
            return vec![Fault::new(
                format!("Two runners claimed the signals: {} and {}.", first.describe(), runner.describe()),
                "Create one runner, and hand it to the code that made the second.",
            )];
        }
    }
    Vec::new()
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    fn runner(pid: u32, owner: u32, signal: &str) -> String {
        format!(r#"0 listener "pid":{pid},"owner":{owner},"signal":"{signal}","runner":true"#)
    }

    #[test]
    fn two_runners_in_one_process_are_two_owners() {
        assert_eq!(found(&[&runner(7, 1, "SIGTERM"), &runner(7, 2, "SIGTERM"), BEGIN, EXIT]), ["multiple-owners"]);
    }

    #[test]
    fn one_runner_on_two_signals_or_one_in_each_process_is_not() {
        assert_eq!(
            found(&[&runner(7, 1, "SIGTERM"), &runner(7, 1, "SIGINT"), &runner(8, 2, "SIGTERM"), BEGIN, EXIT]),
            NOTHING
        );
    }
}

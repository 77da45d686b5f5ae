//! A resource closes under a running job or request that then uses it.

use std::collections::{HashMap, HashSet};

use super::{Fault, Finding, Rule, Severity};
use crate::journal::{Close, Resource, WorkState};
use crate::timeline::{Fact, Overlaps, Probed, Task, Timeline, clip, span};

pub(super) const RULE: Rule = Rule { code: "closed-while-in-use", severity: Severity::Error, check };

const FIX: &str = "Wait for requests and jobs to finish before closing what they use. In NestJS, close workers in \
                   beforeApplicationShutdown and clients in onApplicationShutdown.";

/// What the clients throw once they are closed. It stands in where the probe could not watch the client itself.
const CLOSED_ERRORS: [&str; 4] = ["P2028", "after calling end", "Client was closed", "Connection is closed"];

fn check(timeline: &Timeline, _: &[Finding]) -> Vec<Fault> {
    timeline.inside.apps().flat_map(|process| in_process(timeline, process)).collect()
}

fn in_process(timeline: &Timeline, process: &Probed) -> Vec<Fault> {
    let closes = || process.closes.iter().filter(|close| close.what.resource == Resource::Client);
    let first_closes: HashMap<_, _> = closes().rev().map(|close| (&close.what.instance, close)).collect();
    let failed = || process.tasks.iter().filter(|task| task.state == WorkState::Failed);
    let (failing, running) = (Overlaps::of(failed()), Overlaps::of(process.tasks.iter().filter(|task| !task.stream)));

    let (mut faults, mut named) = (Vec::new(), HashSet::new());
    for used in &process.uses {
        let Some(task) = failing.at(used.line).or_else(|| running.at(used.line)) else { continue };
        let Some(close) = first_closes.get(&used.what.instance).filter(|_| named.insert(&used.what.instance)) else {
            continue;
        };
        let place = used.what.at.as_deref().map(|at| format!(" ({})", clip(at))).unwrap_or_default();
        faults.push(fault(timeline, close, task, &format!(" It was used again at {}{place}.", span(used.at))));
    }
    if let Some(close) = closes().next().filter(|_| faults.is_empty()) {
        let met_it = |task: &&Task| {
            CLOSED_ERRORS.iter().any(|text| task.error.as_ref().is_some_and(|error| error.contains(text)))
        };
        faults.extend(
            failed()
                .filter(|task| task.last_line > close.line)
                .find(met_it)
                .map(|task| fault(timeline, close, task, "")),
        );
    }
    faults
}

fn fault(timeline: &Timeline, close: &Fact<Close>, task: &Task, usage: &str) -> Fault {
    let closer = timeline.step_with_id(close.pid, close.what.within.as_ref());
    let who = closer.map_or_else(|| "The app".to_owned(), |step| timeline.steps[step].label());
    let place = close.what.at.as_deref().map(|at| format!(" ({})", clip(at))).unwrap_or_default();
    let resource = clip(&close.what.component);
    let mut message =
        format!("{who} closed {resource}{place} at {}, while {} was running.{usage}", span(close.at), task.name);
    if let Some(error) = &task.error {
        message += &format!(" The job failed: {}.", error.trim_end_matches('.'));
    }
    match closer {
        Some(step) => Fault::new(message, FIX).in_step(timeline, step),
        None => Fault::new(message, FIX).about(resource),
    }
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    const JOB: &str = r#"0 work "pid":7,"id":1,"kind":"job","name":"job render""#;
    const CLOSE: &str = r#"1 close "pid":7,"resource":"client","component":"pg pool","instance":5"#;
    const USE: &str = r#"2 use "pid":7,"instance":5"#;
    const DONE: &str = r#"3 work "pid":7,"id":1,"state":"done""#;

    #[test]
    fn use_after_the_close_is_named_with_the_job() {
        let findings = findings(&[PROBE, BEGIN, JOB, CLOSE, USE, USE, DONE, EXIT]);
        assert_eq!(findings.len(), 1);
        assert_eq!(
            findings[0].message,
            "The app closed pg pool at 1 s, while job render was running. It was used again at 2 s."
        );
    }

    #[test]
    fn a_close_under_a_job_that_needs_it_no_more_is_fine() {
        assert_eq!(found(&[PROBE, BEGIN, JOB, CLOSE, DONE, EXIT]), NOTHING);
        assert_eq!(found(&[PROBE, BEGIN, JOB, CLOSE, DONE, USE, EXIT]), NOTHING);
    }

    #[test]
    fn a_job_s_error_counts_only_if_it_speaks_of_a_closed_client() {
        let failing = |error| {
            found(&[
                PROBE,
                BEGIN,
                JOB,
                CLOSE,
                &format!(r#"3 work "pid":7,"id":1,"state":"failed","error":"{error}""#),
                EXIT,
            ])
        };
        assert_eq!(failing("P2028: transaction not found"), ["closed-while-in-use:pg pool"]);
        assert_eq!(failing("no such customer"), NOTHING);
    }
}

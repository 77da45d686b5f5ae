//! A step throws, panics or returns an error.

use std::collections::HashSet;

use super::prelude::*;
use super::slow_handlers::component_of;
use crate::journal::Handler;

pub(super) const RULE: Rule = Rule { code: "dispose-failed", severity: Severity::Error, basis: Basis::Seen, find };

enum Failure<'t> {
    Step(&'t TimedStep<'t>),
    Handler(Owner<'t>, &'t Fact<'t, Handler>),
}

fn find<'t>(timeline: &'t Timeline<'t>, _: &Earlier) -> Vec<Sighting<'t>> {
    let failed = || timeline.steps.iter().enumerate().filter(|(_, step)| step.outcome == StepOutcome::Error);
    // A parent or a handler that only passes an error on is not at fault.
    let from_children: HashSet<_> = failed().filter_map(|(_, step)| Some((step.parent?, step.error))).collect();
    let from_steps: HashSet<_> = failed().map(|(_, step)| (step.pid, step.error)).collect();
    // The step of a task that began the shutdown only repeats its error.
    let failed_task = timeline.begin.cause.as_ref().and_then(|cause| cause.component.as_deref());

    let causes = failed().filter(|(position, step)| !from_children.contains(&(*position, step.error)));
    let causes = causes.filter(|(_, step)| failed_task.map(clip) != Some(step.name()));
    let mut sightings: Vec<_> =
        causes.map(|(position, step)| Sighting::of(Failure::Step(step)).in_step(timeline, position)).collect();
    for handler in timeline.inside.apps().flat_map(|app| &app.failed_handlers) {
        if let Some(owner) = timeline.owners.get(handler.pid, &handler.what.owner)
            && !from_steps.contains(&(handler.pid, handler.what.error.as_deref()))
        {
            sightings.push(
                Sighting::of(Failure::Handler(owner, handler)).in_process(handler.pid).about(component_of(&owner)),
            );
        }
    }
    sightings
}

impl Fault for Failure<'_> {
    fn message(&self, timeline: &Timeline) -> String {
        let (what, error) = match self {
            Self::Step(step) => (format!("{} failed after {}", step.located(), span(step.duration)), step.error),
            Self::Handler(owner, handler) => (
                format!("The listener from {} failed at {}", owner.describe(), span(handler.at)),
                handler.what.error.as_deref(),
            ),
        };
        let cause = error.map(|error| format!(": {}", quoted(error))).unwrap_or_default();
        format!("{what}{cause}.{}", raised_at(&self.stack(timeline)))
    }

    fn stack(&self, _: &Timeline) -> Vec<Frame> {
        match self {
            Self::Step(step) => step.stack.to_vec(),
            Self::Handler(_, handler) => handler.what.stack.clone(),
        }
    }

    fn advice(&self) -> Advice {
        Advice::MakeDisposeSafe
    }
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    #[test]
    fn the_error_is_quoted_without_its_credentials() {
        let end = r#"0.25 end "component":"db","outcome":"error","error":"no postgres://app:hunter2@db""#;
        let findings = findings(&[BEGIN, r#"0 start "component":"db""#, end, EXIT]);
        assert_eq!(findings[0].message, "db failed after 250 ms: no postgres://***@db.");
    }

    #[test]
    fn a_parent_that_only_passes_its_child_s_error_on_is_not_named() {
        let tree = |parent_error: &str| {
            found(&[
                BEGIN,
                r#"0 start "component":"tree","id":1"#,
                r#"0 start "component":"leaf","id":2,"parent":1"#,
                r#"1 end "id":2,"outcome":"error","error":"boom""#,
                &format!(r#"1 end "id":1,"outcome":"error","error":"{parent_error}""#),
                EXIT,
            ])
        };
        assert_eq!(tree("boom"), ["dispose-failed:leaf"]);
        assert_eq!(tree("other"), ["dispose-failed:tree", "dispose-failed:leaf"]);
    }

    #[test]
    fn a_failure_counts_although_a_full_journal_lost_its_start() {
        let end = r#"2 end "component":"db","outcome":"error","duration":0.5"#;
        assert_eq!(findings(&[BEGIN, FULL, end, EXIT])[0].message, "db failed after 500 ms.");
        assert_eq!(found(&[BEGIN, end, EXIT]), NOTHING);
    }

    #[test]
    fn fifty_six_workers_are_one_finding() {
        let mut lines = vec![BEGIN.to_owned()];
        lines.extend((0..56).map(|worker| format!(r#"0 start "component":"worker","instance":{worker}"#)));
        lines.extend((0..56).map(|_| r#"1 end "component":"worker","outcome":"error""#.to_owned()));
        let findings = findings(&lines.iter().map(String::as_str).collect::<Vec<_>>());
        assert_eq!(findings.iter().map(|finding| finding.count).collect::<Vec<_>>(), [56]);
    }

    #[test]
    fn ignore_takes_a_code_with_or_without_a_component() {
        let ignoring = |ignore: &str| {
            let settings = format!(r#"0 settings "ignore":[{{"code":"dispose-failed"{ignore}}}]"#);
            found(&[
                &settings,
                BEGIN,
                r#"0 start "component":"db""#,
                r#"1 end "component":"db","outcome":"error""#,
                EXIT,
            ])
        };
        assert_eq!(ignoring(""), NOTHING);
        assert_eq!(ignoring(r#","component":"db""#), NOTHING);
        assert_eq!(ignoring(r#","component":"cache""#), ["dispose-failed:db"]);
    }
}

//! A handler ends the process at once, with servers open and hooks unrun.

use super::prelude::*;

pub(super) const RULE: Rule =
    Rule { code: "graceful-path-skipped", severity: Severity::Error, basis: Basis::NotYet, find };

/// A handler that takes longer has waited for something, although the probe may not see what.
const AT_ONCE_SECONDS: f64 = 1.0;

enum Skipped<'t> {
    ByHandler { leaving: &'t Fact<'t, Leaving>, took: f64 },
    RunnerNotAwaited { first: &'t TimedStep<'t> },
}

fn find<'t>(timeline: &'t Timeline<'t>, _: &Earlier) -> Vec<Sighting<'t>> {
    let mut sightings = Vec::new();
    for process in timeline.inside.apps() {
        sightings.extend(by_handler(timeline, process).map(|fault| Sighting::of(fault).in_process(process.pid)));
    }
    // An exit inside a step is `dispose-unfinished`.
    if let Some(first) = timeline.steps.iter().find(|step| step.not_awaited)
        && !timeline.steps.iter().any(|step| step.open)
    {
        sightings.push(Sighting::of(Skipped::RunnerNotAwaited { first }).in_process(first.pid));
    }
    sightings
}

fn by_handler<'t>(timeline: &Timeline, process: &'t Watched<'t>) -> Option<Skipped<'t>> {
    let leaving = process.leaving.as_ref()?;
    let took = leaving.at - process.heard.first()?.at;
    let by_a_handler = leaving.what.is_deliberate() && !process.runtime.is_passive(leaving.what.package.as_deref());
    if !by_a_handler || !leaving.what.leaves_something_open() || took >= AT_ONCE_SECONDS {
        return None;
    }
    let cleaned_up = !process.closes.is_empty() || timeline.steps_of(process.pid).next().is_some();
    let cut_work = process.work.iter().any(|work| work.state == WorkState::Running);
    let waited = leaving.what.deferred || !process.work.is_empty();
    let was_graceful = cleaned_up || waited && !cut_work;
    (!was_graceful).then_some(Skipped::ByHandler { leaving, took })
}

impl Fault for Skipped<'_> {
    fn message(&self, timeline: &Timeline) -> String {
        match *self {
            Self::RunnerNotAwaited { first } => {
                let names =
                    list(timeline.steps.iter().filter(|step| step.not_awaited).map(|step| step.name().to_owned()));
                format!("The process exited after {}, before its runner had started {names}.", span(first.start))
            }
            Self::ByHandler { leaving: &Fact { pid, what: leaving, .. }, took } => {
                let owner = leaving.owner.as_ref().and_then(|owner| timeline.owners.get(pid, owner));
                let who = owner
                    .map_or_else(|| "A handler".to_owned(), |owner| format!("The listener from {}", owner.describe()));
                let place = at_exit_place(leaving);
                let open = match &leaving.unclosed[..] {
                    [] => list(leaving.open.iter().map(|name| clip(name).to_owned())),
                    unclosed => holders_in_words(unclosed.iter()),
                };
                let mode = timeline.launch.and_then(|launch| launch.development_mode());
                let mode = mode.map(|(variable, value)| format!(" {variable} is {}.", clip(value))).unwrap_or_default();
                format!("{who} ended the process{place} after {}, with {open} open and no hook run.{mode}", span(took))
            }
        }
    }

    fn advice(&self) -> Advice {
        Advice::CleanUpBeforeExit
    }
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    const LEAVES: &str = r#"0.01 leaving "pid":7,"how":"exit","unclosed":[{"kind":"server"}]"#;

    #[test]
    fn exiting_at_once_counts_only_with_something_open() {
        assert_eq!(found(&[PROBE, BEGIN, HEARD, LEAVES, EXIT]), ["graceful-path-skipped"]);
        assert_eq!(found(&[PROBE, BEGIN, HEARD, r#"0.01 leaving "pid":7,"how":"exit""#, EXIT]), NOTHING);
    }

    #[test]
    fn a_runners_step_counts_only_if_a_plain_exit_kept_it_from_starting() {
        const UNRUN: &str = r#"1 skip "component":"db","note":"the process exited""#;
        assert_eq!(found(&[BEGIN, UNRUN, EXIT]), ["graceful-path-skipped"]);
        assert_eq!(found(&[BEGIN, r#"0 start "component":"http""#, UNRUN, EXIT]), ["dispose-unfinished:http"]);
        assert_eq!(found(&[BEGIN, r#"1 skip "component":"db","note":"never opened""#, EXIT]), NOTHING);
    }

    #[test]
    fn a_handler_that_closed_something_or_waited_took_a_graceful_path() {
        assert_eq!(found(&[PROBE, BEGIN, HEARD, r#"0 close "pid":7,"resource":"server""#, LEAVES, EXIT]), NOTHING);
        assert_eq!(
            found(&[PROBE, BEGIN, HEARD, REQUEST, r#"0 work "pid":7,"id":1,"state":"done""#, LEAVES, EXIT]),
            NOTHING
        );
        assert_eq!(found(&[PROBE, BEGIN, HEARD, &LEAVES.replace("0.01", "2"), EXIT]), NOTHING);
        let deferred = format!(r#"{LEAVES},"deferred":true"#);
        assert_eq!(found(&[PROBE, BEGIN, HEARD, &deferred, EXIT]), NOTHING);
        assert_eq!(found(&[PROBE, BEGIN, HEARD, REQUEST, &deferred, EXIT])[0], "graceful-path-skipped");
        assert_eq!(found(&[PROBE, BEGIN, HEARD, FULL, LEAVES, EXIT]), NOTHING);
    }
}

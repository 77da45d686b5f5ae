//! A resource closes under a running job or request that then uses it.

use std::collections::HashMap;

use super::prelude::*;
use crate::journal::{Close, Use};
use crate::timeline::Overlaps;

pub(super) const RULE: Rule = Rule { code: "closed-while-in-use", severity: Severity::Error, basis: Basis::Seen, find };

struct ClosedInUse<'t> {
    close: &'t Fact<'t, Close>,
    work: &'t WorkItem<'t>,
    /// None if only the work's error shows the use.
    used: Option<&'t Fact<'t, Use>>,
}

fn find<'t>(timeline: &'t Timeline<'t>, _: &Earlier) -> Vec<Sighting<'t>> {
    let mut sightings = Vec::new();
    for process in timeline.inside.apps() {
        let mut faults = seen_in_use(process);
        if faults.is_empty() {
            faults.extend(shown_by_an_error(process));
        }
        for fault in faults {
            let Fact { pid, what: close, .. } = *fault.close;
            let sighting = Sighting::of(fault).in_process(pid).about(clip(&close.component));
            sightings.push(match timeline.step_with_id(pid, close.within.as_ref()) {
                Some(closer) => sighting.in_step(timeline, closer),
                None => sighting,
            });
        }
    }
    sightings
}

fn client_closes<'t>(process: &'t Watched<'t>) -> impl DoubleEndedIterator<Item = &'t Fact<'t, Close>> {
    process.closes.iter().filter(|close| close.what.resource == Resource::Client)
}

fn failed_work<'t>(process: &'t Watched<'t>) -> impl Iterator<Item = &'t WorkItem<'t>> {
    process.work.iter().filter(|work| work.state == WorkState::Failed)
}

fn seen_in_use<'t>(process: &'t Watched<'t>) -> Vec<ClosedInUse<'t>> {
    let mut first_closes: HashMap<_, _> =
        client_closes(process).rev().map(|close| (&close.what.instance, close)).collect();
    let failing = Overlaps::of(failed_work(process));
    let running = Overlaps::of(process.work.iter().filter(|work| !work.stream));
    let fault = |used: &'t Fact<Use>| {
        let work = failing.at(used.line).or_else(|| running.at(used.line))?;
        Some(ClosedInUse { close: first_closes.remove(&used.what.instance)?, work, used: Some(used) })
    };
    process.uses.iter().filter_map(fault).collect()
}

/// Stands in where the probe could not watch the client itself.
fn shown_by_an_error<'t>(process: &'t Watched<'t>) -> Option<ClosedInUse<'t>> {
    process.runtime.closed_errors.iter().find_map(|known| {
        let close = client_closes(process).find(|close| known.clients.contains(&close.what.component.as_str()))?;
        let is_known =
            |error: &str| error.contains(known.text) && !known.unless.is_some_and(|text| error.contains(text));
        let mut later = failed_work(process).filter(|work| work.last_line > close.line);
        Some(ClosedInUse { close, work: later.find(|work| work.error.is_some_and(is_known))?, used: None })
    })
}

impl Fault for ClosedInUse<'_> {
    fn message(&self, timeline: &Timeline) -> String {
        let Self { close, work, used } = self;
        let closer = timeline.step_with_id(close.pid, close.what.within.as_ref());
        let mut message = format!(
            "{} closed {}{} at {}, while {} was running.",
            closer.map_or_else(|| "The app".to_owned(), |step| timeline.steps[step].label()),
            clip(&close.what.component),
            in_brackets(close.what.at.as_deref()),
            span(close.at),
            work.name
        );
        if let Some(used) = used {
            message += &format!(" It was used again at {}{}.", span(used.at), in_brackets(used.what.at.as_deref()));
        }
        if let Some(error) = &work.error {
            message += &format!(" The job failed: {}.", quoted(error));
        }
        message
    }

    fn advice(&self) -> Advice {
        Advice::CloseAfterWork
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
        for other_cause in ["no such customer", "P2028: the timeout was 5000 ms", "Connection is closed"] {
            assert_eq!(failing(other_cause), NOTHING, "{other_cause}");
        }
    }
}

//! The process ends, and clean-up of the app's own has never run.

use super::prelude::*;
use super::process_end::ProcessEnd;
use crate::journal::{Cleanup, Departure};

pub(super) const RULE: Rule = Rule { code: "cleanup-skipped", severity: Severity::Error, basis: Basis::Never, find };

struct Skipped<'t> {
    cleanup: &'t Cleanup,
    leaving: Option<&'t Leaving>,
}

fn find<'t>(timeline: &'t Timeline<'t>, _: &Earlier) -> Vec<Sighting<'t>> {
    let mut sightings = Vec::new();
    for process in timeline.inside.apps().filter(|app| timeline.has_gone(app)) {
        // After a kill the fault is whatever took too long.
        let ProcessEnd::Exited(leaving) = ProcessEnd::of(timeline, Some(process.pid)) else { continue };
        if leaving.is_none() && timeline.was_cut_off() {
            continue;
        }
        for cleanup in process.pending_cleanup.values() {
            sightings.push(
                Sighting::of(Skipped { cleanup, leaving }).in_process(process.pid).about(clip(&cleanup.function)),
            );
        }
    }
    sightings
}

impl Fault for Skipped<'_> {
    fn message(&self, timeline: &Timeline) -> String {
        let Cleanup { kind, function, at, .. } = self.cleanup;
        let what = match kind.as_str() {
            "atexit" => "The atexit callback",
            "lifespan" => "The clean-up of the lifespan",
            "finally" => "The finally block of",
            _ => "The clean-up",
        };
        let signal = the_signal(timeline);
        let place = self.leaving.map(at_exit_place).unwrap_or_default();
        let why = match self.leaving.map(|leaving| leaving.how) {
            None => format!("died of {signal}"),
            Some(Departure::Raise) => format!("raised {signal} again{place}, and died of it"),
            Some(Departure::Crash) => format!("crashed{place}"),
            Some(_) => format!("exited{place}"),
        };
        format!("{what} {}{} never ran: the process {why}.", clip(function), in_brackets(at.as_deref()))
    }

    fn stack(&self, _: &Timeline) -> Vec<Frame> {
        self.leaving.map(|leaving| leaving.stack.clone()).unwrap_or_default()
    }

    fn advice(&self) -> Advice {
        Advice::ReachCleanup
    }
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    const CLEANUP: &str = r#"-1 cleanup "pid":7,"id":1,"kind":"atexit","function":"release","at":"app.py:9""#;
    const LEAVES: &str = r#"1 leaving "pid":7,"how":"exit","function":"stop","at":"app.py:4""#;

    #[test]
    fn clean_up_that_never_starts_is_named_with_the_exit() {
        let message = findings(&[PROBE, CLEANUP, BEGIN, LEAVES, EXIT]).remove(0).message;
        assert_eq!(message, "The atexit callback release (app.py:9) never ran: the process exited at stop (app.py:4).");
    }

    #[test]
    fn clean_up_that_ran_or_that_a_kill_prevented_is_not() {
        assert_eq!(found(&[PROBE, CLEANUP, BEGIN, r#"0 cleanup "pid":7,"id":1,"done":true"#, LEAVES, EXIT]), NOTHING);
        assert_eq!(found(&[PROBE, CLEANUP, BEGIN, KILLED]), ["abnormal-exit"]);
    }
}

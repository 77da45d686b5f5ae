//! A handler ends the process at once, with servers open and hooks unrun.

use super::{Fault, Finding, Rule, Severity};
use crate::journal::{Departure, Skip, WorkState};
use crate::timeline::{Probed, Step, StepOutcome, Timeline, clip, is_passive, list, span};

pub(super) const RULE: Rule = Rule { code: "graceful-path-skipped", severity: Severity::Error, check };

const FIX: &str = "Close the servers, wait for their requests and run the clean-up before exiting. If a development \
                   mode takes this shortcut, switch it off: it hides every other shutdown fault.";

const FIX_RUNNER: &str = "Await Runner::wait or Runner::shutdown before main returns or calls process::exit. Look for \
                          another signal listener or a select that ends main first.";

/// A handler that takes longer has waited for something, although the probe may not see what.
const AT_ONCE_SECONDS: f64 = 1.0;

fn check(timeline: &Timeline, _: &[Finding]) -> Vec<Fault> {
    let in_node = timeline.inside.apps().filter_map(|process| skipped(timeline, process));
    in_node.chain(runner_not_awaited(timeline)).filter(|_| !timeline.incomplete).collect()
}

/// An exit inside a step is `dispose-unfinished`.
fn runner_not_awaited(timeline: &Timeline) -> Option<Fault> {
    let is_unrun = |step: &&Step| step.outcome == StepOutcome::Skipped && step.note == Some(Skip::EXITED);
    let unrun = || timeline.steps.iter().filter(is_unrun);
    let first = unrun().next().filter(|_| !timeline.steps.iter().any(|step| step.open))?;
    let names = list(unrun().map(|step| clip(step.component).to_owned()));
    let message = format!("The process exited after {}, before its runner had started {names}.", span(first.start));
    Some(Fault::new(message, FIX_RUNNER))
}

fn skipped(timeline: &Timeline, process: &Probed) -> Option<Fault> {
    let (heard, leaving) = (process.heard.first()?, process.leaving.as_ref()?);
    let by_a_handler = matches!(leaving.what.how, Departure::Exit | Departure::Raise)
        && !leaving.what.package.as_deref().is_some_and(is_passive);
    let cleaned_up = !process.closes.is_empty() || timeline.steps_of(process.pid).next().is_some();
    let drained = !process.tasks.is_empty() && process.tasks.iter().all(|task| task.state != WorkState::Running);
    let took = leaving.at - heard.at;
    if !by_a_handler || leaving.what.open.is_empty() || cleaned_up || drained || took >= AT_ONCE_SECONDS {
        return None;
    }
    let owner = leaving.what.owner.as_ref().and_then(|owner| timeline.owners.get(leaving.pid, owner));
    let who = owner.map_or_else(|| "A handler".to_owned(), |owner| format!("The listener from {}", owner.describe()));
    let place = leaving.what.at.as_deref().map(|at| format!(" at {}", clip(at))).unwrap_or_default();
    let open = list(leaving.what.open.iter().map(|name| clip(name).to_owned()));
    let mut message = format!("{who} ended the process{place} after {}, with {open} open and no hook run.", span(took));
    if let Some(mode) =
        timeline.launch.and_then(|launch| launch.node_env.as_deref()).filter(|&mode| mode != "production")
    {
        message += &format!(" NODE_ENV is {}.", clip(mode));
    }
    Some(Fault::new(message, FIX))
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    const LEAVES: &str = r#"0.01 leaving "pid":7,"how":"exit","open":["the http server"]"#;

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
        assert_eq!(found(&[PROBE, BEGIN, HEARD, FULL, LEAVES, EXIT]), NOTHING);
    }
}

//! A request or job is cut by the shutdown.

use std::collections::HashSet;

use super::{Fault, Finding, Rule, Severity, connection_holds_drain, has};
use crate::journal::{Moment, WorkKind, WorkState};
use crate::timeline::{End, Probed, Task, Timeline, span};

pub(super) const RULE: Rule = Rule { code: "work-abandoned", severity: Severity::Error, check };

const FIX_REQUEST: &str = "Stop accepting connections, then wait for the running requests before closing their \
                           connections or exiting. Give them a time limit that fits the deadline.";

const FIX_STREAM: &str = "End each open stream in the shutdown, so that its client sees a proper end and reconnects.";

const FIX_JOB: &str = "Close the worker and wait for that before exiting. Keep jobs shorter than the deadline, or \
                       let them stop early and be retried.";

fn check(timeline: &Timeline, earlier: &[Finding]) -> Vec<Fault> {
    let is_over = timeline.end != End::Open && !timeline.incomplete;
    let cut = |task: &Task, is_gone: bool| task.state == WorkState::Cut || task.state == WorkState::Running && is_gone;
    let outside = timeline.outside.tasks.iter().filter(|task| cut(task, is_over && timeline.was_cut_off()));
    // A rehearsal's client knows best how its own requests ended.
    let rehearsed: HashSet<_> = timeline.outside.tasks.iter().map(|task| task.name).collect();
    let inside = timeline.inside.apps().flat_map(|process| {
        let is_gone = is_over && has_gone(timeline, process);
        process.tasks.iter().filter(move |task| cut(task, is_gone))
    });
    let stream_is_named = has(earlier, &connection_holds_drain::RULE);
    let tasks = outside.chain(inside.filter(|task| !rehearsed.contains(task.name)));
    tasks.filter(|task| !(task.stream && stream_is_named)).map(|task| fault(timeline, task)).collect()
}

fn has_gone(timeline: &Timeline, process: &Probed) -> bool {
    let pid = Some(process.pid);
    let is_supervised = timeline.exit().is_some_and(|exit| exit.supervisor);
    let is_left_running = !is_supervised || timeline.outside.process(Moment::Leftover, pid).is_some();
    process.leaving.is_some() || timeline.was_cut_off() || pid == timeline.main_pid() || !is_left_running
}

fn fault(timeline: &Timeline, task: &Task) -> Fault {
    let (what, fix) = match task.kind {
        WorkKind::Request if task.stream => (format!("The stream {}", task.name), FIX_STREAM),
        WorkKind::Request => (format!("The request {}", task.name), FIX_REQUEST),
        WorkKind::Job => (format!("The {}", task.name), FIX_JOB),
    };
    let message = match task.end {
        Some(end) => format!("{what} was cut off {} into the shutdown.", span(end)),
        None if timeline.end == End::Lost => {
            format!("{what} was still running when reports stopped, at {}.", span(timeline.duration))
        }
        None => format!("{what} was still running when the process ended, at {}.", span(timeline.duration)),
    };
    Fault::new(message, fix).about(task.component)
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    const LEAVES: &str = r#"2 leaving "pid":7,"how":"exit""#;

    fn ending(state: &str) -> Vec<String> {
        found(&[PROBE, BEGIN, REQUEST, &format!(r#"1 work "pid":7,"id":1,"state":"{state}""#), LEAVES, EXIT])
    }

    #[test]
    fn work_that_is_cut_or_left_running_is_named() {
        assert_eq!(ending("cut"), ["work-abandoned:http"]);
        assert_eq!(ending("running"), ["work-abandoned:http"]);
        assert_eq!(found(&[ASKED, BEGIN, CUT, EXIT]), ["work-abandoned:http"]);
    }

    #[test]
    fn work_that_ended_or_whose_client_left_is_not() {
        for state in ["done", "failed", "left"] {
            assert_eq!(ending(state), NOTHING, "{state}");
        }
        let (streams, ends) =
            (r#"-1 request "id":0,"state":"answering","stream":true"#, r#"1 request "id":0,"state":"answered""#);
        assert_eq!(found(&[ASKED, streams, BEGIN, ends, EXIT]), NOTHING);
    }

    #[test]
    fn a_request_that_broke_before_the_signal_is_not_the_shutdown_s_doing() {
        assert_eq!(found(&[ASKED, r#"-0.5 request "id":0,"state":"cut""#, BEGIN, EXIT]), NOTHING);
    }

    #[test]
    fn an_open_shutdown_or_a_full_journal_accuses_nothing() {
        assert_eq!(found(&[PROBE, BEGIN, REQUEST]), NOTHING);
        assert_eq!(found(&[PROBE, BEGIN, REQUEST, FULL, LEAVES, EXIT]), NOTHING);
    }

    #[test]
    fn a_request_seen_from_both_sides_counts_once() {
        assert_eq!(findings(&[PROBE, ASKED, BEGIN, REQUEST, LEAVES, CUT, EXIT])[0].count, 1);
    }
}

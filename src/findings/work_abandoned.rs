//! A request or job is cut by the shutdown.

use std::collections::HashSet;

use super::connection_holds_drain;
use super::prelude::*;
use super::stopping::Stop;

pub(super) const RULE: Rule = Rule { code: "work-abandoned", severity: Severity::Error, basis: Basis::Never, find };

struct Abandoned<'t> {
    work: &'t WorkItem<'t>,
    stop: Stop<'t>,
}

fn find<'t>(timeline: &'t Timeline<'t>, earlier: &Earlier) -> Vec<Sighting<'t>> {
    let mut sightings = Vec::new();
    let mut judge = |work: &'t WorkItem<'t>, pid: Option<u32>, is_gone: bool| {
        let basis = match work.state {
            _ if work.stream && earlier.has(&connection_holds_drain::RULE) => return,
            WorkState::Cut => Basis::Seen,
            WorkState::Running if is_gone => Basis::Never,
            _ => return,
        };
        let stop = Stop::of(timeline, pid.or(timeline.main_pid()));
        sightings.push(Sighting::of(Abandoned { work, stop }).in_process(pid).about(work.component).resting_on(basis));
    };

    timeline.outside.work.iter().for_each(|request| judge(request, None, timeline.was_cut_off()));
    // A rehearsal's client knows best how its own requests ended.
    let rehearsed: HashSet<_> = timeline.outside.work.iter().map(|request| request.name).collect();
    for process in timeline.inside.apps_and_runners() {
        let is_gone = timeline.has_gone(process);
        for work in process.work.iter().filter(|work| !rehearsed.contains(work.name)) {
            judge(work, Some(process.pid), is_gone);
        }
    }
    sightings
}

impl Fault for Abandoned<'_> {
    fn message(&self, timeline: &Timeline) -> String {
        let what = match self.work.kind {
            WorkKind::Request if self.work.stream => format!("The stream {}", self.work.name),
            WorkKind::Request => format!("The request {}", self.work.name),
            WorkKind::Job => format!("The {}", self.work.name),
        };
        let ended = span(timeline.duration);
        let message = match (self.work.end, self.stop) {
            (Some(end), _) => format!("{what} was cut off {} into the shutdown.", span(end)),
            (None, Stop::Lost) => format!("{what} was still running when reports stopped, at {ended}."),
            (None, _) => format!("{what} was still running when the process ended, at {ended}."),
        };
        match self.stop {
            Stop::KilledByParent { .. } => format!("{message} {}.", self.stop),
            _ => message,
        }
    }

    fn advice(&self) -> Advice {
        match self.work.kind {
            _ if matches!(self.stop, Stop::KilledByParent { .. }) => Advice::RaiseParentLimit,
            WorkKind::Request if self.work.stream => Advice::EndStreams,
            WorkKind::Request => Advice::WaitForRequests,
            WorkKind::Job => Advice::WaitForJobs,
        }
    }

    fn advice_detail(&self, _: &Timeline) -> String {
        self.stop.killer().to_owned()
    }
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

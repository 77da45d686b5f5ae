//! A request or job is cut by the shutdown.

use std::collections::{HashMap, HashSet};

use super::prelude::*;
use super::process_end::ProcessEnd;
use super::whereabouts::{cut_at, own_function};
use super::{connection_holds_drain, graceful_path_skipped, no_handler};
use crate::journal::Thread;
use crate::timeline::Exercised;

pub(super) const RULE: Rule = Rule { code: "work-abandoned", severity: Severity::Error, basis: Basis::Never, find };

enum Abandoned<'t> {
    Item {
        work: &'t WorkItem<'t>,
        pid: Option<u32>,
    },
    /// A thread that was in the middle of a job when its process ended.
    Thread {
        thread: &'t Thread,
        pid: Option<u32>,
    },
    /// A rehearsal's command that failed or never ended.
    Exercise(&'t Exercised<'t>),
    /// Requests that were only counted.
    Counted,
}

fn find<'t>(timeline: &'t Timeline<'t>, earlier: &Earlier) -> Vec<Sighting<'t>> {
    let stream_is_named = earlier.has(&connection_holds_drain::RULE);
    let mut sightings = Vec::new();
    let mut names_a_request = false;
    // A rehearsal's client knows best how its own requests ended, and the probe where they were.
    let mut from_inside = HashMap::new();
    let mut candidates = Vec::new();
    let rehearsal = &timeline.outside.rehearsal;
    let mut rehearsed: HashSet<_> = timeline.outside.work.iter().map(|request| request.name).collect();
    rehearsed.extend(rehearsal.loads.iter().map(|load| load.name.as_str()));
    for process in timeline.inside.apps_and_runners() {
        let pid = Some(process.pid);
        let is_gone = timeline.has_gone(process);
        for work in &process.work {
            if !rehearsed.contains(work.name) {
                candidates.push((work, pid, is_gone));
            } else if work.is_unanswered() {
                from_inside.entry(work.name).or_insert(pid);
            }
        }
        let cut = process.leaving.iter().flat_map(|leaving| &leaving.what.cut);
        for thread in cut.filter(|thread| thread.role == ThreadRole::Work && thread.work.is_none()) {
            let component = own_function(&thread.frames).unwrap_or("job");
            sightings.push(Sighting::of(Abandoned::Thread { thread, pid }).in_process(pid).about(component));
        }
    }
    let pid_of = |request: &WorkItem| from_inside.get(request.name).copied().unwrap_or(timeline.main_pid());
    let outside = timeline.outside.work.iter().map(|request| (request, pid_of(request), timeline.was_cut_off()));

    for (work, pid, is_gone) in outside.chain(candidates) {
        let basis = match work.state {
            _ if work.stream && stream_is_named => continue,
            WorkState::Cut => Basis::Seen,
            WorkState::Running if is_gone => Basis::Never,
            _ => continue,
        };
        names_a_request |= work.kind == WorkKind::Request;
        sightings
            .push(Sighting::of(Abandoned::Item { work, pid }).in_process(pid).about(work.component).resting_on(basis));
    }

    for exercise in rehearsal.exercises.iter().filter(|exercise| exercise.was_in_flight && !exercise.has_succeeded()) {
        let basis = if exercise.end.is_some() { Basis::Seen } else { Basis::Never };
        sightings.push(Sighting::of(Abandoned::Exercise(exercise)).about("exercise").resting_on(basis));
    }

    // A connection that closes unanswered is only a sign, unless the way that the process ended explains it.
    let is_certain =
        earlier.has(&no_handler::RULE) || earlier.has(&graceful_path_skipped::RULE) || timeline.was_cut_off();
    let has_lost = timeline.requests.cut > 0 || timeline.requests.unanswered > 0 && is_certain;
    if has_lost && !names_a_request && !stream_is_named {
        sightings.push(Sighting::of(Abandoned::Counted).about("http"));
    }
    sightings
}

impl<'t> Abandoned<'t> {
    fn stop(&self, timeline: &'t Timeline<'t>) -> ProcessEnd<'t> {
        match *self {
            Self::Item { pid, .. } | Self::Thread { pid, .. } => ProcessEnd::of(timeline, pid),
            Self::Counted | Self::Exercise(_) => ProcessEnd::of(timeline, timeline.main_pid()),
        }
    }

    /// The item as its own process saw it.
    fn inside(&self, timeline: &'t Timeline<'t>) -> Option<&'t WorkItem<'t>> {
        let Self::Item { work, pid } = *self else { return None };
        if work.id.is_some() {
            return Some(work);
        }
        timeline.inside.probed(pid)?.work.iter().find(|inside| inside.name == work.name && inside.is_unanswered())
    }

    fn whereabouts(&self, timeline: &'t Timeline<'t>) -> Whereabouts<'t> {
        match (self, self.inside(timeline)) {
            (Self::Thread { thread, .. }, _) => Whereabouts::of_subject([*thread]),
            (_, Some(work)) if !work.stack.is_empty() => Whereabouts::of_frames(work.stack),
            (Self::Item { pid, .. }, Some(work)) => {
                let cut = timeline
                    .inside
                    .probed(*pid)
                    .into_iter()
                    .flat_map(|process| &process.leaving)
                    .flat_map(|leaving| &leaving.what.cut);
                let mut threads = cut.chain(timeline.threads.in_process(*pid));
                let runs_it = |thread: &&Thread| thread.work.as_ref() == work.id;
                // A worker may have handed a job to a child, which knows it by the same id.
                let is_child = |other| {
                    timeline.inside.probed(other).and_then(|child| child.probe).is_some_and(|probe| probe.forked)
                };
                let children = timeline.threads.processes().filter(|&other| is_child(other));
                let mut in_children = children.flat_map(|child| timeline.threads.in_process(child));
                let in_child = if work.kind == WorkKind::Job { in_children.find(runs_it) } else { None };
                Whereabouts::of_subject(threads.find(runs_it).or(in_child))
            }
            _ if timeline.was_cut_off() => Whereabouts::of_service(timeline),
            _ => Whereabouts::default(),
        }
    }
}

impl Fault for Abandoned<'_> {
    fn message(&self, timeline: &Timeline) -> String {
        let stop = self.stop(timeline);
        let ended = span(timeline.duration);
        let ending = if matches!(stop, ProcessEnd::Lost) { "reports stopped" } else { "the process ended" };
        let mut message = match self {
            Self::Counted => {
                let bound = if timeline.requests.at_least { "At least " } else { "" };
                let lost = count((timeline.requests.cut + timeline.requests.unanswered) as usize, "request");
                format!("{bound}{lost} had no complete answer when {ending}, at {ended}.")
            }
            Self::Exercise(Exercised { program, end: Some((at, status)), .. }) => {
                format!("The exercise {program} failed with status {status}, {} into the shutdown.", span(*at))
            }
            Self::Exercise(Exercised { program, .. }) => {
                format!("The exercise {program} never ended, although the app did, at {ended}.")
            }
            Self::Item { work, .. } if work.has_crossed_a_close() => {
                let at = span(work.end.unwrap_or_default());
                format!("The request {} was on its way when its connection closed, {at} into the shutdown.", work.name)
            }
            Self::Thread { .. } => format!("A job was still running when {ending}, at {ended}."),
            Self::Item { work, .. } => {
                let kind = match work.kind {
                    WorkKind::Request if work.stream => "stream ",
                    WorkKind::Request => "request ",
                    WorkKind::Job => "",
                };
                let function = self.inside(timeline).and_then(|work| work.function);
                let doer = function.map(|(function, at)| format!(", in {}{},", clip(function), in_brackets(at)));
                let what = format!("The {kind}{}{}", work.name, doer.unwrap_or_default());
                match work.end {
                    Some(end) if work.kind == WorkKind::Job && work.error.is_some() => {
                        format!(
                            "{what} was lost {} into the shutdown: {}.",
                            span(end),
                            quoted(work.error.unwrap_or_default())
                        )
                    }
                    Some(end) => format!("{what} was cut off {} into the shutdown.", span(end)),
                    None => format!("{what} was still running when {ending}, at {ended}."),
                }
            }
        };
        message += &match self.inside(timeline) {
            Some(work) if work.state == WorkState::Cut && !work.stack.is_empty() => cut_at(work.stack),
            _ => self.whereabouts(timeline).sentences(),
        };
        // An exit that came after the request had been cut from inside is not its cause.
        let was_cut_earlier = self.inside(timeline).is_some_and(|work| work.state == WorkState::Cut);
        match stop {
            ProcessEnd::Exited(Some(leaving)) if exit_place(leaving).is_some() && !was_cut_earlier => {
                format!("{message} {stop}.")
            }
            ProcessEnd::KilledByParent { .. } => format!("{message} {stop}."),
            _ => message,
        }
    }

    fn stack(&self, timeline: &Timeline) -> Vec<Frame> {
        self.whereabouts(timeline).stack()
    }

    fn advice(&self) -> Advice {
        match self {
            Self::Item { work, .. } if work.stream => Advice::EndStreams,
            Self::Item { work, .. } if work.has_crossed_a_close() => Advice::StopTrafficFirst,
            Self::Item { work: WorkItem { kind: WorkKind::Job, .. }, .. } | Self::Thread { .. } => Advice::WaitForJobs,
            Self::Item { .. } | Self::Counted | Self::Exercise(_) => Advice::WaitForRequests,
        }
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
    fn a_job_is_followed_into_the_child_that_runs_it() {
        let job = r#"0 work "pid":7,"id":"a1","kind":"job","component":"queue","name":"task""#;
        let stack = r#"1 stacks "pid":8,"threads":[{"work":"a1","frames":[{"function":"sum","at":"jobs.py:4"}]}]"#;
        for is_forked in [true, false] {
            let child = format!(r#"0 probe "pid":8,"forked":{is_forked}"#);
            let message = &findings(&[PROBE, BEGIN, job, &child, stack, DEADLINE, KILLED])[0].message;
            assert_eq!(message.contains("jobs.py:4"), is_forked, "{message}");
        }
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

    #[test]
    fn unanswered_connections_are_an_error_only_where_the_cause_is_certain() {
        let unanswered = r#"0.01 unanswered "count":20"#;
        let dies = r#"0.01 exit "code":143,"signal":"SIGTERM","supervisor":true"#;
        assert_eq!(found(&[PROBE, BEGIN, SENT, unanswered, dies]), ["no-handler", "work-abandoned:http"]);
        assert_eq!(found(&[BEGIN, SENT, unanswered, EXIT]), ["connections-dropped"]);
    }

    #[test]
    fn requests_that_were_only_counted_are_named_by_their_number() {
        let tally = r#"1 tally "pid":7,"finished":3,"running":500"#;
        let message = findings(&[PROBE, BEGIN, tally, LEAVES, EXIT]).remove(0).message;
        assert!(message.starts_with("500 requests had no complete answer"), "{message}");
    }

    #[test]
    fn one_sweep_is_excused_without_resets_only_where_answers_take_no_time() {
        let sweep = |quickest: f64| {
            let cut = |id| format!(r#"1 request "id":{id},"name":"GET /","state":"cut","load":true,"age":0.01"#);
            let load = format!(r#"9 load "name":"GET /","connections":8,"quickest":{quickest}"#);
            found(&[BEGIN, &cut(1), &cut(2), &cut(3), EXIT, &load])
        };
        assert_eq!(sweep(0.0005), NOTHING);
        assert_eq!(sweep(0.02), ["work-abandoned:http"]);
    }

    #[test]
    fn a_request_that_crosses_a_close_is_excused_only_if_it_is_rare_and_may_be_retried() {
        let losing = |method: &str, number: usize, how: &str| {
            let cut = |id| format!(r#"1.0{id} request "id":{id},"name":"{method} /","state":"cut","load":true,{how}"#);
            let lines: Vec<_> = (0..number).map(cut).collect();
            let lines: Vec<_> = lines.iter().map(String::as_str).collect();
            found(&[&[BEGIN], &lines[..], &[EXIT, r#"9 load "connections":8"#]].concat())
        };
        let (at_once, unread) = (r#""age":0.001"#, r#""age":0.09,"reset":true"#);
        assert_eq!([losing("GET", 2, at_once), losing("GET", 8, unread)], [NOTHING; 2]);
        let one_by_one = losing("GET", 8, r#""age":0.001,"reset":true"#);
        for found in
            [losing("GET", 3, at_once), losing("POST", 1, at_once), losing("GET", 1, r#""age":0.09"#), one_by_one]
        {
            assert_eq!(found, ["work-abandoned:http"]);
        }
    }
}

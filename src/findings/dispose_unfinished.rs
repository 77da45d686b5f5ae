//! The process exits, is killed or is lost inside a step.

use super::prelude::*;
use super::process_end::ProcessEnd;
use super::slow_handlers::{SlowHandler, slow_handlers};
use super::whereabouts::own_function;
use super::{connection_holds_drain, multiple_owners};
use crate::journal::Thread;
use crate::runtimes::HandlerModel;

pub(super) const RULE: Rule = Rule { code: "dispose-unfinished", severity: Severity::Error, basis: Basis::Never, find };

enum Unfinished<'t> {
    Step(&'t TimedStep<'t>, ProcessEnd<'t>),
    Handler(SlowHandler<'t>, ProcessEnd<'t>),
    /// Clean-up that the shutdown had started, outside any step.
    Cut(&'t Thread, ProcessEnd<'t>),
}

fn find<'t>(timeline: &'t Timeline<'t>, earlier: &Earlier) -> Vec<Sighting<'t>> {
    // An app need not wait for a library's close. If that cuts work short, work-abandoned says so.
    let has_left = |step: &TimedStep| timeline.inside.probed(step.pid).is_some_and(|process| process.leaving.is_some());
    let is_unfinished =
        |step: &TimedStep| step.outcome == StepOutcome::Unfinished && !(step.closes.is_some() && has_left(step));

    let mut sightings = Vec::new();
    for (position, step) in innermost(timeline, is_unfinished) {
        let drain_is_named = step.closes == Some(Resource::Server) && earlier.has(&connection_holds_drain::RULE);
        if !drain_is_named && !was_halted_harmlessly(timeline, step) {
            let fault = Unfinished::Step(step, ProcessEnd::of(timeline, step.pid));
            sightings.push(Sighting::of(fault).in_step(timeline, position));
        }
    }
    if timeline.deadline.is_none() {
        for handler in slow_handlers(timeline) {
            let stop = ProcessEnd::of(timeline, handler.pid);
            sightings.push(handler.sighting(|handler| Unfinished::Handler(handler, stop)));
        }
    }
    for process in timeline.inside.apps() {
        let cut = process.leaving.iter().flat_map(|leaving| &leaving.what.cut);
        let ender = process.leaving.as_ref().and_then(|leaving| leaving.what.owner.as_ref());
        for thread in cut.filter(|thread| thread.role == ThreadRole::Cleanup && thread.step.is_none()) {
            let is_a_rivals =
                earlier.has(&multiple_owners::RULE) && thread.owner.as_ref().is_some_and(|owner| Some(owner) != ender);
            if !is_a_rivals && !process.runtime.is_telemetry(thread.package.as_deref()) {
                let component =
                    own_function(&thread.frames).or(thread.package.as_deref().map(clip)).unwrap_or("clean-up");
                let fault = Unfinished::Cut(thread, ProcessEnd::of(timeline, Some(process.pid)));
                sightings.push(Sighting::of(fault).in_process(process.pid).about(component));
            }
        }
    }
    sightings
}

/// Hooks that run side by side are all waited for, so only a halt ends their process early. The app's last hook may end
/// so to choose the status, and a hook that only stops the logging may be cut by that.
fn was_halted_harmlessly(timeline: &Timeline, step: &TimedStep) -> bool {
    let ProcessEnd::Exited(leaving) = ProcessEnd::of(timeline, step.pid) else { return false };
    if timeline.runtime_of(step.pid).handlers != HandlerModel::SideBySide || step.parent.is_some() {
        return false;
    }
    let is_passive = |step: &TimedStep| {
        step.owner.and_then(|owner| timeline.owners.get(step.pid, owner)).is_some_and(|owner| owner.is_passive())
    };
    let open = timeline.steps.iter().filter(|other| other.open && other.pid == step.pid && !is_passive(other));
    is_passive(step) || leaving.is_none() && timeline.exit_code() == Some(0) && open.take(2).count() == 1
}

impl<'t> Unfinished<'t> {
    fn stop(&self) -> &ProcessEnd<'_> {
        let (Self::Step(_, stop) | Self::Handler(_, stop) | Self::Cut(_, stop)) = self;
        stop
    }

    fn whereabouts(&self, timeline: &Timeline<'t>) -> Whereabouts<'t> {
        match *self {
            Self::Step(step, ProcessEnd::Exited(Some(leaving))) => Whereabouts::of_subject(
                leaving.cut.iter().filter(|thread| thread.step.is_some() && thread.step.as_ref() == step.id),
            ),
            Self::Step(step, _) => Whereabouts::of_step(timeline, step),
            Self::Handler(ref handler, _) => handler.whereabouts(timeline),
            Self::Cut(thread, _) => Whereabouts::of_subject([thread]),
        }
    }
}

impl Fault for Unfinished<'_> {
    fn message(&self, timeline: &Timeline) -> String {
        let place = self.whereabouts(timeline).sentences();
        match self {
            Self::Step(step, stop) => {
                format!("{stop} while {} was running, {} into it.{place}", step.located(), span(step.duration))
            }
            Self::Handler(handler, stop) => {
                let after = span(timeline.duration);
                format!("{} was still running after {after}. {stop}.{}", handler.name(), handler.detail(timeline))
            }
            Self::Cut(_, stop) => format!("{stop} while clean-up was still running.{place}"),
        }
    }

    fn stack(&self, timeline: &Timeline) -> Vec<Frame> {
        self.whereabouts(timeline).stack()
    }

    fn held_the_exit(&self) -> bool {
        !matches!(self.stop(), ProcessEnd::Exited(_))
    }

    fn advice(&self) -> Advice {
        match self.stop() {
            ProcessEnd::Exited(_) => Advice::AwaitStep,
            ProcessEnd::LeftByParent => Advice::ParentMustWait,
            ProcessEnd::KilledByParent { .. } => Advice::RaiseParentLimit,
            ProcessEnd::Killed | ProcessEnd::Lost => Advice::FitStepInGrace,
        }
    }

    fn advice_detail(&self, _: &Timeline) -> String {
        self.stop().killer().to_owned()
    }
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    const JVM: &str = r#"-1 probe "pid":7,"runtime":"jvm""#;
    const START: &str = r#"0 start "component":"db""#;

    #[test]
    fn the_open_step_is_named_however_the_process_went() {
        assert_eq!(found(&[BEGIN, START, EXIT]), ["dispose-unfinished:db"]);
        assert_eq!(found(&[BEGIN, START, "1 lost"]), ["dispose-unfinished:db"]);
        assert_eq!(found(&[BEGIN, START, r#"1 exit "code":137"#]), ["dispose-unfinished:db", "abnormal-exit"]);
    }

    #[test]
    fn a_shutdown_that_is_still_going_or_a_full_journal_accuses_no_step() {
        assert_eq!(found(&[BEGIN, START]), NOTHING);
        assert_eq!(found(&[BEGIN, START, r#"1 dropped "count":1"#, EXIT]), NOTHING);
    }

    #[test]
    fn a_hub_that_was_away_accuses_no_step() {
        assert_eq!(found(&[BEGIN, START, r#"1 lost "unheard":true"#]), NOTHING);
    }

    #[test]
    fn a_process_manager_s_kill_is_named_with_its_limit() {
        let manager = r#"-1 probe "pid":5,"runtime":"node","script":"/usr/bin/pm2-runtime""#;
        let asks = r#"0.1 kill "pid":5,"target":7,"signal":"SIGINT""#;
        let kills = r#"1.7 kill "pid":5,"target":7,"signal":"SIGKILL""#;
        let found = findings(&[manager, PROBE, BEGIN, asks, r#"0.2 start "pid":7,"component":"db""#, kills, EXIT]);
        assert_eq!(found[0].message, "pm2-runtime killed the process after 1.6 s while db was running, 1.5 s into it.");
        assert!(found[0].fix.contains("kill_timeout"), "{found:?}");
    }

    #[test]
    fn an_end_without_an_id_closes_the_oldest_match() {
        let (first, second) = (r#"0 start "component":"db","hook":"a""#, r#"0 start "component":"db","hook":"b""#);
        let open = |end| findings(&[BEGIN, first, second, end, EXIT]).remove(0).message;
        assert!(open(r#"1 end "component":"db""#).contains("db.b"));
        assert!(open(r#"1 end "component":"db","hook":"b","pid":7"#).contains("db.a"));
    }

    #[test]
    fn of_the_threads_that_an_exit_cuts_only_clean_up_counts() {
        let cutting = |role: &str| {
            let thread = format!(r#"{{"role":"{role}","frames":[{{"function":"save"}}]}}"#);
            found(&[PROBE, BEGIN, &format!(r#"1 leaving "pid":7,"how":"exit","cut":[{thread}]"#), EXIT])
        };
        assert_eq!(cutting("cleanup"), ["dispose-unfinished:save"]);
        assert_eq!(cutting("background"), NOTHING);
    }

    #[test]
    fn a_listener_that_has_returned_is_at_work_only_while_its_own_code_waits() {
        let killed_with = |frame: &str| {
            let thread = format!(r#"{{"role":"cleanup","owner":1,"frames":[{frame}]}}"#);
            found(&[
                PROBE,
                r#"-1 listener "pid":7,"owner":1,"signal":"SIGTERM""#,
                BEGIN,
                HEARD,
                r#"0 handler "pid":7,"owner":1"#,
                r#"0 handler "pid":7,"owner":1,"done":true"#,
                r#"0.5 holding "pid":7,"holders":[{"kind":"timer"}]"#,
                &format!(r#"0.5 stacks "pid":7,"source":"probe","threads":[{thread}]"#),
                r#"9 exit "code":137"#,
            ])
        };
        assert_eq!(killed_with(r#"{"function":"drain"}"#)[0], "dispose-unfinished:signal handler");
        assert_eq!(killed_with(r#"{"function":"retry","library":true}"#)[0], "exit-blocked");
    }

    #[test]
    fn the_last_of_hooks_that_run_side_by_side_may_halt_the_process() {
        let logging = r#"0 listener "pid":7,"owner":2,"signal":"SIGTERM","package":"java""#;
        let logs = r#"0 start "pid":7,"component":"logs","owner":2"#;
        let hook = r#"0 start "pid":7,"component":"db","owner":1"#;
        let other = r#"0 start "pid":7,"component":"mail""#;
        assert_eq!(found(&[JVM, BEGIN, LISTENER, logging, hook, logs, EXIT]), NOTHING);
        assert_eq!(found(&[JVM, BEGIN, LISTENER, hook, other, EXIT]).len(), 2);
        assert_eq!(found(&[JVM, BEGIN, LISTENER, hook, r#"1 exit "code":1"#])[0], "dispose-unfinished:db");
        assert_eq!(found(&[PROBE, BEGIN, LISTENER, hook, EXIT]), ["dispose-unfinished:db"]);
    }

    #[test]
    fn the_step_that_hung_until_the_kill_comes_before_earlier_errors() {
        let failure = [r#"0 start "component":"cache""#, r#"0 end "component":"cache","outcome":"error""#];
        let found = found(&[BEGIN, failure[0], failure[1], START, KILLED]);
        assert_eq!(found, ["dispose-unfinished:db", "dispose-failed:cache", "abnormal-exit"]);
    }
}

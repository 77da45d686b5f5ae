//! The process exits, is killed or is lost inside a step.

use super::connection_holds_drain;
use super::prelude::*;
use super::slow_handlers::{SlowHandler, slow_handlers};
use super::stopping::Stop;

pub(super) const RULE: Rule = Rule { code: "dispose-unfinished", severity: Severity::Error, basis: Basis::Never, find };

enum Unfinished<'t> {
    Step(&'t TimedStep<'t>, Stop<'t>),
    Handler(SlowHandler<'t>, Stop<'t>),
}

fn find<'t>(timeline: &'t Timeline<'t>, earlier: &Earlier) -> Vec<Sighting<'t>> {
    // An app need not wait for a library's close. If that cuts work short, work-abandoned says so.
    let has_left = |step: &TimedStep| timeline.inside.probed(step.pid).is_some_and(|process| process.leaving.is_some());
    let is_unfinished =
        |step: &TimedStep| step.outcome == StepOutcome::Unfinished && !(step.closes.is_some() && has_left(step));

    let mut sightings = Vec::new();
    for (position, step) in innermost(timeline, is_unfinished) {
        if step.closes != Some(Resource::Server) || !earlier.has(&connection_holds_drain::RULE) {
            let fault = Unfinished::Step(step, Stop::of(timeline, step.pid));
            sightings.push(Sighting::of(fault).in_step(timeline, position));
        }
    }
    if timeline.deadline.is_none() {
        for handler in slow_handlers(timeline) {
            let stop = Stop::of(timeline, handler.pid);
            sightings.push(handler.sighting(|handler| Unfinished::Handler(handler, stop)));
        }
    }
    sightings
}

impl Unfinished<'_> {
    fn stop(&self) -> &Stop<'_> {
        let (Self::Step(_, stop) | Self::Handler(_, stop)) = self;
        stop
    }
}

impl Fault for Unfinished<'_> {
    fn message(&self, timeline: &Timeline) -> String {
        match self {
            Self::Step(step, stop) => {
                format!("{stop} while {} was running, {} into it.", step.located(), span(step.duration))
            }
            Self::Handler(handler, stop) => {
                format!(
                    "{} was still running after {}. {stop}.{}",
                    handler.name(),
                    span(timeline.duration),
                    handler.detail()
                )
            }
        }
    }

    fn advice(&self) -> Advice {
        match self.stop() {
            Stop::Exited(_) => Advice::AwaitStep,
            Stop::LeftByParent => Advice::ParentMustWait,
            Stop::KilledByParent { .. } => Advice::RaiseParentLimit,
            Stop::Killed | Stop::Lost => Advice::FitStepInGrace,
        }
    }

    fn advice_detail(&self, _: &Timeline) -> String {
        self.stop().killer().to_owned()
    }
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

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
}

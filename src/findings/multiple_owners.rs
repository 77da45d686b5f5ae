//! Two listeners or runners each drive the shutdown.

use std::collections::{HashMap, HashSet};

use super::prelude::*;
use crate::journal::{Close, Thread};
use crate::runtimes::HandlerModel;

pub(super) const RULE: Rule = Rule { code: "multiple-owners", severity: Severity::Error, basis: Basis::Seen, find };

/// Two owners, each described, and what shows that both drive the shutdown.
struct Rivals<'t>((String, String), Clash<'t>);

enum Clash<'t> {
    TwoRunners,
    /// The first took the place of the second, which then never ran.
    Displaced,
    BothRunHooks(&'t TimedStep<'t>, &'t TimedStep<'t>),
    BothClose(&'t Fact<'t, Close>, &'t Fact<'t, Close>),
    /// The first ended the process at this time, and cut the second short, in that thread.
    OneEndsIt(f64, Interrupted<'t>, Option<&'t Thread>),
}

enum Interrupted<'t> {
    InStep(&'t TimedStep<'t>),
    InHandler,
    /// A listener in callback style returns at once. Only its timer shows that it had more to do.
    InCallback,
    NeverCalled,
}

fn find<'t>(timeline: &'t Timeline<'t>, _: &Earlier) -> Vec<Sighting<'t>> {
    let in_one_process = || {
        let mut processes = timeline.inside.apps().filter(|app| app.runtime.handlers == HandlerModel::AllRun);
        processes.find_map(|process| close_one_server(timeline, process).or_else(|| one_ends_it(timeline, process)))
    };
    two_runners(timeline)
        .or_else(|| both_run_hooks(timeline))
        .or_else(in_one_process)
        .or_else(|| displaced(timeline))
        .into_iter()
        .collect()
}

fn two_runners<'t>(timeline: &'t Timeline<'t>) -> Option<Sighting<'t>> {
    let mut first_runners = HashMap::new();
    timeline.owners.all.iter().filter(|owner| owner.listener.runner).find_map(|runner| {
        let first = *first_runners.entry(runner.pid).or_insert(runner);
        let is_another = first.listener.owner != runner.listener.owner;
        is_another.then(|| Sighting::of(Rivals((first.describe(), runner.describe()), Clash::TwoRunners)))
    })
}

fn displaced<'t>(timeline: &'t Timeline<'t>) -> Option<Sighting<'t>> {
    // A server may give the signal back to the old handler once it has stopped, which a hang keeps it from doing.
    let is_working = |app: &Watched| app.work.iter().any(|work| work.state == WorkState::Running);
    if timeline.was_cut_off() && (timeline.steps.iter().any(|step| step.open) || timeline.inside.apps().any(is_working))
    {
        return None;
    }
    let mut processes = timeline.inside.apps().filter(|app| app.runtime.handlers == HandlerModel::LastWins);
    processes.find_map(|process| {
        let pid = Some(process.pid);
        let signal = &process.heard.first()?.what.signal;
        let winner = timeline.owners.standing(pid, signal).last()?.listener;
        let loser = winner.replaces.as_ref().filter(|loser| !process.handlers.contains_key(loser))?;
        // An app may take the signal from a server and stop that server itself.
        let is_servers = timeline.owners.get(pid, loser)?.listener.package.is_some();
        if is_servers && process.leaving.is_some() && process.pending_cleanup.is_empty() && !is_working(process) {
            return None;
        }
        let fault = Rivals(timeline.owners.rivals(pid, &winner.owner, loser)?, Clash::Displaced);
        Some(Sighting::of(fault).in_process(pid).resting_on(Basis::Never))
    })
}

fn both_run_hooks<'t>(timeline: &'t Timeline<'t>) -> Option<Sighting<'t>> {
    let mut first_hooks = HashMap::new();
    let hooks = timeline.steps.iter().filter(|step| step.closes.is_none());
    hooks.filter(|step| timeline.runtime_of(step.pid).handlers == HandlerModel::AllRun).find_map(|step| {
        let owner = step.owner?;
        let (first_owner, first) = *first_hooks.entry(step.pid).or_insert((owner, step));
        let owners = timeline.owners.rivals(step.pid, first_owner, owner)?;
        Some(Sighting::of(Rivals(owners, Clash::BothRunHooks(first, step))).in_process(step.pid))
    })
}

fn close_one_server<'t>(timeline: &Timeline, process: &'t Watched<'t>) -> Option<Sighting<'t>> {
    let mut first_closes = HashMap::new();
    process.closes.iter().filter(|close| close.what.resource == Resource::Server).find_map(|close| {
        let owner = close.what.owner.as_ref()?;
        let (first_owner, first) = *first_closes.entry(&close.what.instance).or_insert((owner, close));
        let owners = timeline.owners.rivals(close.pid, first_owner, owner)?;
        Some(Sighting::of(Rivals(owners, Clash::BothClose(first, close))).in_process(close.pid))
    })
}

fn one_ends_it<'t>(timeline: &'t Timeline<'t>, process: &'t Watched<'t>) -> Option<Sighting<'t>> {
    let &Fact { at, pid, what: leaving, .. } =
        process.leaving.as_ref().filter(|leaving| leaving.what.is_deliberate())?;
    let ender = leaving.owner.as_ref()?;
    let steps = || timeline.steps_of(process.pid);
    let drivers: HashSet<_> = steps().filter_map(|step| step.owner).collect();
    let bystanders: HashSet<_> = process.bystanders.iter().collect();

    let mut cut: Vec<(&Key, Interrupted)> = Vec::new();
    cut.extend(steps().filter(|step| step.open).filter_map(|step| Some((step.owner?, Interrupted::InStep(step)))));
    let working = process.unfinished_handlers().filter(|owner| !bystanders.contains(owner));
    cut.extend(working.map(|owner| (owner, Interrupted::InHandler)));
    if !drivers.contains(ender) {
        let waiting = leaving.waiting.iter().filter(|owner| drivers.contains(owner));
        cut.extend(waiting.map(|owner| (owner, Interrupted::InCallback)));
    }
    // A listener that never got its turn shows no behaviour. It matters only if the clean-up was left to it.
    if let Some(heard) = process.heard.first()
        && leaving.leaves_something_open()
        && steps().next().is_none()
    {
        let standing = timeline.owners.standing(pid, &heard.what.signal).map(|owner| owner.listener);
        let uncalled =
            standing.filter(|listener| !listener.logs_only && !process.handlers.contains_key(&listener.owner));
        cut.extend(uncalled.map(|listener| (&listener.owner, Interrupted::NeverCalled)));
    }

    cut.into_iter().find_map(|(owner, interrupted)| {
        let thread = leaving.cut.iter().find(|thread| thread.owner.as_ref() == Some(owner));
        let fault = Rivals(timeline.owners.rivals(pid, ender, owner)?, Clash::OneEndsIt(at, interrupted, thread));
        Some(Sighting::of(fault).in_process(pid).resting_on(Basis::NotYet))
    })
}

impl Fault for Rivals<'_> {
    fn message(&self, _: &Timeline) -> String {
        let Self((one, other), clash) = self;
        match clash {
            Clash::TwoRunners => format!("Two runners claimed the signals: {one} and {other}."),
            Clash::Displaced => format!("The handler from {one} replaced the one from {other}, which then never ran."),
            Clash::BothRunHooks(first, second) => format!(
                "Two listeners each ran the shutdown: {one} started {} at {}, and {other} started {} at {}.",
                first.label(),
                span(first.start),
                second.label(),
                span(second.start)
            ),
            Clash::BothClose(first, second) => format!(
                "Two listeners each closed the {} server: {one} at {}, and {other} at {}.",
                clip(&second.what.component),
                span(first.at),
                span(second.at)
            ),
            Clash::OneEndsIt(at, interrupted, thread) => {
                let when = match interrupted {
                    Interrupted::InStep(step) => format!("while the one from {other} was waiting for {}", step.label()),
                    Interrupted::InHandler => format!("while the one from {other} was still running"),
                    Interrupted::InCallback => format!("while the one from {other} was still cleaning up"),
                    Interrupted::NeverCalled => format!("before the one from {other} was called"),
                };
                let place = Whereabouts::of_subject(*thread).sentences();
                format!("The listener from {one} ended the process at {}, {when}.{place}", span(*at))
            }
        }
    }

    fn stack(&self, _: &Timeline) -> Vec<Frame> {
        match self.1 {
            Clash::OneEndsIt(_, _, thread) => Whereabouts::of_subject(thread).stack(),
            _ => Vec::new(),
        }
    }

    fn held_the_exit(&self) -> bool {
        matches!(self.1, Clash::Displaced)
    }

    fn advice(&self) -> Advice {
        match self.1 {
            Clash::TwoRunners => Advice::OneRunner,
            Clash::BothRunHooks(..) | Clash::BothClose(..) => Advice::OneDriver,
            Clash::Displaced => Advice::ChainHandler,
            Clash::OneEndsIt(..) => Advice::OneEnder,
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    const A: &str = r#"0 listener "pid":7,"owner":1,"signal":"SIGTERM","package":"a","via":"app.js:1""#;
    const B: &str = r#"0 listener "pid":7,"owner":2,"signal":"SIGTERM","package":"b","via":"app.js:2""#;
    const B_IS_CALLED: &str = r#"0 handler "pid":7,"owner":2"#;
    const A_EXITS: &str = r#"1 leaving "pid":7,"how":"exit","owner":1"#;

    fn runner(pid: u32, owner: u32, signal: &str) -> String {
        format!(r#"0 listener "pid":{pid},"owner":{owner},"signal":"{signal}","runner":true"#)
    }

    fn with(second: &str, lines: &[&str]) -> Vec<String> {
        found(&[&[PROBE, A, second, BEGIN, HEARD], lines, &[EXIT]].concat())
    }

    fn hooks(second: &str) -> Vec<String> {
        let hook = |owner| format!(r#"0 start "pid":7,"component":"db","instance":{owner},"owner":{owner}"#);
        with(second, &[&hook(1), &hook(2), r#"1 end "component":"db""#, r#"1 end "component":"db""#])
    }

    #[test]
    fn a_displaced_handler_counts_unless_it_is_called_or_its_server_stops_without_it() {
        let displacing = |loser: &str, lines: &[&str]| {
            let probe = r#"-1 probe "pid":7,"runtime":"python""#;
            let winner = r#"0 listener "pid":7,"owner":2,"signal":"SIGTERM","package":"b","replaces":1"#;
            found(&[&[probe, loser, winner, BEGIN, HEARD], lines].concat())
        };
        let leaves = r#"1 leaving "pid":7"#;
        assert_eq!(displacing(A, &[DEADLINE, KILLED]), ["multiple-owners"]);
        assert_eq!(displacing(A, &[leaves, EXIT]), NOTHING);
        assert_eq!(displacing(LISTENER, &[leaves, EXIT]), ["multiple-owners"]);
        assert_eq!(displacing(LISTENER, &[r#"0 handler "pid":7,"owner":1"#, leaves, EXIT]), NOTHING);
    }

    #[test]
    fn two_runners_in_one_process_are_two_owners() {
        assert_eq!(found(&[&runner(7, 1, "SIGTERM"), &runner(7, 2, "SIGTERM"), BEGIN, EXIT]), ["multiple-owners"]);
    }

    #[test]
    fn one_runner_on_two_signals_or_one_in_each_process_is_not() {
        assert_eq!(
            found(&[&runner(7, 1, "SIGTERM"), &runner(7, 1, "SIGINT"), &runner(8, 2, "SIGTERM"), BEGIN, EXIT]),
            NOTHING
        );
    }

    #[test]
    fn two_listeners_that_run_hooks_are_two_owners_unless_they_are_one_library() {
        assert_eq!(hooks(B), ["multiple-owners"]);
        assert_eq!(hooks(&B.replace(r#""b""#, r#""a""#)), NOTHING);
    }

    #[test]
    fn closing_one_server_counts_but_closing_one_each_does_not() {
        let close =
            |owner, server| format!(r#"0 close "pid":7,"resource":"server","owner":{owner},"instance":{server}"#);
        assert_eq!(with(B, &[&close(1, 1), &close(2, 1)]), ["multiple-owners"]);
        assert_eq!(with(B, &[&close(1, 1), &close(2, 2), &close(1, 1)]), NOTHING);
    }

    #[test]
    fn ending_the_process_counts_only_while_the_other_works() {
        assert_eq!(with(B, &[B_IS_CALLED, A_EXITS]), ["multiple-owners"]);
        assert_eq!(with(B, &[B_IS_CALLED, r#"0 handler "pid":7,"owner":2,"done":true"#, A_EXITS]), NOTHING);
        assert_eq!(with(B, &[B_IS_CALLED, FULL, A_EXITS]), NOTHING);
    }

    #[test]
    fn a_listener_that_stands_in_for_the_default_or_flushes_telemetry_is_no_owner() {
        for package in ["signal-exit", "@opentelemetry/auto-instrumentations-node"] {
            let listener = B.replace(r#""b""#, &format!("{package:?}"));
            assert!(!with(&listener, &[B_IS_CALLED, A_EXITS]).contains(&"multiple-owners".to_owned()), "{package}");
        }
    }
}

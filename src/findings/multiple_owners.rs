//! Two listeners or runners each drive the shutdown.

use std::collections::{HashMap, HashSet};

use super::{Fault, Finding, Rule, Severity};
use crate::journal::{Departure, Key, Resource};
use crate::timeline::{Probed, Timeline, clip, span};

pub(super) const RULE: Rule = Rule { code: "multiple-owners", severity: Severity::Error, check };

const FIX: &str = "Let one listener drive the shutdown, and call the other's clean-up from it. In NestJS, leave out \
                   enableShutdownHooks() when another listener calls app.close().";

const FIX_EXIT: &str = "Let one listener drive the shutdown and end the process, and await the other's clean-up from \
                        it. If a library added the listener, switch its signal handling off.";

fn check(timeline: &Timeline, _: &[Finding]) -> Vec<Fault> {
    let in_node = || {
        let mut processes = timeline.inside.apps();
        processes.find_map(|process| close_one_server(timeline, process).or_else(|| one_ends_it(timeline, process)))
    };
    two_runners(timeline).or_else(|| both_run_hooks(timeline)).or_else(in_node).into_iter().collect()
}

fn two_runners(timeline: &Timeline) -> Option<Fault> {
    let mut first_runners = HashMap::new();
    timeline.owners.all.iter().filter(|owner| owner.listener.runner).find_map(|runner| {
        let first = *first_runners.entry(runner.pid).or_insert(runner);
        (first.listener.owner != runner.listener.owner).then(|| {
            Fault::new(
                format!("Two runners claimed the signals: {} and {}.", first.describe(), runner.describe()),
                "Create one runner, and hand it to the code that made the second.",
            )
        })
    })
}

fn both_run_hooks(timeline: &Timeline) -> Option<Fault> {
    let mut first_hooks = HashMap::new();
    timeline.steps.iter().filter(|step| step.closes.is_none()).find_map(|step| {
        let owner = step.owner?;
        let (first_owner, first) = *first_hooks.entry(step.pid).or_insert((owner, step));
        let (one, other) = timeline.owners.rivals(step.pid, first_owner, owner)?;
        let (first_at, at) = (span(first.start), span(step.start));
        let message = format!(
            "Two listeners each ran the shutdown: {one} started {} at {first_at}, and {other} started {} at {at}.",
            first.label(),
            step.label()
        );
        Some(Fault::new(message, FIX))
    })
}

fn close_one_server(timeline: &Timeline, process: &Probed) -> Option<Fault> {
    let mut first_closes = HashMap::new();
    process.closes.iter().filter(|close| close.what.resource == Resource::Server).find_map(|close| {
        let owner = close.what.owner.as_ref()?;
        let (first_owner, first_at) = *first_closes.entry(&close.what.instance).or_insert((owner, close.at));
        let (one, other) = timeline.owners.rivals(Some(process.pid), first_owner, owner)?;
        let (server, first_at, at) = (clip(&close.what.component), span(first_at), span(close.at));
        let message =
            format!("Two listeners each closed the {server} server: {one} at {first_at}, and {other} at {at}.");
        Some(Fault::new(message, FIX))
    })
}

fn one_ends_it(timeline: &Timeline, process: &Probed) -> Option<Fault> {
    let leaving = process.leaving.as_ref().filter(|_| !timeline.incomplete)?;
    let ender =
        leaving.what.owner.as_ref().filter(|_| matches!(leaving.what.how, Departure::Exit | Departure::Raise))?;
    let pid = Some(process.pid);
    let rival = |owner: &Key, when: &str, doing: &str| {
        let (one, other) = timeline.owners.rivals(pid, ender, owner)?;
        let message = format!(
            "The listener from {one} ended the process at {}, {when} the one from {other} {doing}.",
            span(leaving.at)
        );
        Some(Fault::new(message, FIX_EXIT))
    };
    let steps = || timeline.steps_of(process.pid);
    let in_step = || {
        let mut open = steps().filter(|step| step.open);
        open.find_map(|step| rival(step.owner?, "while", &format!("was waiting for {}", step.label())))
    };
    let joined: HashSet<_> = process.joined.iter().collect();
    let in_handler = || {
        let mut working = process.unfinished_handlers().filter(|owner| !joined.contains(owner));
        working.find_map(|owner| rival(owner, "while", "was still running"))
    };
    // A listener in callback style returns at once. Only its timer shows that it had more to do.
    let in_callback = || {
        let drivers: HashSet<_> = steps().filter_map(|step| step.owner).collect();
        let mut waiting =
            leaving.what.waiting.iter().filter(|owner| drivers.contains(owner) && !drivers.contains(ender));
        waiting.find_map(|owner| rival(owner, "while", "was still cleaning up"))
    };
    // A later listener that never got its turn matters only if the clean-up was left to it.
    let never_called = || {
        let signal =
            &process.heard.first().filter(|_| !leaving.what.open.is_empty() && steps().count() == 0)?.what.signal;
        let mut waiting = timeline.owners.standing(pid, signal).map(|owner| &owner.listener.owner);
        waiting.find_map(|owner| rival(owner, "before", "was called").filter(|_| !process.handlers.contains_key(owner)))
    };
    in_step().or_else(in_handler).or_else(in_callback).or_else(never_called)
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
    fn a_listener_that_only_logs_or_is_signal_exit_is_no_owner() {
        assert_eq!(with(&format!(r#"{B},"logs_only":true"#), &[B_IS_CALLED, A_EXITS]), NOTHING);
        assert_eq!(with(&B.replace(r#""b""#, r#""signal-exit""#), &[B_IS_CALLED, A_EXITS]), NOTHING);
    }
}

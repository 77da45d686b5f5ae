//! Hooks start while accepted requests are still running.

use std::collections::{HashMap, HashSet};

use super::{Fault, Finding, Ignored, Rule, Severity};
use crate::journal::{Resource, WorkKind};
use crate::timeline::{Overlaps, Step, Task, Timeline, count, span};

pub(super) const RULE: Rule = Rule { code: "hook-before-drain", severity: Severity::Warning, check };

const FIX: &str = "Close the server and wait for its requests before any clean-up. NestJS calls onModuleDestroy \
                   before it closes the server: drain first and then call app.close(), or move the work to \
                   onApplicationShutdown.";

/// A step with one of these in its name belongs to the drain.
const DRAIN_WORDS: [&str; 11] =
    ["drain", "ready", "readiness", "health", "http", "server", "stream", "socket", "request", "abort", "cancel"];

/// Seen from outside, an answer arrives a little after the app has sent it.
const TRANSIT_SECONDS: f64 = 0.1;

fn check(timeline: &Timeline, _: &[Finding]) -> Vec<Fault> {
    if timeline.incomplete {
        return Vec::new();
    }
    let inside: HashMap<_, _> = timeline.inside.apps().map(|app| (Some(app.pid), requests(&app.tasks))).collect();
    let outside = requests(if inside.is_empty() { &timeline.outside.tasks } else { &[] });
    // A runner's phases are in the order that its author chose.
    let has_runner = timeline.owners.all.iter().any(|owner| owner.listener.runner);
    let (draining, ignored) = (draining_steps(timeline), Ignored::of(timeline));

    let mut early = timeline.steps.iter().enumerate().filter_map(|(position, step)| {
        let request = match inside.get(&step.pid) {
            Some(requests) => requests.at(step.line)?,
            None => outside
                .at(step.line)
                .filter(|request| request.end.is_none_or(|end| end > step.start + TRANSIT_SECONDS))?,
        };
        let excused =
            has_runner || step.closes.is_some() || draining.contains(&position) || may_be_waiting(step, request);
        (!excused && !ignored.covers(RULE.code, Some(step.name()))).then_some((position, step, request))
    });
    let Some((position, step, request)) = early.next() else { return Vec::new() };
    let rest = request.end.map_or_else(|| "never finished".to_owned(), |end| format!("ran until {}", span(end)));
    let mut message = format!(
        "{} started at {}, while {} was running; that request {rest}.",
        step.located(),
        span(step.start),
        request.name
    );
    if let more @ 1.. = early.count() {
        message += &format!(" {} started too early as well.", count(more, "other hook"));
    }
    vec![Fault::new(message, FIX).in_step(timeline, position)]
}

fn requests<'t, 'a>(tasks: &'t [Task<'a>]) -> Overlaps<'t, 'a> {
    Overlaps::of(tasks.iter().filter(|task| task.kind == WorkKind::Request && !task.stream))
}

/// The steps that close a server or a worker, and the steps around those.
fn draining_steps(timeline: &Timeline) -> HashSet<usize> {
    let mut draining = HashSet::new();
    for close in
        timeline.inside.apps().flat_map(|app| &app.closes).filter(|close| close.what.resource != Resource::Client)
    {
        let mut next = timeline.step_with_id(close.pid, close.what.within.as_ref());
        while let Some(step) = next.filter(|&step| draining.insert(step)) {
            next = timeline.steps[step].parent;
        }
    }
    draining
}

/// Whether a step may itself be the wait for the requests, by means that cannot be seen.
fn may_be_waiting(step: &Step, request: &Task) -> bool {
    let outlasts = step.open || request.end.is_some_and(|end| step.end() + TRANSIT_SECONDS >= end);
    // NestJS means this hook for what comes before the server closes.
    let can_be = step.hook.is_none_or(|hook| hook == "beforeApplicationShutdown");
    let name = step.name().to_lowercase();
    can_be && (outlasts || DRAIN_WORDS.iter().any(|word| name.contains(word)))
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    const DONE: &str = r#"2 work "pid":7,"id":1,"state":"done""#;
    const HOOK: &str = r#"1 start "pid":7,"component":"Cache","hook":"onModuleDestroy","id":1"#;
    const END: &str = r#"1.1 end "pid":7,"id":1"#;

    #[test]
    fn a_hook_is_early_only_while_a_request_runs() {
        assert_eq!(found(&[PROBE, BEGIN, REQUEST, HOOK, END, DONE, EXIT]), ["hook-before-drain:Cache"]);
        assert_eq!(found(&[PROBE, BEGIN, REQUEST, DONE, HOOK, END, EXIT]), NOTHING);
        assert_eq!(found(&[PROBE, BEGIN, &format!(r#"{REQUEST},"stream":true"#), HOOK, END, DONE, EXIT]), NOTHING);
        assert_eq!(found(&[PROBE, BEGIN, REQUEST, FULL, HOOK, END, EXIT]), NOTHING);
    }

    #[test]
    fn the_drain_itself_is_not_early() {
        let closes = r#"1 close "pid":7,"resource":"server","within":1"#;
        assert_eq!(found(&[PROBE, BEGIN, REQUEST, HOOK, closes, END, DONE, EXIT]), NOTHING);
        let fails_readiness = r#"1 start "pid":7,"component":"HealthCheck","hook":"beforeApplicationShutdown","id":1"#;
        assert_eq!(found(&[PROBE, BEGIN, REQUEST, fails_readiness, END, DONE, EXIT]), NOTHING);
        let waits = r#"1 start "pid":7,"component":"settle","id":1"#;
        assert_eq!(found(&[PROBE, BEGIN, REQUEST, waits, DONE, r#"2 end "pid":7,"id":1"#, EXIT]), NOTHING);
    }

    #[test]
    fn a_request_in_another_cluster_worker_does_not_count() {
        let other = r#"0 probe "pid":8"#;
        assert_eq!(
            found(&[PROBE, other, BEGIN, REQUEST, &HOOK.replace(":7", ":8"), &END.replace(":7", ":8"), DONE, EXIT]),
            NOTHING
        );
    }

    #[test]
    fn a_rehearsal_s_request_counts_for_steps_that_another_language_wrote() {
        let (start, end) = (r#"1 start "component":"cache""#, r#"1.1 end "component":"cache""#);
        let answered = r#"2 request "id":0,"state":"answered""#;
        assert_eq!(found(&[ASKED, BEGIN, start, end, answered, EXIT]), ["hook-before-drain:cache"]);
        let (hook, in_transit) = (format!(r#"{start},"hook":"flush""#), answered.replacen('2', "1.01", 1));
        assert_eq!(found(&[ASKED, BEGIN, &hook, &in_transit, end, EXIT]), NOTHING);
    }

    #[test]
    fn many_early_hooks_are_one_finding_that_an_ignored_one_does_not_hide() {
        let (second, its_end) = (HOOK.replace("Cache", "Mail").replace(":1", ":2"), END.replace(":1", ":2"));
        let journal = [PROBE, BEGIN, REQUEST, HOOK, END, &second, &its_end, DONE, EXIT];
        assert_eq!(found(&journal), ["hook-before-drain:Cache"]);
        let ignore = r#"0 settings "ignore":[{"code":"hook-before-drain","component":"Cache"}]"#;
        assert_eq!(found(&[&[ignore], &journal[..]].concat()), ["hook-before-drain:Mail"]);
    }
}

//! Hooks start while accepted requests are still running.

use std::collections::{HashMap, HashSet};

use super::Ignored;
use super::prelude::*;
use crate::timeline::Overlaps;

pub(super) const RULE: Rule =
    Rule { code: "hook-before-drain", severity: Severity::Warning, basis: Basis::NotYet, find };

/// Failing readiness or telling a stream to end leaves no trace, so such a step is excused by what it is called:
/// a name that starts or ends with one of these words.
const FIRST_WORDS: [&str; 5] = ["drain", "abort", "cancel", "health", "readiness"];
const LAST_WORDS: [&str; 11] =
    ["drain", "ready", "readiness", "health", "http", "https", "server", "stream", "socket", "websocket", "request"];
/// Seen from outside, an answer arrives a little after the app has sent it.
const TRANSIT_SECONDS: f64 = 0.1;

struct EarlyHook<'t> {
    step: &'t TimedStep<'t>,
    request: &'t WorkItem<'t>,
    others: usize,
}

fn find<'t>(timeline: &'t Timeline<'t>, _: &Earlier) -> Vec<Sighting<'t>> {
    let inside: HashMap<_, _> = timeline.inside.apps().map(|app| (Some(app.pid), requests(&app.work))).collect();
    let outside = requests(if inside.is_empty() { &timeline.outside.work } else { &[] });
    let draining = steps_that_close(timeline, |resource| resource != Resource::Client);
    let releasing = steps_that_close(timeline, |resource| resource == Resource::Client);
    let ignored = Ignored::of(timeline);

    let mut early = timeline.steps.iter().enumerate().filter_map(|(position, step)| {
        let outlasts_transit = |request: &&WorkItem| request.end.is_none_or(|end| end > step.start + TRANSIT_SECONDS);
        let request = match inside.get(&step.pid) {
            Some(requests) => requests.at(step.line)?,
            None => outside.at(step.line).filter(outlasts_transit)?,
        };
        let runtime = timeline.runtime_of(step.pid);
        let may_be_the_drain = step.hook.is_none_or(|hook| runtime.early_hooks.contains(&hook))
            && (outlasts(step, request) || is_named_as_drain(step.name()) && !releasing.contains(&position));
        let is_drain = step.closes.is_some() || draining.contains(&position) || may_be_the_drain;
        let counts = runtime.sees.order_of_hooks && !is_drain && !ignored.covers(RULE.code, Some(step.name()));
        counts.then_some((position, step, request))
    });
    let Some((position, step, request)) = early.next() else { return Vec::new() };
    vec![Sighting::of(EarlyHook { step, request, others: early.count() }).in_step(timeline, position)]
}

fn requests<'t>(work: &'t [WorkItem<'t>]) -> Overlaps<'t, 't> {
    Overlaps::of(work.iter().filter(|item| item.kind == WorkKind::Request && !item.stream))
}

/// The steps that close such a resource, and the steps around those.
fn steps_that_close(timeline: &Timeline, is_wanted: fn(Resource) -> bool) -> HashSet<usize> {
    let mut closers = HashSet::new();
    for close in timeline.inside.apps().flat_map(|app| &app.closes).filter(|close| is_wanted(close.what.resource)) {
        let mut next = timeline.step_with_id(close.pid, close.what.within.as_ref());
        while let Some(step) = next.filter(|&step| closers.insert(step)) {
            next = timeline.steps[step].parent;
        }
    }
    closers
}

/// A step that lasts until the request has ended may be waiting for it.
fn outlasts(step: &TimedStep, request: &WorkItem) -> bool {
    step.open || request.end.is_some_and(|end| step.end() + TRANSIT_SECONDS >= end)
}

fn is_named_as_drain(name: &str) -> bool {
    let mut spaced = String::new();
    let mut after_lower_case = false;
    for letter in name.chars() {
        if letter.is_uppercase() && after_lower_case {
            spaced.push(' ');
        }
        after_lower_case = letter.is_lowercase();
        spaced.push(if letter.is_alphabetic() { letter.to_ascii_lowercase() } else { ' ' });
    }
    let first = spaced.split_whitespace().next().unwrap_or_default();
    let last = spaced.split_whitespace().next_back().unwrap_or_default();
    FIRST_WORDS.contains(&first)
        || LAST_WORDS.iter().any(|noun| last.strip_prefix(noun).is_some_and(|rest| ["", "s"].contains(&rest)))
}

impl Fault for EarlyHook<'_> {
    fn message(&self, _: &Timeline) -> String {
        let Self { step, request, others } = *self;
        let rest = request.end.map_or_else(|| "never finished".to_owned(), |end| format!("ran until {}", span(end)));
        let mut message = format!(
            "{} started at {}, while {} was running; that request {rest}.",
            step.located(),
            span(step.start),
            request.name
        );
        if others > 0 {
            message += &format!(" {} started too early as well.", count(others, "other hook"));
        }
        message
    }

    fn advice(&self) -> Advice {
        Advice::DrainFirst
    }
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
        let [opens, ends] = [REQUEST, DONE].map(|line| format!(r#"{line},"stream":true"#));
        assert_eq!(found(&[PROBE, BEGIN, &opens, HOOK, END, &ends, EXIT]), NOTHING);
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
    fn a_name_excuses_a_step_only_by_whole_words_and_never_against_what_it_did() {
        let named = |name: &str, does: &str| {
            let start = format!(r#"1 start "pid":7,"component":"{name}","id":1"#);
            found(&[PROBE, BEGIN, REQUEST, &start, does, END, DONE, EXIT]).len()
        };
        assert_eq!(["readiness", "end-streams", "closeHTTP", "abortTurns"].map(|name| named(name, "1 alive")), [0; 4]);
        assert_eq!(["httpClient", "alreadySent"].map(|name| named(name, "1 alive")), [1; 2]);
        assert_eq!(named("http", r#"1 close "pid":7,"resource":"client","within":1"#), 1);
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

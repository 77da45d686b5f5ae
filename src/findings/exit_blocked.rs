//! No step is open, and something else keeps the process alive until it is killed.

use super::slow_handlers::slow_handlers;
use super::{Fault, Finding, Rule, Severity, connection_holds_drain, has, loop_blocked, signal_not_forwarded};
use crate::journal::{HolderKind, Moment, WorkState};
use crate::timeline::{Probed, Timeline, clip, count, holders_in_words, list, span};

pub(super) const RULE: Rule = Rule { code: "exit-blocked", severity: Severity::Error, check };

const FIX: &str = "Close or stop it in the shutdown. If it needs no clean-up, let the process end without it: unref() \
                   in Node, a daemon thread elsewhere.";

const FIX_SWALLOWED: &str = "A handler replaces the signal's default action, so it has to stop the app itself: close \
                             the server, finish the clean-up, then exit.";

const FIX_RUNTIME: &str = "Return from main once the runner has finished, and stop each blocking task in a step: a \
                           tokio runtime that is dropped waits for them. Or end with Runtime::shutdown_background.";

/// A process that is killed sooner was not waited for.
const WAITED_SECONDS: f64 = 1.0;

fn check(timeline: &Timeline, earlier: &[Finding]) -> Vec<Fault> {
    let waited = timeline.deadline.is_some() || timeline.was_cut_off() && timeline.duration >= WAITED_SECONDS;
    let causes = [signal_not_forwarded::RULE, loop_blocked::RULE, connection_holds_drain::RULE];
    let explained = causes.iter().any(|cause| has(earlier, cause))
        || timeline.steps.iter().any(|step| step.open)
        || !slow_handlers(timeline).is_empty();
    if !waited || explained || timeline.incomplete {
        return Vec::new();
    }
    if let Some(holding) = timeline.inside.after_runner {
        let (holders, after) = (holders_in_words(holding.holders.iter()), span(timeline.duration));
        let message = format!("Every step had ended, but after {after} the process was still held by {holders}.");
        return vec![Fault::new(message, FIX_RUNTIME)];
    }
    let held = timeline.inside.apps().filter(|app| app.leaving.is_none() && !app.holders().is_empty());
    // A parent that waits for its children is held by whatever holds them.
    let culprit = held.min_by_key(|app| app.holders().iter().any(|holder| holder.kind == HolderKind::Child));
    culprit.map(|app| in_node(timeline, app)).or_else(|| from_outside(timeline)).into_iter().collect()
}

fn in_node(timeline: &Timeline, process: &Probed) -> Fault {
    let (holders, after) = (holders_in_words(process.holders().iter()), span(timeline.duration));
    let message = format!("No clean-up was running, but {holders} kept the process alive for {after}.");
    if !process.closes.is_empty() || process.holders().iter().all(|holder| holder.kind != HolderKind::Server) {
        return Fault::new(message, FIX);
    }
    let listeners = process.handlers.keys().filter_map(|owner| timeline.owners.get(Some(process.pid), owner));
    let listeners = list(listeners.map(|owner| owner.describe()));
    Fault::new(format!("{message} The signal went to {listeners}, and nothing was closed."), FIX_SWALLOWED)
}

fn from_outside(timeline: &Timeline) -> Option<Fault> {
    let survivors = || timeline.outside.processes_at(Moment::Deadline);
    let after = span(timeline.duration);
    let mut ports =
        survivors().filter_map(|seen| Some((&seen.what.name, seen.what.sockets.as_ref()?.listening.first()?)));
    if let Some((name, port)) = ports.next() {
        let message =
            format!("{} was still listening on port {port} after {after}: it swallowed the signal.", clip(name));
        return Some(Fault::new(message, FIX_SWALLOWED));
    }
    if timeline.outside.tasks.iter().any(|task| task.state != WorkState::Done && !task.stream) {
        return None;
    }
    survivors().next()?;
    let names = list(
        survivors().map(|seen| format!("{} ({})", clip(&seen.what.name), count(seen.what.threads as usize, "thread"))),
    );
    let message = format!(
        "No step was open, but after {after} this was still running: {names}. What held it cannot be seen from outside."
    );
    Some(Fault::new(message, format!("Look for a thread, timer, socket or child that outlives the clean-up. {FIX}")))
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    const STOPPING: [&str; 6] = [PROBE, LISTENER, BEGIN, SENT, HEARD, r#"0 handler "pid":7,"owner":1"#];
    const RETURNED: &str = r#"0 handler "pid":7,"owner":1,"done":true"#;
    const THREAD: &str = r#"0.25 holding "pid":7,"holders":[{"kind":"thread","name":"a worker thread","count":1}]"#;

    fn then(lines: &[&str]) -> Vec<String> {
        found(&[&STOPPING[..], lines].concat())
    }

    #[test]
    fn what_holds_the_process_is_named_however_it_is_killed() {
        assert_eq!(then(&[RETURNED, THREAD, DEADLINE, KILLED]), ["exit-blocked"]);
        assert_eq!(then(&[RETURNED, THREAD, KILLED]), ["exit-blocked", "abnormal-exit"]);
        assert_eq!(then(&[RETURNED, THREAD, "5 alive", "5 lost"]), ["exit-blocked"]);
    }

    #[test]
    fn a_handler_that_is_merely_slow_is_a_timeout() {
        assert_eq!(then(&[THREAD, DEADLINE, KILLED]), ["dispose-timeout:signal handler"]);
        let timer = r#"0.25 holding "pid":7,"holders":[{"kind":"timer","name":"a timer","count":1,"owner":1}]"#;
        assert_eq!(then(&[RETURNED, timer, DEADLINE, KILLED]), ["dispose-timeout:signal handler"]);
        assert_eq!(then(&[THREAD, "5 alive", "5 lost"]), ["dispose-unfinished:signal handler"]);
    }

    #[test]
    fn a_process_that_ends_or_may_yet_end_is_not_blocked() {
        assert_eq!(then(&[RETURNED, THREAD, EXIT]), NOTHING);
        assert_eq!(then(&[RETURNED, THREAD, "5 alive"]), NOTHING);
    }

    #[test]
    fn from_outside_a_lone_thread_that_closed_its_listener_is_a_slow_handler() {
        let before = r#"0 process "pid":7,"handles_signal":true,"sockets":{"listening":[80]}"#;
        let ending = |now: &str| {
            found(&[BEGIN, before, SENT, &format!(r#"3 process "pid":7,"when":"deadline",{now}"#), DEADLINE, KILLED])
        };
        assert_eq!(ending(r#""threads":1"#), ["dispose-timeout:signal handler"]);
        assert_eq!(ending(r#""threads":2"#), ["exit-blocked"]);
        assert_eq!(ending(r#""threads":1,"sockets":{"listening":[80]}"#), ["exit-blocked"]);
    }
}

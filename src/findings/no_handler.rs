//! The app dies of the signal's default action.

use super::{Fault, Finding, Rule, Severity, has, signal_not_forwarded};
use crate::journal::{Moment, WorkState, signal_number};
use crate::timeline::{Probed, Timeline, clip, is_passive, span};

pub(super) const RULE: Rule = Rule { code: "no-handler", severity: Severity::Warning, check };

/// The default action takes no longer than this, even on a busy machine.
const AT_ONCE_SECONDS: f64 = 0.25;

fn check(timeline: &Timeline, earlier: &[Finding]) -> Vec<Fault> {
    let Some(signal) = timeline.signal.filter(|_| timeline.exit().is_some() && !timeline.incomplete) else {
        return Vec::new();
    };
    if timeline.was_cut_off() || has(earlier, &signal_not_forwarded::RULE) {
        return Vec::new();
    }
    let message = timeline.inside.apps().find_map(|process| in_node(timeline, process, signal));
    let fix = format!("Handle {}: stop taking work, finish what is running, close resources, then exit.", clip(signal));
    message.or_else(|| from_outside(timeline, signal)).map(|message| Fault::new(message, fix)).into_iter().collect()
}

fn has_status_of(timeline: &Timeline, signal: &str) -> bool {
    signal_number(signal).is_some_and(|number| timeline.exit_code() == Some(128 + number))
}

fn in_node(timeline: &Timeline, process: &Probed, signal: &str) -> Option<String> {
    let pid = Some(process.pid);
    if process.probe.helper || timeline.owners.standing(pid, signal).any(|owner| !owner.is_passive()) {
        return None;
    }
    let died_of_it = match &process.leaving {
        // These libraries stand in for the default action. With nothing open, signal-exit's callbacks are the clean-up.
        Some(leaving) => leaving.what.package.as_deref().is_some_and(is_passive) && !leaving.what.open.is_empty(),
        None => {
            let was_running = pid == timeline.main_pid() || !process.serves.is_empty() || !process.kills.is_empty();
            process.heard.is_empty() && was_running && has_status_of(timeline, signal)
        }
    };
    if !died_of_it {
        return None;
    }
    let mut others = timeline.owners.in_process(pid).filter(|owner| !owner.is_passive());
    let instead =
        others.next().map(|owner| format!(" {} listens for {} only.", owner.describe(), clip(&owner.listener.signal)));
    let (signal, after) = (clip(signal), span(timeline.duration));
    Some(format!("The app has no listener for {signal} and died of it after {after}.{}", instead.unwrap_or_default()))
}

fn from_outside(timeline: &Timeline, signal: &str) -> Option<String> {
    let main =
        timeline.outside.process(Moment::Signal, timeline.main_pid()).filter(|_| has_status_of(timeline, signal))?;
    let mut listening = timeline.outside.processes_at(Moment::Signal).filter(|process| process.what.is_listening());
    // Behind an init or a launcher that passes the signal on, the app is the process that listens.
    let app = if main.what.is_listening() { main } else { listening.next().unwrap_or(main) };
    if timeline.inside.get(app.pid).is_some() {
        return None;
    }
    let (name, signal, after) = (clip(&app.what.name), clip(signal), span(timeline.duration));
    if !app.what.handles_signal {
        return Some(format!("{name} has no handler for {signal} and died of it after {after}."));
    }
    // Node and Go catch the signal even with no handler, and then raise it again. So does an app that has cleaned up.
    let sent = timeline.outside.sent.first()?.at;
    let at_once = timeline.exit()?.signal.is_some() && timeline.duration - sent < AT_ONCE_SECONDS;
    let cut = timeline.outside.tasks.iter().any(|task| !task.stream && task.state != WorkState::Done);
    (at_once && cut && timeline.steps.is_empty()).then(|| {
        format!("{name} died of {signal} after {after}, in the middle of a request: it seems to have no handler.")
    })
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    const DIES: &str = r#"0.01 exit "code":143,"signal":"SIGTERM","supervisor":true"#;

    fn seen(handles: bool) -> String {
        format!(r#"0 process "pid":7,"name":"app","handles_signal":{handles}"#)
    }

    #[test]
    fn dying_of_the_signal_counts_unless_it_is_a_re_raise() {
        assert_eq!(found(&[PROBE, BEGIN, SENT, DIES]), ["no-handler"]);
        assert_eq!(found(&[PROBE, LISTENER, BEGIN, SENT, HEARD, r#"0 leaving "pid":7,"how":"raise""#, DIES]), NOTHING);
    }

    #[test]
    fn a_helper_that_its_parent_stops_is_not_the_app() {
        let helper = [r#"0 probe "pid":8,"helper":true"#, r#"0 serving "pid":8,"resource":"server""#];
        let stops_it = r#"0 kill "pid":7,"target":8,"signal":"SIGTERM""#;
        assert_eq!(found(&[PROBE, LISTENER, helper[0], helper[1], BEGIN, SENT, HEARD, stops_it, DIES]), NOTHING);
    }

    #[test]
    fn from_outside_a_caught_signal_counts_only_if_it_cuts_a_request_at_once() {
        assert_eq!(found(&[BEGIN, &seen(false), SENT, DIES]), ["no-handler"]);
        assert_eq!(found(&[BEGIN, &seen(true), SENT, DIES]), NOTHING);
        assert_eq!(found(&[ASKED, BEGIN, &seen(true), SENT, CUT, DIES]), ["no-handler", "work-abandoned:http"]);
    }

    #[test]
    fn a_status_alone_proves_nothing() {
        assert_eq!(found(&[BEGIN, DIES]), NOTHING);
    }
}

//! The app dies of the signal's default action.

use super::prelude::*;
use super::signal_not_forwarded;
use crate::journal::{Departure, signal_number};
use crate::runtimes::Unhandled;

pub(super) const RULE: Rule = Rule { code: "no-handler", severity: Severity::Warning, basis: Basis::Never, find };

/// The default action takes no longer than this, even on a busy machine.
const AT_ONCE_SECONDS: f64 = 0.25;

enum NoHandler<'t> {
    /// The probe saw no listener for the signal, but perhaps one for another.
    Inside { instead: Option<&'t Owner<'t>> },
    /// The runtime ran its hooks, and none was the app's.
    NoHook,
    /// The kernel's mask shows none.
    InMask { name: &'t str },
    /// Some runtimes catch the signal even with no handler, and then raise it again. So does an app that has cleaned up.
    DiedAtOnce { name: &'t str },
}

fn find<'t>(timeline: &'t Timeline<'t>, earlier: &Earlier) -> Vec<Sighting<'t>> {
    let Some(signal) = timeline.signal else { return Vec::new() };
    if timeline.exit().is_none() || timeline.was_cut_off() || earlier.has(&signal_not_forwarded::RULE) {
        return Vec::new();
    }
    let sighting = timeline.inside.apps().find_map(|process| inside(timeline, process, signal));
    sighting.or_else(|| outside(timeline, signal)).into_iter().collect()
}

fn has_status_of(timeline: &Timeline, signal: &str) -> bool {
    signal_number(signal).is_some_and(|number| timeline.exit_code() == Some(128 + number))
}

fn inside<'t>(timeline: &'t Timeline<'t>, process: &Watched, signal: &str) -> Option<Sighting<'t>> {
    let pid = Some(process.pid);
    // Where the runtime ends the process by itself, a telemetry library's hook does not stand in for the app's.
    let exits_anyway = process.runtime.unhandled == Unhandled::Exits;
    let handles = |owner: &Owner| !(owner.is_passive() || exits_anyway && owner.is_telemetry());
    if process.role != ProcessRole::Main || timeline.owners.standing(pid, signal).any(handles) {
        return None;
    }
    let died_of_it = match &process.leaving {
        Some(leaving) if exits_anyway => {
            return (leaving.what.how == Departure::Raise).then(|| Sighting::of(NoHandler::NoHook).in_process(pid));
        }
        None if exits_anyway && timeline.exit()?.signal.is_none() => false,
        // Such a package stands in for the default action. With nothing open, its callbacks are the clean-up.
        Some(leaving) => {
            process.runtime.is_passive(leaving.what.package.as_deref()) && leaving.what.leaves_something_open()
        }
        None => {
            let was_running = pid == timeline.main_pid() || !process.serves.is_empty() || !process.kills.is_empty();
            process.heard.is_empty() && was_running && has_status_of(timeline, signal)
        }
    };
    let instead = timeline.owners.in_process(pid).find(|owner| !owner.is_passive());
    died_of_it.then(|| Sighting::of(NoHandler::Inside { instead }).in_process(pid))
}

fn outside<'t>(timeline: &'t Timeline<'t>, signal: &str) -> Option<Sighting<'t>> {
    let main = timeline.outside.process(Moment::Signal, timeline.main_pid())?;
    // Behind an init or a launcher that passes the signal on, the app is the process that listens.
    let mut candidates = [main].into_iter().chain(timeline.outside.processes_at(Moment::Signal));
    let app = candidates.find(|process| process.what.is_listening()).unwrap_or(main);
    if !has_status_of(timeline, signal) || timeline.inside.probed(app.pid).is_some() {
        return None;
    }
    let name = clip(&app.what.name);
    if !app.what.handles_signal {
        return Some(Sighting::of(NoHandler::InMask { name }).in_process(app.pid));
    }
    let at_once =
        timeline.exit()?.signal.is_some() && timeline.duration - timeline.outside.sent.first()?.at < AT_ONCE_SECONDS;
    let cut = timeline.requests.unanswered > 0
        || timeline.outside.work.iter().any(|request| !request.stream && request.is_unanswered());
    (at_once && cut && timeline.steps.is_empty())
        .then(|| Sighting::of(NoHandler::DiedAtOnce { name }).in_process(app.pid))
}

impl Fault for NoHandler<'_> {
    fn message(&self, timeline: &Timeline) -> String {
        let signal = the_signal(timeline);
        let after = span(timeline.duration);
        match self {
            Self::Inside { instead } => {
                let instead = instead
                    .map(|owner| format!(" {} listens for {} only.", owner.describe(), clip(&owner.listener.signal)));
                format!(
                    "The app has no listener for {signal} and died of it after {after}.{}",
                    instead.unwrap_or_default()
                )
            }
            Self::NoHook => format!("The app has no shutdown hook, so {signal} ended it after {after}."),
            Self::InMask { name } => format!("{name} has no handler for {signal} and died of it after {after}."),
            Self::DiedAtOnce { name } => {
                format!(
                    "{name} died of {signal} after {after}, in the middle of a request: it seems to have no handler."
                )
            }
        }
    }

    fn advice(&self) -> Advice {
        Advice::AddHandler
    }

    fn advice_detail(&self, timeline: &Timeline) -> String {
        the_signal(timeline).to_owned()
    }
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    const JVM: &str = r#"-1 probe "pid":7,"runtime":"jvm""#;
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
    fn a_runtime_that_exits_by_itself_needs_a_hook_of_the_app_s() {
        let ending = [r#"0 leaving "pid":7,"how":"raise""#, r#"0.01 exit "code":143,"supervisor":true"#];
        let tracing = r#"0 listener "pid":7,"owner":2,"signal":"SIGTERM","package":"io.opentelemetry""#;
        assert_eq!(found(&[JVM, BEGIN, SENT, tracing, HEARD, ending[0], ending[1]]), ["no-handler"]);
        assert_eq!(found(&[JVM, BEGIN, SENT, LISTENER, HEARD, ending[0], ending[1]]), NOTHING);
        assert_eq!(found(&[JVM, BEGIN, SENT, ending[1]]), NOTHING);
    }

    #[test]
    fn a_status_alone_proves_nothing() {
        assert_eq!(found(&[BEGIN, DIES]), NOTHING);
    }
}

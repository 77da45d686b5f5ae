//! A launcher keeps the signal from the app.

use super::{Fault, Finding, Rule, Severity};
use crate::journal::{Moment, Process};
use crate::timeline::{End, Fact, Probed, Timeline, clip, span};

pub(super) const RULE: Rule = Rule { code: "signal-not-forwarded", severity: Severity::Error, check };

const FIX: &str = "Start the app directly, such as `node app.js` in place of `npm start`, or end the script with \
                   `exec`, so that the app itself gets the signal.";

const LAUNCHERS: [&str; 11] = ["sh", "bash", "dash", "ash", "zsh", "ksh", "busybox", "npm", "npx", "pnpm", "yarn"];

/// These always pass a signal on, so an app behind one that has not heard it is blocked.
const INITS: [&str; 5] = ["tini", "tini-static", "docker-init", "dumb-init", "catatonit"];

/// A script that is itself the app waits in these.
const UTILITIES: [&str; 5] = ["sleep", "tail", "tee", "cat", "logger"];

/// An app behind a launcher has had time to hear the signal by then.
const PATIENCE_SECONDS: f64 = 1.0;

fn check(timeline: &Timeline, _: &[Finding]) -> Vec<Fault> {
    let by_terminal = timeline.outside.sent.iter().any(|sent| sent.what.terminal);
    let rescue = timeline.outside.sent.iter().find(|sent| sent.what.rescue);
    let is_unaided = |line| rescue.is_none_or(|rescue| line < rescue.line);
    let reached = |app: &Probed| {
        let first =
            app.heard.first().map(|heard| heard.line).into_iter().chain(app.kills.first().map(|kill| kill.line)).min();
        Some(app.pid) != timeline.main_pid() && first.is_some_and(is_unaided)
    };
    if timeline.end == End::Open || timeline.incomplete || by_terminal || timeline.inside.apps().any(reached) {
        return Vec::new();
    }
    // With no probe, a step is what shows that the app has the signal.
    if timeline.inside.apps().next().is_none() && timeline.steps.iter().any(|step| is_unaided(step.line)) {
        return Vec::new();
    }
    let Some((launcher, is_known)) = launcher(timeline) else { return Vec::new() };
    let seen = timeline.outside.processes.iter().find(|process| is_stranded(timeline, process, is_known));
    let app = seen.map(|process| clip(&process.what.name)).or_else(|| never_heard(timeline).then_some("node"));
    let Some(app) = app else { return Vec::new() };

    let signal = clip(timeline.signal.unwrap_or("the signal"));
    let message = match rescue {
        Some(rescue) => format!(
            "{launcher} died of {signal} without passing it on to {app}. lastgasp signalled the orphan itself, at {}.",
            span(rescue.at)
        ),
        None if timeline.was_cut_off() => {
            format!("{launcher} kept {signal} from {app}, which was still running after {}.", span(timeline.duration))
        }
        // From outside, an app that is still draining looks like one that was never told.
        None if seen.is_some_and(|seen| seen.what.handles_signal && timeline.inside.get(seen.pid).is_none()) => {
            format!(
                "{launcher} ended after {} and left {app} running: it did not pass {signal} on, or did not wait.",
                span(timeline.duration)
            )
        }
        None => format!(
            "{launcher} ended after {} and left {app} running, which {signal} had not reached.",
            span(timeline.duration)
        ),
    };
    vec![Fault::new(message, FIX)]
}

/// The name of the process that was signalled, if it serves nothing itself, and whether it is a known launcher.
fn launcher<'a>(timeline: &Timeline<'a>) -> Option<(&'a str, bool)> {
    if let Some(main) = timeline.inside.get(timeline.main_pid()) {
        return match &main.probe.launcher {
            Some(name) => Some((clip(name), true)),
            None => (main.serves.is_empty() && timeline.steps_of(main.pid).next().is_none())
                .then_some(("The parent process", false)),
        };
    }
    let main = timeline.outside.process(Moment::Signal, timeline.main_pid())?.what;
    let name = clip(&main.name);
    // A script that is run by its own name goes by that name.
    let is_known = is_launcher(main) || name.ends_with(".sh");
    // An init that catches the signal passes it on. `node --run` catches it only to die of it.
    let died_of_it = !main.handles_signal || timeline.outside.sent.iter().any(|sent| sent.what.rescue);
    let kept_it = !INITS.contains(&name) && timeline.inside.apps().any(|app| is_waiting(timeline, app));
    (is_known || (died_of_it || kept_it) && !main.is_listening()).then_some((name, is_known))
}

fn is_launcher(process: &Process) -> bool {
    // BusyBox is many programs.
    let program = process.program.as_deref().filter(|&program| program != "busybox");
    LAUNCHERS.iter().any(|&name| name == process.name || Some(name) == program)
}

fn is_stranded(timeline: &Timeline, seen: &Fact<Process>, behind_known_launcher: bool) -> bool {
    let (process, probed) = (seen.what, timeline.inside.get(seen.pid));
    let is_plumbing = is_launcher(process)
        || UTILITIES.contains(&process.name.as_str())
        || probed.is_some_and(|probed| probed.probe.launcher.is_some());
    let serves = process.is_listening() || probed.is_some_and(|probed| !probed.serves.is_empty());
    if seen.pid == timeline.main_pid() || is_plumbing || !(serves || behind_known_launcher) {
        return false;
    }
    match process.when {
        Moment::Signal => false,
        Moment::Orphaned => true,
        // A busy process may have been signalled and not have noticed.
        Moment::Deadline if process.running && process.handles_signal => false,
        Moment::Deadline | Moment::Leftover => probed.is_some() || serves || !process.handles_signal,
    }
}

/// Whether the probe alone shows it, as when nobody was left to look at the processes.
fn never_heard(timeline: &Timeline) -> bool {
    let was_looked_at = timeline.outside.processes.iter().any(|process| process.what.when != Moment::Signal);
    let had_time = timeline.duration >= PATIENCE_SECONDS || timeline.exit().is_some_and(|exit| !exit.supervisor);
    !was_looked_at && had_time && timeline.inside.apps().any(|app| is_waiting(timeline, app))
}

/// Whether an app still serves, with a listener that the signal has not reached.
fn is_waiting(timeline: &Timeline, app: &Probed) -> bool {
    let listens = timeline.owners.standing(Some(app.pid), timeline.signal.unwrap_or_default()).next().is_some();
    listens && !app.serves.is_empty() && app.heard.is_empty() && app.leaving.is_none()
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    const SHELL: [&str; 2] = [r#"0 process "pid":5,"name":"sh""#, r#"0 sent "pid":5,"signal":"SIGTERM""#];
    const RESCUE: &str = r#"0.1 sent "pid":7,"signal":"SIGTERM","rescue":true"#;
    const DIES: &str = r#"1 exit "code":143,"signal":"SIGTERM","supervisor":true"#;

    fn seen(when: &str, name: &str) -> String {
        format!(r#"0.1 process "pid":7,"when":"{when}","name":"{name}","handles_signal":true"#)
    }

    #[test]
    fn a_shell_that_dies_and_orphans_the_app_is_named() {
        assert_eq!(
            found(&[BEGIN, SHELL[0], SHELL[1], &seen("orphaned", "python3"), RESCUE, DIES]),
            ["signal-not-forwarded"]
        );
        let rescued = [PROBE, BEGIN, SHELL[0], SHELL[1], &seen("orphaned", "node"), RESCUE, HEARD, DIES];
        assert_eq!(found(&rescued), ["signal-not-forwarded"]);
    }

    #[test]
    fn a_script_that_only_sleeps_is_the_app_itself() {
        assert_eq!(found(&[BEGIN, SHELL[0], SHELL[1], &seen("orphaned", "sleep"), RESCUE, DIES]), ["no-handler"]);
    }

    #[test]
    fn a_parent_that_passed_the_signal_on_is_not_named() {
        assert_eq!(found(&[PROBE, BEGIN, SHELL[0], SHELL[1], HEARD, &seen("leftover", "node"), EXIT]), NOTHING);
        assert_eq!(found(&[BEGIN, SHELL[0], SHELL[1], &seen("leftover", "python3"), EXIT]), NOTHING);
    }

    #[test]
    fn an_app_that_never_heard_is_named_once_reports_stop() {
        let waiting =
            [PROBE, LISTENER, r#"0 serving "pid":7,"resource":"server""#, BEGIN, SHELL[0], SHELL[1], "5 alive"];
        assert_eq!(found(&waiting), NOTHING);
        assert_eq!(found(&[&waiting[..], &["5 lost"]].concat()), ["signal-not-forwarded"]);
    }
}

//! A launcher keeps the signal from the app.

use super::prelude::*;
use crate::runtimes::launchers::{self, Launcher};

pub(super) const RULE: Rule =
    Rule { code: "signal-not-forwarded", severity: Severity::Error, basis: Basis::Never, find };

/// An app behind a launcher has had time to hear the signal by then.
const PATIENCE_SECONDS: f64 = 1.0;

struct NotForwarded<'t> {
    launcher: &'t str,
    app: &'t str,
    how: How,
}

enum How {
    /// The launcher died, and we signalled the orphan at this time.
    Rescued(f64),
    Kept,
    /// From outside, an app that is still draining looks like one that was never told.
    LeftPerhapsTold,
    LeftUntold,
}

fn find<'t>(timeline: &'t Timeline<'t>, _: &Earlier) -> Vec<Sighting<'t>> {
    let rescue = timeline.outside.sent.iter().find(|sent| sent.what.rescue);
    if has_reached_the_app(timeline, rescue.map_or(usize::MAX, |rescue| rescue.line)) {
        return Vec::new();
    }
    let Some((launcher, is_known)) = launcher(timeline) else { return Vec::new() };
    let seen = timeline.outside.processes.iter().find(|process| is_stranded(timeline, process, is_known));
    let app = seen.map(|process| clip(&process.what.name)).or_else(|| Some(never_heard(timeline)?.runtime.id));
    let Some(app) = app else { return Vec::new() };

    let may_have_heard =
        seen.is_some_and(|seen| seen.what.handles_signal && timeline.inside.probed(seen.pid).is_none());
    let how = match rescue {
        Some(rescue) => How::Rescued(rescue.at),
        None if timeline.was_cut_off() => How::Kept,
        None if may_have_heard => How::LeftPerhapsTold,
        None => How::LeftUntold,
    };
    vec![Sighting::of(NotForwarded { launcher, app, how })]
}

/// Whether the signal got past the first process before the line at which we passed it on ourselves.
fn has_reached_the_app(timeline: &Timeline, rescue_line: usize) -> bool {
    if timeline.outside.sent.iter().any(|sent| sent.what.terminal) {
        return true;
    }
    // A step is what shows that a process with no probe has the signal.
    if timeline.steps.iter().any(|step| step.line < rescue_line && timeline.inside.probed(step.pid).is_none()) {
        return true;
    }
    timeline.inside.apps().filter(|app| Some(app.pid) != timeline.main_pid()).any(|app| {
        // A worker may introduce itself only after its parent has signalled it.
        let was_told_earlier = app.kills.is_empty() && timeline.inside.signalled.contains(&app.pid);
        let mut lines = app.heard.iter().map(|heard| heard.line).chain(app.kills.iter().map(|kill| kill.line));
        was_told_earlier || lines.any(|line| line < rescue_line)
    })
}

/// The name of the process that was signalled, if it serves nothing itself, and whether it is a known launcher.
fn launcher<'t>(timeline: &Timeline<'t>) -> Option<(&'t str, bool)> {
    if let Some(main) = timeline.inside.probed(timeline.main_pid()) {
        if let ProcessRole::Launcher(name) = main.role {
            return Some((clip(name), true));
        }
        let only_starts = main.serves.is_empty() && timeline.steps_of(main.pid).next().is_none();
        return only_starts.then_some(("The parent process", false));
    }
    let main = timeline.outside.process(Moment::Signal, timeline.main_pid())?.what;
    let kind = classify(main);
    let is_known = matches!(kind, Some(Launcher::Shell | Launcher::Tool(_)));
    // An init that catches the signal passes it on. Some tools catch it only to die of it.
    let died_of_it = !main.handles_signal || timeline.outside.sent.iter().any(|sent| sent.what.rescue);
    let kept_it = kind != Some(Launcher::Relay) && timeline.inside.apps().any(|app| is_waiting(timeline, app));
    (is_known || (died_of_it || kept_it) && !main.is_listening()).then_some((clip(&main.name), is_known))
}

fn classify(process: &Process) -> Option<Launcher> {
    // BusyBox is many programs.
    let program = process.program.as_deref().filter(|&program| program != "busybox");
    launchers::classify(&process.name, None).or_else(|| launchers::classify(program?, None))
}

fn is_stranded(timeline: &Timeline, seen: &Fact<Process>, behind_known_launcher: bool) -> bool {
    let process = seen.what;
    let probed = timeline.inside.probed(seen.pid);
    let is_plumbing = matches!(classify(process), Some(Launcher::Shell | Launcher::Tool(_)))
        || launchers::is_utility(&process.name)
        || probed.is_some_and(|probed| matches!(probed.role, ProcessRole::Launcher(_)));
    let serves = process.is_listening() || probed.is_some_and(|probed| !probed.serves.is_empty());
    if seen.pid == timeline.main_pid() || is_plumbing || !(serves || behind_known_launcher) {
        return false;
    }
    match process.when {
        Moment::Signal | Moment::Unknown => false,
        Moment::Orphaned => true,
        // A busy process may have been signalled and not have noticed.
        Moment::Deadline if process.running && process.handles_signal => false,
        Moment::Deadline | Moment::Leftover => probed.is_some() || serves || !process.handles_signal,
    }
}

/// The app that the probe alone shows to be waiting, as when nobody was left to look at the processes.
fn never_heard<'t>(timeline: &'t Timeline<'t>) -> Option<&'t Watched<'t>> {
    let was_looked_at = timeline.outside.processes.iter().any(|process| process.what.when != Moment::Signal);
    let had_time = timeline.duration >= PATIENCE_SECONDS || timeline.exit().is_some_and(|exit| !exit.supervisor);
    if was_looked_at || !had_time {
        return None;
    }
    timeline.inside.apps().find(|app| Some(app.pid) != timeline.main_pid() && is_waiting(timeline, app))
}

/// Whether an app still serves, with a listener that the signal has not reached.
fn is_waiting(timeline: &Timeline, app: &Watched) -> bool {
    let listens = timeline.owners.standing(Some(app.pid), timeline.signal.unwrap_or_default()).next().is_some();
    listens && !app.serves.is_empty() && app.heard.is_empty() && app.leaving.is_none()
}

impl Fault for NotForwarded<'_> {
    fn message(&self, timeline: &Timeline) -> String {
        let Self { launcher, app, how } = self;
        let signal = the_signal(timeline);
        let after = span(timeline.duration);
        match how {
            How::Rescued(at) => format!(
                "{launcher} died of {signal} without passing it on to {app}. lastgasp signalled the orphan itself, at {}.",
                span(*at)
            ),
            How::Kept => format!("{launcher} kept {signal} from {app}, which was still running after {after}."),
            How::LeftPerhapsTold => {
                format!(
                    "{launcher} ended after {after} and left {app} running. Either it did not pass {signal} on, or it \
                     did not wait."
                )
            }
            How::LeftUntold => {
                format!("{launcher} ended after {after} and left {app} running. {signal} never reached {app}.")
            }
        }
    }

    fn held_the_exit(&self) -> bool {
        true
    }

    fn advice(&self) -> Advice {
        Advice::StartDirectly
    }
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
    fn a_script_that_runs_its_own_steps_is_the_app_whatever_it_has_started() {
        let step = [r#"0 start "component":"db""#, r#"0.1 end "component":"db""#];
        let helper = seen("leftover", "node");
        assert_eq!(found(&[PROBE, BEGIN, SHELL[0], SHELL[1], &helper, EXIT]), ["signal-not-forwarded"]);
        assert_eq!(found(&[PROBE, BEGIN, SHELL[0], SHELL[1], step[0], step[1], &helper, EXIT]), NOTHING);
    }

    #[test]
    fn an_app_that_never_heard_is_named_once_reports_stop() {
        let waiting =
            [PROBE, LISTENER, r#"0 serving "pid":7,"resource":"server""#, BEGIN, SHELL[0], SHELL[1], "5 alive"];
        assert_eq!(found(&waiting), NOTHING);
        assert_eq!(found(&[&waiting[..], &["5 lost"]].concat()), ["signal-not-forwarded"]);
    }
}

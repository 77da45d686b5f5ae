//! The status is neither 0 nor that of the signal sent.

use super::prelude::*;
use super::task_failed;
use crate::journal::{signal_name, signal_number};

pub(super) const RULE: Rule = Rule { code: "abnormal-exit", severity: Severity::Error, basis: Basis::Seen, find };

enum AbnormalExit<'t> {
    AtDeadline {
        deadline: f64,
        code: i32,
    },
    Killed {
        code: i32,
    },
    Ended {
        code: i32,
        leaving: Option<&'t Leaving>,
    },
    /// A cluster's primary or a launcher can end well although a process that served did not.
    Child(&'t Fact<'t, Leaving>),
}

fn find<'t>(timeline: &'t Timeline<'t>, earlier: &Earlier) -> Vec<Sighting<'t>> {
    let sent = timeline.outside.sent.iter().map(|sent| sent.what.signal.as_str());
    let sent = sent.chain([timeline.signal.unwrap_or("SIGTERM")]);
    let abnormal = timeline.exit_code().filter(|&code| !is_normal(code, sent) && !is_a_launchers_own(timeline, code));
    let Some(code) = abnormal else { return failed_children(timeline) };

    let fault = match timeline.deadline {
        // The status is our own doing, and the cause has been named.
        Some(_) if earlier.has_error => return Vec::new(),
        None if code == 1 && earlier.has(&task_failed::RULE) => return Vec::new(),
        Some(deadline) => AbnormalExit::AtDeadline { deadline, code },
        None if timeline.killed() => AbnormalExit::Killed { code },
        None => {
            // A probe may see the call that exits and not its status.
            let mut leavings = timeline.inside.apps().filter_map(|app| Some(app.leaving.as_ref()?.what));
            AbnormalExit::Ended {
                code,
                leaving: leavings
                    .find(|leaving| leaving.code == code || leaving.code == 0 && !leaving.stack.is_empty()),
            }
        }
    };
    vec![Sighting::of(fault)]
}

fn is_normal<'t>(code: i32, signals: impl IntoIterator<Item = &'t str>) -> bool {
    code == 0 || signals.into_iter().filter_map(signal_number).any(|signal| code == 128 + signal)
}

/// A parent chooses the signal for its children.
fn is_normal_for_a_child(code: i32) -> bool {
    is_normal(code, ["SIGTERM", "SIGINT", "SIGQUIT"])
}

/// Some launchers exit with a signal's status of their own choosing when the app ends by a signal.
fn is_a_launchers_own(timeline: &Timeline, code: i32) -> bool {
    let is_launcher =
        timeline.inside.probed(timeline.main_pid()).is_some_and(|main| matches!(main.role, ProcessRole::Launcher(_)));
    let ended_by_signal = |app: &Watched| match &app.leaving {
        Some(leaving) => leaving.what.code != 0 && is_normal_for_a_child(leaving.what.code),
        None => app.heard.is_empty(),
    };
    let exited = timeline.exit().is_some_and(|exit| exit.signal.is_none());
    is_launcher && exited && code == 128 + libc::SIGHUP && timeline.inside.apps().any(ended_by_signal)
}

fn failed_children<'t>(timeline: &'t Timeline<'t>) -> Vec<Sighting<'t>> {
    let children = timeline.inside.apps().filter(|app| !app.serves.is_empty() && Some(app.pid) != timeline.main_pid());
    let failed =
        children.filter_map(|app| app.leaving.as_ref()).filter(|leaving| !is_normal_for_a_child(leaving.what.code));
    failed.map(|leaving| Sighting::of(AbnormalExit::Child(leaving)).in_process(leaving.pid)).collect()
}

impl Fault for AbnormalExit<'_> {
    fn message(&self, timeline: &Timeline) -> String {
        let after = span(timeline.duration);
        match *self {
            Self::AtDeadline { deadline, code } => {
                format!(
                    "The process was still running at the {} deadline and ended with status {code}.",
                    span(deadline)
                )
            }
            Self::Killed { code } => {
                format!("The process was killed (SIGKILL, status {code}) {after} into the shutdown.")
            }
            Self::Ended { code, leaving } => {
                let signal = timeline.exit().and_then(|exit| signal_number(exit.signal.as_ref()?.as_str()));
                let how =
                    signal.map_or_else(|| "exited".to_owned(), |signal| format!("died of {}", signal_name(signal)));
                let cause = match timeline.outside.crash {
                    Some(crash) => format!(" It crashed: {}.{}", quoted(&crash.error), raised_at(&crash.stack)),
                    None => leaving.map(cause).unwrap_or_default(),
                };
                format!("The process {how} with status {code}, {after} into the shutdown.{cause}")
            }
            Self::Child(leaving) => format!(
                "A child process that took requests or jobs exited with status {}, {} into the shutdown.{}",
                leaving.what.code,
                span(leaving.at),
                cause(leaving.what)
            ),
        }
    }

    fn stack(&self, timeline: &Timeline) -> Vec<Frame> {
        match (self, timeline.outside.crash) {
            (Self::Ended { .. }, Some(crash)) => crash.stack.clone(),
            (Self::Ended { leaving: Some(leaving), .. }, None) => leaving.stack.clone(),
            (Self::Child(leaving), _) => leaving.what.stack.clone(),
            _ => Vec::new(),
        }
    }

    fn advice(&self) -> Advice {
        match self {
            Self::AtDeadline { .. } => Advice::TimeTheSteps,
            Self::Killed { .. } => Advice::FitShutdownInGrace,
            Self::Ended { .. } | Self::Child(_) => Advice::ReadTheError,
        }
    }
}

fn cause(leaving: &Leaving) -> String {
    match (&leaving.error, exit_place(leaving)) {
        (Some(error), _) => format!(" An error was not caught: {}.{}", quoted(error), raised_at(&leaving.stack)),
        (None, Some(place)) => format!(" It was ended at {place}."),
        (None, None) => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    #[test]
    fn only_zero_and_the_status_of_the_signal_sent_are_normal() {
        for normal in [r#"1 exit "code":0"#, r#"1 exit "code":143"#, r#"1 exit "signal":"SIGTERM""#, "1 exit"] {
            assert_eq!(found(&[BEGIN, normal]), NOTHING, "{normal}");
        }
        for abnormal in [r#"1 exit "code":1"#, r#"1 exit "code":130"#, r#"1 exit "signal":11"#] {
            assert_eq!(found(&[BEGIN, abnormal]), ["abnormal-exit"], "{abnormal}");
        }
    }

    #[test]
    fn the_supervisor_s_status_overrides_the_one_that_the_app_announced() {
        assert_eq!(found(&[BEGIN, r#"1 exit "code":0"#, r#"2 exit "code":3,"supervisor":true"#]), ["abnormal-exit"]);
    }

    #[test]
    fn a_begin_that_names_no_signal_is_taken_to_mean_sigterm() {
        assert_eq!(found(&[r#"0 begin "v":1,"service":"api""#, r#"1 exit "code":143"#]), NOTHING);
    }

    #[test]
    fn a_child_s_status_counts_only_if_it_served_and_failed() {
        let ends = |role: &str, code: i32| {
            let leaving = format!(r#"1 leaving "pid":8,"how":"exit","code":{code}"#);
            found(&[PROBE, r#"-1 probe "pid":8,"helper":true"#, role, BEGIN, SENT, HEARD, &leaving, EXIT])
        };
        let serves = r#"-1 serving "pid":8,"resource":"server""#;
        assert_eq!(ends(serves, 1), ["abnormal-exit"]);
        assert_eq!([ends(serves, 0), ends(serves, 130), ends("-1 alive", 1)], [NOTHING; 3]);
    }

    #[test]
    fn a_launcher_s_own_status_for_an_app_that_ended_by_the_signal_is_normal() {
        let launcher =
            [r#"-1 probe "pid":5,"runtime":"node","script":"/usr/bin/yarn""#, r#"0 sent "pid":5,"signal":"SIGTERM""#];
        let ends = |code: i32| {
            let leaving = format!(r#"1 leaving "pid":7,"how":"raise","code":{code}"#);
            found(&[launcher[0], PROBE, LISTENER, BEGIN, launcher[1], HEARD, &leaving, r#"1 exit "code":129"#])
        };
        assert_eq!(ends(143), NOTHING);
        assert_eq!(ends(129), ["abnormal-exit"]);
    }
}

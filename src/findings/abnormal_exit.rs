//! The status is neither 0 nor that of the signal sent.

use super::{Fault, Finding, Rule, Severity};
use crate::journal::{Leaving, mask, signal_name, signal_number};
use crate::timeline::{Probed, Timeline, clip, span};

pub(super) const RULE: Rule = Rule { code: "abnormal-exit", severity: Severity::Error, check };

const FIX: &str = "Read the app's last log lines for the error. A shutdown that worked should exit 0.";

fn check(timeline: &Timeline, earlier: &[Finding]) -> Vec<Fault> {
    let sent = timeline.outside.sent.iter().map(|sent| sent.what.signal.as_str());
    let sent = sent.chain([timeline.signal.unwrap_or("SIGTERM")]);
    let Some(code) = timeline.exit_code().filter(|&code| !is_normal(code, sent.clone())) else {
        return behind_a_parent(timeline);
    };
    let after = span(timeline.duration);
    let fault = match timeline.deadline {
        // The status is our own doing, and the cause has been named.
        Some(_) if earlier.iter().any(|finding| finding.severity == Severity::Error) => return Vec::new(),
        Some(deadline) => Fault::new(
            format!("The process was still running at the {} deadline and ended with status {code}.", span(deadline)),
            "Time the shutdown's steps to see which one is slow, or raise the deadline.",
        ),
        None if timeline.killed() => Fault::new(
            format!("The process was killed (SIGKILL, status {code}) {after} into the shutdown."),
            "Make the shutdown fit the platform's grace period, or raise that period. If the kill came sooner, look \
             for an out-of-memory kill.",
        ),
        None => {
            let signal = timeline.exit().and_then(|exit| signal_number(exit.signal.as_ref()?.as_str()));
            let how = signal.map_or_else(|| "exited".to_owned(), |signal| format!("died of {}", signal_name(signal)));
            let leaving =
                timeline.inside.apps().filter_map(|app| app.leaving.as_ref()).find(|leaving| leaving.what.code == code);
            Fault::new(
                format!(
                    "The process {how} with status {code}, {after} into the shutdown.{}",
                    leaving.and_then(|leaving| cause(leaving.what)).unwrap_or_default()
                ),
                FIX,
            )
        }
    };
    vec![fault]
}

fn is_normal<'a>(code: i32, signals: impl Iterator<Item = &'a str>) -> bool {
    code == 0 || signals.filter_map(signal_number).any(|signal| code == 128 + signal)
}

/// A cluster's primary or a launcher can end well although a process that served did not.
fn behind_a_parent(timeline: &Timeline) -> Vec<Fault> {
    let children = timeline.inside.apps().filter(|app| !app.serves.is_empty() && Some(app.pid) != timeline.main_pid());
    let fault = |app: &Probed| {
        let leaving = app.leaving.as_ref()?;
        // Its parent chooses the signal.
        let code =
            Some(leaving.what.code).filter(|&code| !is_normal(code, ["SIGTERM", "SIGINT", "SIGQUIT"].into_iter()))?;
        let (after, cause) = (span(leaving.at), cause(leaving.what).unwrap_or_default());
        Some(Fault::new(
            format!("A child process that served exited with status {code}, {after} into the shutdown.{cause}"),
            FIX,
        ))
    };
    children.filter_map(fault).collect()
}

/// What the probe saw of the ending.
fn cause(leaving: &Leaving) -> Option<String> {
    match &leaving.error {
        Some(error) => Some(format!(" An error was not caught: {}.", mask(error).trim_end_matches('.'))),
        None => Some(format!(" It was ended at {}.", clip(leaving.at.as_deref()?))),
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
}

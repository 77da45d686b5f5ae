//! The status is neither 0 nor that of the signal sent.

use super::{Fault, Finding, Rule, Severity};
use crate::journal::{mask, signal_name, signal_number};
use crate::timeline::{Timeline, clip, span};

pub(super) const RULE: Rule = Rule { code: "abnormal-exit", severity: Severity::Error, check };

fn check(timeline: &Timeline, earlier: &[Finding]) -> Vec<Fault> {
    let Some(code) = timeline.exit_code().filter(|&code| code != 0) else { return Vec::new() };
    let sent = timeline.outside.sent.iter().map(|sent| sent.what.signal.as_str());
    if sent.chain(timeline.signal).filter_map(signal_number).any(|signal| code == 128 + signal) {
        return Vec::new();
    }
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
            Fault::new(
                format!(
                    "The process {how} with status {code}, {after} into the shutdown.{}",
                    cause(timeline, code).unwrap_or_default()
                ),
                "Read the app's last log lines for the error. A shutdown that worked should exit 0.",
            )
        }
    };
    vec![fault]
}

/// What the probe saw of the ending.
fn cause(timeline: &Timeline, code: i32) -> Option<String> {
    let leaving =
        timeline.inside.apps().filter_map(|app| app.leaving.as_ref()).find(|leaving| leaving.what.code == code)?.what;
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
}

//! Delay, deadline and our own time add up to more than the platform allows.

use std::time::Duration;

use super::{Fault, Finding, Rule, Severity};
use crate::journal::Settings;
use crate::timeline::{Timeline, seconds, span};

pub(super) const RULE: Rule = Rule { code: "budget-exceeds-grace", severity: Severity::Warning, check };

/// The longest that lastgasp holds a service's exit to deliver its figures.
pub const LONGEST_HOLD: Duration = Duration::from_millis(1500);

fn check(timeline: &Timeline, _: &[Finding]) -> Vec<Fault> {
    let Some(grace) = timeline.settings.iter().find_map(|settings| settings.grace).map(seconds) else {
        return Vec::new();
    };
    // The supervisor's delay comes before a runner's, and the deadline that falls first ends the process.
    let (mut delay, mut first_deadline) = (0.0, None::<(f64, f64)>);
    for Settings { drain_delay, deadline, .. } in &timeline.settings {
        delay += drain_delay.map_or(0.0, seconds);
        if let Some(deadline) = deadline.map(seconds)
            && first_deadline.is_none_or(|(earlier_delay, earlier)| delay + deadline < earlier_delay + earlier)
        {
            first_deadline = Some((delay, deadline));
        }
    }
    let (delay, deadline) = first_deadline.unwrap_or((delay, 0.0));
    let total = seconds(delay + deadline + LONGEST_HOLD.as_secs_f64());
    if total <= grace {
        return Vec::new();
    }
    let [delay, deadline, hold, total, grace] = [delay, deadline, LONGEST_HOLD.as_secs_f64(), total, grace].map(span);
    vec![Fault::new(
        format!(
            "The drain delay ({delay}), the deadline ({deadline}) and {hold} to report add up to {total}, but the \
             platform kills after {grace}."
        ),
        format!("Raise the platform's grace period to {total} or more, or shorten the delay or the deadline."),
    )]
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    #[test]
    fn the_budget_may_fill_the_grace_period_but_not_pass_it() {
        let with_grace =
            |grace| found(&[&format!(r#"0 settings "drain_delay":5,"deadline":10,"grace":{grace}"#), BEGIN, EXIT]);
        assert_eq!(with_grace("16.5"), NOTHING);
        assert_eq!(with_grace("16.4"), ["budget-exceeds-grace"]);
    }

    #[test]
    fn a_runner_s_deadline_counts_unless_the_supervisor_s_falls_first() {
        let runner = r#"0 settings "deadline":10"#;
        assert_eq!(found(&[r#"0 settings "grace":10"#, runner, BEGIN, EXIT]), ["budget-exceeds-grace"]);
        assert_eq!(found(&[r#"0 settings "grace":10,"deadline":8"#, runner, BEGIN, EXIT]), NOTHING);
    }
}

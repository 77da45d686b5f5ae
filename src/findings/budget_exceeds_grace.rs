//! Delay, deadline and our own time add up to more than the platform allows.

use std::time::Duration;

use super::prelude::*;

pub(super) const RULE: Rule =
    Rule { code: "budget-exceeds-grace", severity: Severity::Warning, basis: Basis::Seen, find };

/// The longest that lastgasp holds a service's exit to deliver its figures.
pub const LONGEST_HOLD: Duration = Duration::from_millis(1500);

#[derive(Clone, Copy)]
struct Budget {
    delay: f64,
    deadline: f64,
    grace: f64,
}

fn find<'t>(timeline: &'t Timeline<'t>, _: &Earlier) -> Vec<Sighting<'t>> {
    let Some(grace) = timeline.settings.iter().find_map(|settings| settings.grace).map(seconds) else {
        return Vec::new();
    };
    // The supervisor's delay comes before a runner's, and the deadline that falls first ends the process.
    let mut delay = 0.0;
    let mut budgets = Vec::new();
    for settings in &timeline.settings {
        delay += settings.drain_delay.map_or(0.0, seconds);
        budgets.extend(settings.deadline.map(|deadline| Budget { delay, deadline: seconds(deadline), grace }));
    }
    let first = budgets.into_iter().min_by(|one, other| one.total().total_cmp(&other.total()));
    let budget = first.unwrap_or(Budget { delay, deadline: 0.0, grace });
    if budget.total() > grace { vec![Sighting::of(budget)] } else { Vec::new() }
}

impl Budget {
    fn total(&self) -> f64 {
        seconds(self.delay + self.deadline + LONGEST_HOLD.as_secs_f64())
    }
}

impl Fault for Budget {
    fn message(&self, _: &Timeline) -> String {
        let [delay, deadline, hold, total, grace] =
            [self.delay, self.deadline, LONGEST_HOLD.as_secs_f64(), self.total(), self.grace].map(span);
        format!(
            "The drain delay ({delay}), the deadline ({deadline}) and {hold} to report add up to {total}, but the \
             platform kills after {grace}."
        )
    }

    fn advice(&self) -> Advice {
        Advice::RaiseGrace
    }

    fn advice_detail(&self, _: &Timeline) -> String {
        span(self.total())
    }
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

//! A step takes over half its timeout, or over 5 s with none.

use std::collections::HashMap;

use super::prelude::*;

pub(super) const RULE: Rule = Rule { code: "slow-dispose", severity: Severity::Warning, basis: Basis::Seen, find };

const SLOW_WITHOUT_TIMEOUT: f64 = 5.0;

struct SlowStep<'t> {
    step: &'t TimedStep<'t>,
    /// The threshold that `--slow` set.
    chosen: Option<f64>,
}

fn find<'t>(timeline: &'t Timeline<'t>, _: &Earlier) -> Vec<Sighting<'t>> {
    let overrides = timeline.settings.iter().flat_map(|settings| &settings.slow);
    let overrides: HashMap<_, _> = overrides.map(|slow| (slow.component.as_deref(), seconds(slow.seconds))).collect();
    let waits = time_in_children(timeline);

    let mut sightings = Vec::new();
    for (position, step) in timeline.steps.iter().enumerate() {
        if !matches!(step.outcome, StepOutcome::Ok | StepOutcome::Error) || step.overran() {
            continue;
        }
        let chosen = overrides.get(&Some(step.component)).or_else(|| overrides.get(&None)).copied();
        let threshold = chosen.or(step.timeout.map(|timeout| timeout / 2.0)).unwrap_or(SLOW_WITHOUT_TIMEOUT);
        // Draining a server or a worker takes as long as its work does.
        let is_drain = chosen.is_none() && matches!(step.closes, Some(Resource::Server | Resource::Worker));
        if !is_drain && seconds(step.duration - waits[position]) > threshold {
            sightings.push(Sighting::of(SlowStep { step, chosen }).in_step(timeline, position));
        }
    }
    sightings
}

impl Fault for SlowStep<'_> {
    fn message(&self, timeline: &Timeline) -> String {
        let step = self.step;
        let measure = match (self.chosen, step.timeout) {
            (Some(chosen), _) => format!("over the {} set by --slow", span(chosen)),
            (None, Some(timeout)) => {
                format!("{:.0}% of its {} timeout", 100.0 * step.duration / timeout, span(timeout))
            }
            (None, None) => "and has no timeout".to_owned(),
        };
        format!(
            "{} took {}, {measure}.{}",
            step.located(),
            span(step.duration),
            Whereabouts::of_step(timeline, step).sentences()
        )
    }

    fn stack(&self, timeline: &Timeline) -> Vec<Frame> {
        Whereabouts::of_step(timeline, self.step).stack()
    }

    fn advice(&self) -> Advice {
        Advice::SpeedUpStep
    }

    fn advice_detail(&self, _: &Timeline) -> String {
        self.step.name().to_owned()
    }
}

/// For each step, how long at least one of its children was running.
fn time_in_children(timeline: &Timeline) -> Vec<f64> {
    let mut waits = vec![0.0; timeline.steps.len()];
    let mut covered_until = vec![0.0_f64; timeline.steps.len()];
    for child in &timeline.steps {
        let Some(parent) = child.parent else { continue };
        waits[parent] += (child.end() - child.start.max(covered_until[parent])).max(0.0);
        covered_until[parent] = covered_until[parent].max(child.end());
    }
    waits
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    fn step(settings: &str, timeout: &str, took: &str) -> Vec<String> {
        let (start, end) = (format!(r#"0 start "component":"db"{timeout}"#), format!(r#"{took} end "component":"db""#));
        found(&[&format!(r#"0 settings "slow":[{settings}]"#), BEGIN, &start, &end, EXIT])
    }

    #[test]
    fn the_threshold_is_half_the_timeout_or_five_seconds() {
        assert_eq!(step("", r#","timeout":0.6"#, "0.3"), NOTHING);
        assert_eq!(step("", r#","timeout":0.6"#, "0.301"), ["slow-dispose:db"]);
        assert_eq!(step("", "", "5"), NOTHING);
        assert_eq!(step("", "", "5.1"), ["slow-dispose:db"]);
    }

    #[test]
    fn slow_overrides_it_and_a_component_s_own_comes_first() {
        assert_eq!(step(r#"{"seconds":0.1}"#, "", "0.2"), ["slow-dispose:db"]);
        assert_eq!(step(r#"{"component":"db","seconds":7},{"seconds":0.1}"#, "", "6"), NOTHING);
        assert_eq!(step(r#"{"component":"other","seconds":7}"#, "", "6"), ["slow-dispose:db"]);
    }

    #[test]
    fn a_step_that_timed_out_is_not_also_slow() {
        assert_eq!(step("", r#","timeout":1"#, "1.2"), ["dispose-timeout:db"]);
    }

    #[test]
    fn a_parent_is_slow_only_by_its_own_time() {
        let tree = |parent_ends: &str| {
            found(&[
                BEGIN,
                r#"0 start "component":"tree","id":1,"timeout":4"#,
                r#"0 start "component":"leaf","id":2,"parent":1,"timeout":2"#,
                r#"1.5 end "id":2"#,
                &format!(r#"{parent_ends} end "id":1"#),
                EXIT,
            ])
        };
        assert_eq!(tree("3"), ["slow-dispose:leaf"]);
        assert_eq!(tree("3.9"), ["slow-dispose:tree", "slow-dispose:leaf"]);
    }

    #[test]
    fn a_parent_without_an_id_is_named_by_its_component() {
        let starts = [r#"0 start "component":"plugins""#, r#"0 start "component":"chat","parent":"plugins""#];
        let ends = [r#"6 end "component":"chat""#, r#"6 end "component":"plugins""#];
        assert_eq!(found(&[&[BEGIN][..], &starts, &ends, &[EXIT]].concat()), ["slow-dispose:chat"]);
    }

    #[test]
    fn a_folded_finding_quotes_its_worst_case_and_covers_every_step() {
        let start = |instance| format!(r#"0 start "component":"db","instance":"{instance}""#);
        let end = r#"end "component":"db""#;
        let found = findings(&[BEGIN, &start("a"), &start("b"), &format!("6 {end}"), &format!("25 {end}")]);
        assert_eq!(found[0].message, "db took 25 s, and has no timeout. That was instance b. 1 more like it.");
        assert_eq!(found[0].steps, [0, 1]);
    }
}

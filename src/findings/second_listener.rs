//! Something besides a runner also handles the stop signal.

use super::prelude::*;

pub(super) const RULE: Rule = Rule { code: "second-listener", severity: Severity::Warning, basis: Basis::Seen, find };

struct SecondListener<'t>(&'t Owner<'t>);

fn find<'t>(timeline: &'t Timeline<'t>, _: &Earlier) -> Vec<Sighting<'t>> {
    // One for SIGINT alone has no part in a shutdown that SIGTERM began.
    let is_for_this_signal = |owner: &&Owner| timeline.signal.is_none_or(|signal| owner.listener.signal == signal);
    let foreign = timeline.owners.all.iter().filter(|owner| owner.listener.foreign).find(is_for_this_signal);
    foreign.map(|owner| Sighting::of(SecondListener(owner)).in_process(owner.pid)).into_iter().collect()
}

impl Fault for SecondListener<'_> {
    fn message(&self, timeline: &Timeline) -> String {
        let Self(other) = self;
        let runner = timeline.owners.in_process(other.pid).find(|owner| owner.listener.runner);
        let place = in_brackets(runner.and_then(|runner| runner.listener.at.as_deref()));
        format!(
            "Something besides the runner{place} also handles {}, and may stop the service out of order.",
            clip(&other.listener.signal)
        )
    }

    fn advice(&self) -> Advice {
        Advice::OneListener
    }
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    #[test]
    fn another_listener_counts_only_for_the_signal_that_came() {
        let beside = |signal: &str| {
            found(&[&format!(r#"0 listener "owner":"other","signal":"{signal}","foreign":true"#), BEGIN, EXIT])
        };
        assert_eq!(beside("SIGTERM"), ["second-listener"]);
        assert_eq!(beside("SIGINT"), NOTHING);
    }
}

//! The exit cuts a telemetry library's flush.

use super::prelude::*;

pub(super) const RULE: Rule =
    Rule { code: "telemetry-unflushed", severity: Severity::Warning, basis: Basis::NotYet, find };

struct Unflushed<'t> {
    package: &'t str,
    leaving: &'t Fact<'t, Leaving>,
}

fn find<'t>(timeline: &'t Timeline<'t>, _: &Earlier) -> Vec<Sighting<'t>> {
    let mut sightings = Vec::new();
    for process in timeline.inside.apps() {
        let Some(leaving) = &process.leaving else { continue };
        let listeners = process.unfinished_handlers().filter_map(|owner| timeline.owners.get(leaving.pid, owner));
        let threads = leaving.what.cut.iter().filter(|thread| thread.role == ThreadRole::Cleanup);
        let mut packages =
            listeners.map(|owner| &owner.listener.package).chain(threads.map(|thread| &thread.package)).flatten();
        if let Some(package) = packages.find(|package| process.runtime.is_telemetry(Some(package))) {
            sightings.push(Sighting::of(Unflushed { package, leaving }).in_process(leaving.pid).about(clip(package)));
        }
    }
    sightings
}

impl Fault for Unflushed<'_> {
    fn message(&self, _: &Timeline) -> String {
        let place = at_exit_place(self.leaving.what);
        format!(
            "The process ended{place} after {}, while {} was still flushing.",
            span(self.leaving.at),
            clip(self.package)
        )
    }

    fn advice(&self) -> Advice {
        Advice::AwaitTelemetry
    }
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    #[test]
    fn a_flush_counts_only_if_it_has_not_ended() {
        let listener = r#"-1 listener "pid":7,"owner":2,"signal":"SIGTERM","package":"dd-trace""#;
        let stopping = [PROBE, LISTENER, listener, BEGIN, HEARD, r#"0 handler "pid":7,"owner":2"#];
        let ending =
            |line| found(&[&stopping[..], &[line, r#"1 leaving "pid":7,"how":"exit","owner":1"#, EXIT]].concat());
        assert_eq!(ending("0 alive"), ["telemetry-unflushed:dd-trace"]);
        assert_eq!(ending(r#"0 handler "pid":7,"owner":2,"done":true"#), NOTHING);
    }
}

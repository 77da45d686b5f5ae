//! A child that the app started is still working after the app has gone.

use super::prelude::*;
use super::signal_not_forwarded;
use crate::journal::Spawned;
use crate::runtimes::launchers;

pub(super) const RULE: Rule = Rule { code: "child-orphaned", severity: Severity::Warning, basis: Basis::Seen, find };

struct Orphan<'t> {
    seen: &'t Fact<'t, Process>,
    spawned: Option<&'t Spawned>,
}

fn find<'t>(timeline: &'t Timeline<'t>, earlier: &Earlier) -> Vec<Sighting<'t>> {
    // What a launcher leaves behind is the app itself, unless a probe saw the app.
    let main = timeline.outside.process(Moment::Signal, timeline.main_pid());
    let is_launcher = main.is_some_and(|main| launchers::classify(&main.what.name, None).is_some());
    if earlier.has(&signal_not_forwarded::RULE) || is_launcher && timeline.inside.apps().next().is_none() {
        return Vec::new();
    }
    let mut sightings = Vec::new();
    // The supervisor stops those that the app leaves as it dies of the signal. Without it they would live on.
    let was_forgotten = |pid| timeline.inside.spawned.contains_key(&pid) && !timeline.inside.signalled.contains(&pid);
    let rescued = timeline.outside.processes_at(Moment::Orphaned).filter(|seen| seen.pid.is_some_and(was_forgotten));
    // An orphan's own children are its business.
    let left = timeline.outside.processes_at(Moment::Leftover);
    let left = left.filter(|seen| seen.what.detached == Some(false) && seen.what.parent.is_none());
    for seen in rescued.chain(left) {
        let spawned = seen.pid.and_then(|pid| timeline.inside.spawned.get(&pid).copied());
        let is_app = timeline.inside.probed(seen.pid).is_some_and(|process| process.role != ProcessRole::Helper);
        let is_plumbing = launchers::is_utility(&seen.what.name) || spawned.is_some_and(|spawned| spawned.internal);
        if seen.what.detached != Some(true) && !is_app && !is_plumbing {
            let name = spawned.and_then(|spawned| spawned.function.as_deref()).unwrap_or(&seen.what.name);
            sightings.push(Sighting::of(Orphan { seen, spawned }).about(clip(name)));
        }
    }
    sightings
}

impl Fault for Orphan<'_> {
    fn message(&self, _: &Timeline) -> String {
        let function = self.spawned.and_then(|spawned| spawned.function.as_deref());
        let runs = function.map(|function| format!(" that runs {}", clip(function))).unwrap_or_default();
        let place = in_brackets(self.spawned.and_then(|spawned| spawned.at.as_deref()));
        format!(
            "The child process {}{runs}{place} was still running after the app had gone.",
            clip(&self.seen.what.name)
        )
    }

    fn advice(&self) -> Advice {
        Advice::StopChildren
    }
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    fn leaving(name: &str, detached: bool, spawned: &str) -> Vec<String> {
        let leftover = format!(r#"1 process "pid":8,"when":"leftover","name":"{name}","detached":{detached}"#);
        found(&[&format!(r#"-1 spawned "pid":7,"child":8{spawned}"#), BEGIN, &leftover, EXIT])
    }

    #[test]
    fn a_child_is_named_by_what_it_runs() {
        assert_eq!(leaving("ffmpeg", false, ""), ["child-orphaned:ffmpeg"]);
        assert_eq!(leaving("app", false, r#","function":"resize""#), ["child-orphaned:resize"]);
    }

    #[test]
    fn a_child_that_the_supervisor_had_to_stop_is_one_unless_the_app_had_signalled_it() {
        let spawned = r#"-1 spawned "pid":7,"child":8,"function":"resize""#;
        let orphaned = r#"1 process "pid":8,"when":"orphaned","name":"app""#;
        assert_eq!(found(&[spawned, BEGIN, orphaned, EXIT]), ["child-orphaned:resize"]);
        assert_eq!(
            found(&[spawned, BEGIN, r#"0 kill "pid":7,"signal":"SIGTERM","target":8"#, orphaned, EXIT]),
            NOTHING
        );
    }

    #[test]
    fn a_daemon_a_sleep_or_the_runtime_s_own_helper_is_none() {
        assert_eq!(
            [leaving("agent", true, ""), leaving("sleep", false, ""), leaving("app", false, r#","internal":true"#)],
            [NOTHING; 3]
        );
    }
}

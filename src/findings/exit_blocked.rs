//! No step is open, and something else keeps the process alive until it is killed.

use super::prelude::*;
use super::slow_handlers::slow_handlers;
use super::{connection_holds_drain, loop_blocked, multiple_owners, signal_not_forwarded};
use crate::journal::Holder;
use crate::runtimes::HandlerModel;

pub(super) const RULE: Rule = Rule { code: "exit-blocked", severity: Severity::Error, basis: Basis::Never, find };

/// A process that is killed sooner was not waited for.
const WAITED_SECONDS: f64 = 1.0;

enum Blocked<'t> {
    Held(&'t Watched<'t>),
    /// Its listeners were called, closed nothing, and a server or the main loop goes on.
    Swallowed(&'t Watched<'t>),
    /// Only its stacks, or the supervisor, show it.
    Outside,
}

fn find<'t>(timeline: &'t Timeline<'t>, earlier: &Earlier) -> Vec<Sighting<'t>> {
    let is_cut_off = timeline.deadline.is_some() || timeline.was_cut_off() && timeline.duration >= WAITED_SECONDS;
    // A process manager may give up on a worker, and then end well itself.
    let was_given_up = |app: &Watched| app.killed_by().is_some_and(|kill| kill.at >= WAITED_SECONDS);
    let is_held =
        |app: &&Watched| app.leaving.is_none() && !app.holders().is_empty() && (is_cut_off || was_given_up(app));
    let waited = is_cut_off || timeline.inside.apps().any(|app| is_held(&app));
    let causes = [signal_not_forwarded::RULE, loop_blocked::RULE, connection_holds_drain::RULE];
    let is_explained = causes.iter().any(|cause| earlier.has(cause))
        || earlier.has(&multiple_owners::RULE) && timeline.runtime.handlers == HandlerModel::LastWins
        || timeline.steps.iter().any(|step| step.open)
        || !slow_handlers(timeline).is_empty();
    if !waited || is_explained {
        return Vec::new();
    }

    // A process that waits for a request or job is not blocked. If it is cut off there, work-abandoned says so.
    let inside =
        timeline.inside.apps_and_runners().flat_map(|app| &app.work).filter(|work| work.state == WorkState::Running);
    let outside = timeline.outside.work.iter().filter(|request| request.is_unanswered());
    let is_draining = inside.chain(outside).any(|work| !work.stream);

    let is_held_by = |process: &Watched, kind| process.holders().iter().any(|holder| holder.kind == kind);
    let goes_on = |holder: &Holder| holder.kind == HolderKind::Server || holder.form.as_deref() == Some("main");
    let held = timeline.inside.apps_and_runners().filter(is_held);
    // A parent that waits for its children is held by whatever holds them.
    let fault = match held.min_by_key(|app| is_held_by(app, HolderKind::Child)) {
        Some(process) if process.closes.is_empty() && process.holders().iter().any(goes_on) => {
            Blocked::Swallowed(process)
        }
        _ if is_draining => return Vec::new(),
        Some(process) => Blocked::Held(process),
        None if timeline.outside.processes_at(Moment::Deadline).next().is_some() => Blocked::Outside,
        None if !Whereabouts::of_service(timeline).is_empty() => Blocked::Outside,
        None => return Vec::new(),
    };
    let pid = if let Blocked::Held(process) | Blocked::Swallowed(process) = fault { Some(process.pid) } else { None };
    vec![Sighting::of(fault).in_process(pid)]
}

impl Blocked<'_> {
    fn whereabouts<'t>(&self, timeline: &Timeline<'t>) -> Whereabouts<'t> {
        match self {
            Self::Swallowed(process) if process.holders().iter().any(|holder| holder.kind == HolderKind::Server) => {
                Whereabouts::default()
            }
            Self::Swallowed(process) => {
                let threads = timeline.threads.in_process(Some(process.pid)).into_iter();
                Whereabouts::of_others(threads.filter(|thread| thread.role == ThreadRole::Main))
            }
            Self::Held(process) if process.holders().iter().any(|holder| holder.kind != HolderKind::Child) => {
                let threads = timeline.threads.in_process(Some(process.pid)).into_iter();
                Whereabouts::of_others(threads.filter(|thread| thread.role <= ThreadRole::Foreground))
            }
            Self::Held(_) | Self::Outside => Whereabouts::of_service(timeline),
        }
    }
}

impl Fault for Blocked<'_> {
    fn message(&self, timeline: &Timeline) -> String {
        let after = span(timeline.duration);
        let place = self.whereabouts(timeline).sentences();
        let held = |process: &Watched| {
            let holders = holders_in_words(process.holders().iter());
            format!("No clean-up was running, but {holders} kept the process alive for {after}.{place}")
        };
        match self {
            Self::Held(process) => held(process),
            Self::Swallowed(process) => {
                let listeners =
                    process.handlers.keys().filter_map(|owner| timeline.owners.get(Some(process.pid), owner));
                let listeners = list(listeners.map(|owner| owner.describe()));
                format!("{} The signal went to {listeners}, and nothing was closed.", held(process))
            }
            Self::Outside if timeline.outside.processes_at(Moment::Deadline).next().is_none() => {
                format!("The process was still running after {after}.{place}")
            }
            Self::Outside => {
                let survivors = list(timeline.outside.processes_at(Moment::Deadline).map(|seen| survivor(seen.what)));
                format!("No step was running, but after {after} this was still alive: {survivors}.{place}")
            }
        }
    }

    fn stack(&self, timeline: &Timeline) -> Vec<Frame> {
        self.whereabouts(timeline).stack()
    }

    fn held_the_exit(&self) -> bool {
        true
    }

    fn advice(&self) -> Advice {
        if matches!(self, Self::Swallowed(_)) { Advice::StopInHandler } else { Advice::ReleaseHolder }
    }
}

fn survivor(process: &Process) -> String {
    let port = process.sockets.as_ref().and_then(|sockets| sockets.listening.first());
    let listening = port.map(|port| format!(", still listening on port {port}")).unwrap_or_default();
    format!("{} ({}{listening})", clip(&process.name), count(process.threads as usize, "thread"))
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    const STOPPING: [&str; 6] = [PROBE, LISTENER, BEGIN, SENT, HEARD, r#"0 handler "pid":7,"owner":1"#];
    const RETURNED: &str = r#"0 handler "pid":7,"owner":1,"done":true"#;
    const THREAD: &str = r#"0.25 holding "pid":7,"holders":[{"kind":"thread","count":1}]"#;

    fn then(lines: &[&str]) -> Vec<String> {
        found(&[&STOPPING[..], lines].concat())
    }

    #[test]
    fn what_holds_the_process_is_named_however_it_is_killed() {
        assert_eq!(then(&[RETURNED, THREAD, DEADLINE, KILLED]), ["exit-blocked"]);
        assert_eq!(then(&[RETURNED, THREAD, KILLED]), ["exit-blocked", "abnormal-exit"]);
        assert_eq!(then(&[RETURNED, THREAD, "5 alive", "5 lost"]), ["exit-blocked"]);
    }

    #[test]
    fn a_worker_that_its_parent_gives_up_on_is_named_unless_the_kill_came_at_once() {
        let kill = |at| format!(r#"{at} kill "pid":6,"signal":"SIGKILL","target":7"#);
        assert_eq!(then(&[RETURNED, THREAD, &kill(5.0), EXIT]), ["exit-blocked"]);
        assert_eq!(then(&[RETURNED, THREAD, &kill(0.5), EXIT]), NOTHING);
    }

    #[test]
    fn a_handler_is_a_timeout_only_until_it_has_returned() {
        assert_eq!(then(&[THREAD, DEADLINE, KILLED]), ["dispose-timeout:signal handler"]);
        let timer = r#"0.25 holding "pid":7,"holders":[{"kind":"timer","count":1,"owner":1}]"#;
        assert_eq!(then(&[RETURNED, timer, DEADLINE, KILLED]), ["exit-blocked"]);
        assert_eq!(then(&[THREAD, "5 alive", "5 lost"]), ["dispose-unfinished:signal handler"]);
    }

    #[test]
    fn a_process_that_ends_or_may_yet_end_is_not_blocked() {
        assert_eq!(then(&[RETURNED, THREAD, EXIT]), NOTHING);
        assert_eq!(then(&[RETURNED, THREAD, "5 alive"]), NOTHING);
    }

    #[test]
    fn from_outside_a_lone_thread_that_closed_its_listener_is_a_slow_handler() {
        let before = r#"0 process "pid":7,"handles_signal":true,"sockets":{"listening":[80]}"#;
        let ending = |now: &str| {
            found(&[BEGIN, before, SENT, &format!(r#"3 process "pid":7,"when":"deadline",{now}"#), DEADLINE, KILLED])
        };
        assert_eq!(ending(r#""threads":1"#), ["dispose-timeout:signal handler"]);
        assert_eq!(ending(r#""threads":2"#), ["exit-blocked"]);
        assert_eq!(ending(r#""threads":1,"sockets":{"listening":[80]}"#), ["exit-blocked"]);
    }

    #[test]
    fn a_process_that_is_lost_is_named_by_its_last_stacks() {
        let stacks =
            r#"1 stacks "pid":7,"source":"kernel","threads":[{"name":"app","call":"read","target":"10.0.0.5:5432"}]"#;
        let message = findings(&[BEGIN, SENT, stacks, "5 lost"]).remove(0).message;
        assert_eq!(
            message,
            "The process was still running after 5 s. The thread app was waiting in read on 10.0.0.5:5432."
        );
        assert_eq!(found(&[BEGIN, SENT, stacks, EXIT]), NOTHING);
    }
}

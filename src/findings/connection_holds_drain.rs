//! The listener is closed, and an idle or streaming connection holds up the exit.

use super::prelude::*;
use crate::journal::{Departure, Holder, Holding};

pub(super) const RULE: Rule =
    Rule { code: "connection-holds-drain", severity: Severity::Error, basis: Basis::NotYet, find };

/// Servers drop an idle connection by themselves after 5 or 6 s. A wait that ends so is a note, not a fault.
const TOO_LONG_SECONDS: f64 = 8.0;
/// A connection that was held for less may just have been on its way out.
const HELD_SECONDS: f64 = 1.0;

enum HeldDrain<'t> {
    Inside(Hold<'t>, Until),
    Outside { process: &'t Fact<'t, Process>, port: u16, connections: usize },
}

enum Until {
    Deadline,
    Killed,
    GaveUp,
    Released,
}

/// The last stretch of time in which only connections stood between a closed server and its end.
pub(super) struct Hold<'t> {
    holders: &'t [Holder],
    pub seconds: f64,
    to_the_end: bool,
}

fn find<'t>(timeline: &'t Timeline<'t>, _: &Earlier) -> Vec<Sighting<'t>> {
    let inside =
        timeline.inside.apps().filter_map(|app| Some(Sighting::of(inside(timeline, app)?).in_process(app.pid)));
    let busy = unanswered_at_deadline(timeline).filter(|request| !request.stream).count();
    let unprobed =
        timeline.outside.processes_at(Moment::Deadline).filter(|seen| timeline.inside.probed(seen.pid).is_none());
    let outside = unprobed.filter_map(|seen| Some(Sighting::of(outside(timeline, seen, busy)?).in_process(seen.pid)));
    inside.chain(outside).collect()
}

fn unanswered_at_deadline<'t>(timeline: &'t Timeline<'t>) -> impl Iterator<Item = &'t WorkItem<'t>> {
    let unanswered = timeline.outside.work.iter().filter(|request| request.is_unanswered());
    unanswered.filter(|request| request.end.is_none_or(|end| end >= timeline.deadline.unwrap_or(0.0)))
}

fn is_connection(holder: &&Holder) -> bool {
    holder.kind == HolderKind::Connection
}

impl<'t> Hold<'t> {
    pub(super) fn of(timeline: &Timeline, process: &Watched<'t>) -> Option<Self> {
        let is_held = |holding: &Fact<Holding>| holding.what.holders.iter().any(|holder| is_connection(&holder));
        let last = process.holdings.iter().rposition(is_held)?;
        let first = process.holdings[..last].iter().rposition(|holding| !is_held(holding)).map_or(0, |free| free + 1);

        let drains = || timeline.steps_of(process.pid).filter(|step| step.closes == Some(Resource::Server));
        let to_the_end = drains().any(|step| step.open) && last + 1 == process.holdings.len();
        let drained = drains().map(|step| step.end()).reduce(f64::max)?;
        let until = process.holdings.get(last + 1).map_or(drained, |free| free.at.min(drained));
        let requests = process.work.iter().filter(|work| !work.stream).map(|work| work.end.unwrap_or(until));
        let since = requests.fold(process.holdings[first].at, f64::max);
        Some(Self { holders: &process.holdings[last].what.holders, seconds: (until - since).max(0.0), to_the_end })
    }

    pub(super) fn connections(&self) -> String {
        holders_in_words(self.holders.iter().filter(is_connection))
    }

    /// Whether it is worth a word, but ended in time.
    pub(super) fn is_brief(&self) -> bool {
        !self.to_the_end && (HELD_SECONDS..TOO_LONG_SECONDS).contains(&self.seconds)
    }
}

fn inside<'t>(timeline: &Timeline, process: &Watched<'t>) -> Option<HeldDrain<'t>> {
    let hold = Hold::of(timeline, process)?;
    let lasted = hold.to_the_end && hold.seconds >= HELD_SECONDS;
    let until = match process.leaving.as_ref().map(|leaving| leaving.what) {
        None if hold.to_the_end && timeline.deadline.is_some() => Until::Deadline,
        None if lasted && (timeline.was_cut_off() || process.killed_by().is_some()) => Until::Killed,
        Some(Leaving { how: Departure::Exit, code: 1..128, .. }) if lasted => Until::GaveUp,
        _ if hold.seconds >= TOO_LONG_SECONDS => Until::Released,
        _ => return None,
    };
    Some(HeldDrain::Inside(hold, until))
}

fn outside<'t>(timeline: &Timeline, process: &'t Fact<'t, Process>, busy: usize) -> Option<HeldDrain<'t>> {
    let before = timeline.outside.process(Moment::Signal, process.pid)?.what.sockets.as_ref()?;
    let now = process.what.sockets.as_ref()?;
    let is_draining = |port: &&u16| !now.listening.contains(port) && now.connected.contains(port);
    let port = *before.listening.iter().take(16).find(is_draining)?;
    let connections = now.connected.iter().filter(|&&connected| connected == port).count().saturating_sub(busy);
    (connections > 0).then_some(HeldDrain::Outside { process, port, connections })
}

impl Fault for HeldDrain<'_> {
    fn message(&self, timeline: &Timeline) -> String {
        let message = match self {
            Self::Inside(hold, until) => {
                let wait = if hold.seconds > 0.0 { format!(" for {}", span(hold.seconds)) } else { String::new() };
                let until = match until {
                    Until::Deadline => ", until the deadline",
                    Until::Killed => ", until the process was killed",
                    Until::GaveUp => ", until the app gave up",
                    Until::Released => "",
                };
                format!(
                    "The server had stopped listening, but {} kept it from closing{wait}{until}.",
                    hold.connections()
                )
            }
            Self::Outside { process, port, connections } => format!(
                "{} had stopped listening on port {port}, but still held {} at the deadline, after {}.",
                clip(&process.what.name),
                count(*connections, "idle or streaming connection"),
                span(process.at)
            ),
        };
        match unanswered_at_deadline(timeline).find(|request| request.stream && !message.contains(request.name)) {
            Some(stream) => format!("{message} {} was streaming.", stream.name),
            None => message,
        }
    }

    fn held_the_exit(&self) -> bool {
        !matches!(self, Self::Inside(_, Until::Released))
    }

    fn advice(&self) -> Advice {
        Advice::EndConnections
    }
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    const CLOSING: [&str; 5] = [
        PROBE,
        BEGIN,
        HEARD,
        r#"0 start "pid":7,"component":"http","hook":"close","id":1"#,
        r#"0 close "pid":7,"resource":"server","step":1"#,
    ];
    const HELD: &str = r#"0.25 holding "pid":7,"holders":[{"kind":"connection","form":"idle","count":1}]"#;

    fn after_closing(lines: &[&str]) -> Vec<String> {
        found(&[&CLOSING[..], lines].concat())
    }

    #[test]
    fn a_connection_that_is_held_to_the_deadline_is_the_one_cause() {
        assert_eq!(after_closing(&[HELD, DEADLINE, KILLED]), ["connection-holds-drain"]);
    }

    #[test]
    fn a_wait_that_ends_counts_only_if_it_is_longer_than_a_server_s_own_limit() {
        assert_eq!(after_closing(&[HELD, r#"6 end "pid":7,"id":1"#, EXIT]), NOTHING);
        assert_eq!(after_closing(&[HELD, r#"8.5 end "pid":7,"id":1"#, EXIT]), ["connection-holds-drain"]);
    }

    #[test]
    fn waiting_for_a_request_is_the_drain_s_job() {
        let done = r#"8.4 work "pid":7,"id":1,"state":"done""#;
        assert_eq!(after_closing(&[REQUEST, HELD, done, r#"8.5 end "pid":7,"id":1"#, EXIT]), NOTHING);
        assert_eq!(after_closing(&[REQUEST, DEADLINE, KILLED]), ["dispose-timeout:http", "work-abandoned:http"]);
    }

    #[test]
    fn an_exit_that_does_not_wait_for_the_connection_is_not_held() {
        assert_eq!(after_closing(&[HELD, r#"2 leaving "pid":7,"how":"exit""#, r#"2 exit "code":0"#]), NOTHING);
    }

    #[test]
    fn from_outside_a_connection_counts_unless_its_request_is_running() {
        let before = r#"0 process "pid":7,"handles_signal":true,"sockets":{"listening":[80],"connected":[80]}"#;
        let after = r#"3 process "pid":7,"when":"deadline","handles_signal":true,"sockets":{"connected":[80]}"#;
        assert_eq!(found(&[BEGIN, before, SENT, after, DEADLINE, KILLED]), ["connection-holds-drain"]);
        assert_eq!(found(&[ASKED, BEGIN, before, SENT, after, DEADLINE, KILLED]), ["work-abandoned:http"]);
    }
}

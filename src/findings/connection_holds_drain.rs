//! The listener is closed, and an idle or streaming connection holds up the exit.

use super::{Fault, Finding, Rule, Severity};
use crate::journal::{Departure, HolderKind, Holding, Moment, Process, Resource, WorkState};
use crate::timeline::{Fact, Probed, Timeline, clip, count, holders_in_words, span};

pub(super) const RULE: Rule = Rule { code: "connection-holds-drain", severity: Severity::Error, check };

const FIX: &str = "After closing the listener, end every stream and WebSocket, and close each connection as it goes \
                   idle: answer with `Connection: close`, or in Node call server.closeIdleConnections() until the \
                   server has closed.";

/// Node drops an idle connection by itself after 5 or 6 s. A wait that ends so is a note, not a fault.
const TOO_LONG_SECONDS: f64 = 8.0;

/// A connection that was held for less may just have been on its way out.
const HELD_SECONDS: f64 = 1.0;

fn check(timeline: &Timeline, _: &[Finding]) -> Vec<Fault> {
    let inside =
        timeline.inside.apps().filter(|_| !timeline.incomplete).filter_map(|process| in_node(timeline, process));
    let unprobed =
        timeline.outside.processes_at(Moment::Deadline).filter(|seen| timeline.inside.get(seen.pid).is_none());
    let running = timeline.outside.tasks.iter().filter(|task| task.state != WorkState::Done);
    let (streams, busy): (Vec<_>, Vec<_>) = running
        .filter(|task| task.end.is_none_or(|end| end >= timeline.deadline.unwrap_or(0.0)))
        .partition(|task| task.stream);
    let stream = streams.first().map(|task| format!(" {} was streaming.", task.name)).unwrap_or_default();
    let outside = unprobed.filter_map(|seen| from_outside(timeline, seen, busy.len()));
    inside.chain(outside).map(|message| Fault::new(message + &stream, FIX)).collect()
}

/// The last stretch of time in which only connections stood between a closed server and its end.
pub(super) struct Hold {
    pub(super) connections: String,
    pub(super) seconds: f64,
    to_the_end: bool,
}

impl Hold {
    pub(super) fn of(timeline: &Timeline, process: &Probed) -> Option<Self> {
        let is_held =
            |holding: &Fact<Holding>| holding.what.holders.iter().any(|holder| holder.kind == HolderKind::Connection);
        let last = process.holdings.iter().rposition(is_held)?;
        let first = process.holdings[..last].iter().rposition(|holding| !is_held(holding)).map_or(0, |free| free + 1);
        let drains = || timeline.steps_of(process.pid).filter(|step| step.closes == Some(Resource::Server));
        let to_the_end = drains().any(|step| step.open) && last + 1 == process.holdings.len();
        let drained = drains().map(|step| step.end()).reduce(f64::max)?;
        let until = process.holdings.get(last + 1).map_or(drained, |free| free.at.min(drained));
        let requests = process.tasks.iter().filter(|task| !task.stream).map(|task| task.end.unwrap_or(until));
        let since = requests.fold(process.holdings[first].at, f64::max);
        let holders = process.holdings[last].what.holders.iter().filter(|holder| holder.kind == HolderKind::Connection);
        Some(Self { connections: holders_in_words(holders), seconds: (until - since).max(0.0), to_the_end })
    }

    /// Whether it is worth a word, but ended in time.
    pub(super) fn is_brief(&self) -> bool {
        self.is_noticeable() && !self.to_the_end && self.seconds < TOO_LONG_SECONDS
    }

    fn is_noticeable(&self) -> bool {
        self.seconds >= HELD_SECONDS
    }
}

fn in_node(timeline: &Timeline, process: &Probed) -> Option<String> {
    let hold = Hold::of(timeline, process)?;
    let (connections, seconds) = (&hold.connections, span(hold.seconds));
    let gave_up = process
        .leaving
        .as_ref()
        .map(|leaving| leaving.what.how == Departure::Exit && (1..128).contains(&leaving.what.code));
    let ending = match gave_up {
        None if hold.to_the_end && timeline.deadline.is_some() => ", until the deadline",
        None if hold.to_the_end && timeline.was_cut_off() && hold.is_noticeable() => ", until the process was killed",
        Some(true) if hold.to_the_end && hold.is_noticeable() => ", until the app gave up",
        _ if hold.seconds >= TOO_LONG_SECONDS => "",
        _ => return None,
    };
    let wait = if hold.seconds > 0.0 { format!(" for {seconds}") } else { String::new() };
    Some(format!("The server had stopped listening, but {connections} kept it from closing{wait}{ending}."))
}

fn from_outside(timeline: &Timeline, seen: &Fact<Process>, busy: usize) -> Option<String> {
    let before = timeline.outside.process(Moment::Signal, seen.pid)?.what.sockets.as_ref()?;
    let now = seen.what.sockets.as_ref()?;
    let port =
        before.listening.iter().take(16).find(|port| !now.listening.contains(port) && now.connected.contains(port))?;
    let held = now
        .connected
        .iter()
        .filter(|&connected| connected == port)
        .count()
        .checked_sub(busy)
        .filter(|&held| held > 0)?;
    let (name, held, after) = (clip(&seen.what.name), count(held, "idle or streaming connection"), span(seen.at));
    Some(format!("{name} had stopped listening on port {port}, but still held {held} at the deadline, after {after}."))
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
    const HELD: &str =
        r#"0.25 holding "pid":7,"holders":[{"kind":"connection","name":"an idle connection","count":1}]"#;

    fn after_closing(lines: &[&str]) -> Vec<String> {
        found(&[&CLOSING[..], lines].concat())
    }

    #[test]
    fn a_connection_that_is_held_to_the_deadline_is_the_one_cause() {
        assert_eq!(after_closing(&[HELD, DEADLINE, KILLED]), ["connection-holds-drain"]);
    }

    #[test]
    fn a_wait_that_ends_counts_only_if_it_is_longer_than_node_s_own_limit() {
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

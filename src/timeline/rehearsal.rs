//! The work that `check` gave the app: its requests, its load and its exercises.

use std::collections::BTreeMap;

use super::{Fact, WorkItem, clip};
use crate::journal::{Event, Exercise, Load, Request, RequestState, WorkState};

/// A request that is lost sooner than this after it was sent may have crossed the close of its connection.
const CROSSING_SECONDS: f64 = 0.025;

/// The same for one that lay unread, as a busy server takes a while to get from its last read to the close.
const UNREAD_CROSSING_SECONDS: f64 = 0.1;

/// An app that answers this quickly would have answered any request that it had begun on.
const INSTANT_SECONDS: f64 = 0.002;

/// The methods that a load balancer sends again, to another instance, when a connection closes under them.
const RETRIED_METHODS: [&str; 5] = ["GET ", "HEAD ", "OPTIONS ", "PUT ", "DELETE "];

#[derive(Debug, Default)]
pub struct Rehearsal<'a> {
    /// The requests that ended before the signal.
    pub settled: Vec<WorkItem<'a>>,
    /// The load's requests that a load balancer would have sent elsewhere.
    pub retried: Vec<WorkItem<'a>>,
    pub loads: Vec<&'a Load>,
    pub exercises: Vec<Exercised<'a>>,
}

/// One `--exercise`.
#[derive(Debug)]
pub struct Exercised<'a> {
    pub program: &'a str,
    pub start: f64,
    /// When it ended, and with what status.
    pub end: Option<(f64, i32)>,
    pub was_in_flight: bool,
}

impl Exercised<'_> {
    pub fn has_succeeded(&self) -> bool {
        matches!(self.end, Some((_, 0)))
    }
}

impl<'a> Rehearsal<'a> {
    /// Also gives the requests that were in flight at or after line `begin`.
    pub(super) fn of(facts: &[Fact<'a, Event>], begin: usize) -> (Self, Vec<WorkItem<'a>>) {
        let mut rehearsal = Self::default();
        let mut requests = BTreeMap::new();
        let mut exercises = BTreeMap::new();
        for fact in facts {
            match fact.what {
                Event::Request(Request { id, state: RequestState::Withdrawn, .. }) => _ = requests.remove(id),
                Event::Request(request) => {
                    let fact = fact.of(request);
                    requests.entry(request.id).or_insert_with(|| WorkItem::of_request(&fact, begin)).follow(&fact);
                }
                Event::Load(load) => rehearsal.loads.push(load),
                Event::Exercise(Exercise { id, program, code }) => {
                    let started = Exercised { program: clip(program), start: fact.at, end: None, was_in_flight: true };
                    let exercise = exercises.entry(id).or_insert(started);
                    exercise.end = code.map(|code| (fact.at, code));
                    exercise.was_in_flight = code.is_none() || fact.line > begin;
                }
                _ => {}
            }
        }
        rehearsal.exercises = exercises.into_values().collect();
        for load in rehearsal.loads.iter().filter(|load| load.quickest.is_some_and(|time| time < INSTANT_SECONDS)) {
            for request in requests.values_mut().filter(|request| request.name == load.name) {
                request.seems_unread = true;
            }
        }
        let (mut in_flight, settled) = requests.into_values().partition(|request| request.last_line > begin);
        rehearsal.settled = settled;
        rehearsal.retried = rehearsal.take_retried(&mut in_flight);
        (rehearsal, in_flight)
    }

    /// Any server that closes an idle connection may meet a request that is on its way, and HTTP has clients retry it.
    /// One sweep of the idle connections may catch many unread. Otherwise, more than a few are no chance.
    fn take_retried(&self, requests: &mut Vec<WorkItem<'a>>) -> Vec<WorkItem<'a>> {
        let is_retried = |request: &WorkItem| {
            request.has_crossed_a_close() && RETRIED_METHODS.iter().any(|method| request.name.starts_with(method))
        };
        let connections: usize = self.loads.iter().map(|load| load.connections as usize).sum();
        let crossed = || requests.iter().filter(|request| is_retried(request));
        let first_close = crossed().filter_map(|request| request.end).fold(f64::MAX, f64::min);
        let outside_the_sweep =
            crossed().filter(|request| !request.seems_unread || request.start > first_close).count();
        if 4 * outside_the_sweep > connections {
            return Vec::new();
        }
        requests.extract_if(.., |request| is_retried(request)).collect()
    }

    /// The requests that went wrong with no signal, and so tested nothing.
    pub fn rejected(&self) -> impl Iterator<Item = &WorkItem<'a>> {
        self.settled.iter().filter(|request| request.state == WorkState::Cut || request.status >= Some(400))
    }

    /// The exercises that did.
    pub fn broken(&self) -> impl Iterator<Item = &Exercised<'a>> {
        self.exercises.iter().filter(|exercise| !exercise.was_in_flight && !exercise.has_succeeded())
    }

    /// Whether some of the work that the user asked for never got as far as the shutdown.
    pub fn has_misfired(&self) -> bool {
        self.rejected().next().is_some() || self.broken().next().is_some()
    }
}

impl WorkItem<'_> {
    /// Whether it is a request of the load that was sent after the signal and lost at once, with no sign of an answer.
    pub fn has_crossed_a_close(&self) -> bool {
        let limit = if self.seems_unread { UNREAD_CROSSING_SECONDS } else { CROSSING_SECONDS };
        let was_quick = self.end.is_some_and(|end| end - self.start < limit);
        self.is_load && !self.early && self.state == WorkState::Cut && self.status.is_none() && was_quick
    }
}
